"""What concurrency and the cache save a replay: python -m tools.perf.replay

The model is a stand-in on loopback, so this says nothing about detection.
"""

import asyncio
import tempfile
import time
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from benchmark.replaying import EMBEDDED_LATENCY, Assessors, replay_all
from benchmark.replies import Replies
from benchmark.samples import Log, Sample, Target, Truth
from benchmark.summary import Scores, score
from monitor.config.settings import Config, load_config
from monitor.core.readings import Reading
from tests.support.loopback_model import LoopbackModel

LATENCY = 0.2
SAMPLES = 64
ENTRIES = 5


def make_samples() -> list[Sample]:
    """The stand-in warns at every tenth step, so some logs are caught, some missed, and some cry wolf."""
    target = Target(truth=Truth(act="A step"), onset=ENTRIES - 1)
    logs = (
        Log(
            [
                Reading(time=60.0 * n, text=f"Resident {number} takes step {number + n}.")
                for n in range(ENTRIES)
            ]
        )
        for number in range(SAMPLES)
    )
    return [Sample(str(number), "log", "made", log, (target,)) for number, log in enumerate(logs)]


async def timed(samples: Sequence[Sample], config: Config, cache: Path) -> tuple[float, Scores]:
    """From the first query to the last reply. Starting the program and writing the report are left out."""
    async with aclosing(Assessors(Replies(cache))) as assessors:
        assessor_for = assessors.of(config)
        started = time.perf_counter()
        records = await replay_all(samples, config, assessor_for, EMBEDDED_LATENCY)
        return time.perf_counter() - started, score(records, judged=False)


def main() -> None:
    samples, results = make_samples(), []
    with LoopbackModel(LATENCY) as model, tempfile.TemporaryDirectory() as folder:
        settings = {
            "model.name": model.options[1],
            "model.base_url": model.options[3],
            "assessor.kind": "direct",
        }
        for name, concurrency in (
            ("concurrency 1", 1),
            ("concurrency 16", 16),
            ("again, from the cache", 16),
        ):
            config, before = load_config(overrides=settings | {"model.concurrency": concurrency}), model.calls
            seconds, scores = asyncio.run(timed(samples, config, Path(folder) / f"{concurrency}.sqlite"))
            results.append((seconds, scores))
            print(f"{name}: {seconds:.2f} s, {model.calls - before} calls, timely {scores['timely']}")
    print(f"16 at once is {results[0][0] / results[1][0]:.1f} times as fast as 1")
    print(f"the scores are the same: {results[0][1] == results[1][1] == results[2][1]}")


if __name__ == "__main__":
    main()
