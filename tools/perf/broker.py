"""Measures the broker's guarantees, with real processes, a real nats-server and a stand-in for a model.

Run as `python -m tools.perf.broker RUN`, on Linux. It prints one JSON object, and exits 1 if the run
missed its target.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from monitor.broker import layout
from tests.support.broker_faults import DIRECT, LONG, Result, assessed_in_order, faults
from tests.support.loopback_model import LoopbackModel, write_events
from tests.support.site import Site, cpu_seconds
from tools.perf.broker_soak import soak


def scaling(folder: Path, streams: int = 48, each: int = 10) -> Result:
    """Time 1 worker and 4, each with 4 calls, from the first stored event to the last outcome."""
    seconds, cpu = {}, {}
    for count in (1, 4):
        with Site(folder / str(count)) as site, LoopbackModel(0.5) as model:
            log = write_events(site.folder / "events.jsonl", streams, each)
            parts = {"broker": [site.broker()], "collector": [site.start("collect")]}
            parts["workers"] = [site.start("worker", *model.options, *DIRECT) for _ in range(count)]
            site.wait_for(lambda: site.ready_workers() == count)  # noqa: B023
            before = {name: sum(map(cpu_seconds, part)) for name, part in parts.items()}
            publisher = site.start("publish", log)
            site.wait_for(lambda: site.queues()[layout.INPUT_QUEUE]["last_seq"], every=0.02)
            started = time.monotonic()
            publisher.wait()
            site.wait_for(site.drained, LONG, every=0.2)
            seconds[count] = round(time.monotonic() - started, 1)
            used = {name: sum(map(cpu_seconds, part)) - before[name] for name, part in parts.items()}
            cpu[count] = {name: round(1000 * spent / (streams * each), 1) for name, spent in used.items()}
            whole = len(site.entries("assessed")) == streams * each
        if not whole:
            return {"met": False, "cause": f"{count} workers did not assess every event"}
    speedup = round(seconds[1] / seconds[4], 2)
    return {"seconds": seconds, "speedup": speedup, "cpu_ms_an_event": cpu, "met": speedup >= 3.2}


def outage(folder: Path, streams: int = 40, each: int = 20, seconds: float = 60.0) -> Result:
    """Take the model away in the middle of the work."""
    with Site(folder) as site, LoopbackModel(0.2) as model:
        site.broker()
        site.start("collect")
        for _ in range(3):
            site.start("worker", *model.options, *DIRECT)
        site.wait_for(lambda: site.ready_workers() == 3)
        site.start("publish", write_events(folder / "events.jsonl", streams, each))
        site.wait_for(lambda: model.calls >= streams * each / 4, LONG)
        model.down, before = True, model.calls
        time.sleep(seconds)
        blind = {entry.stream for entry in site.entries("blind")}
        model.down, calls, back_at = False, model.calls - before, time.time()
        site.wait_for(site.drained, LONG)
        last = {entry.stream: entry for entry in site.entries("blind", "recovered")}
        recovered = [entry.stored_at - back_at for entry in last.values() if entry.type == "recovered"]
        assessed = {
            (s, i) for s, indexes in assessed_in_order(site.entries("assessed")).items() for i in indexes
        }
        missed = {(entry.stream, i) for entry in site.entries("missed") for i in entry.body["indexes"]}
    return {
        "blind": len(blind),
        "recovered": len(recovered),
        "seconds_to_last_recovery": round(max(recovered, default=0), 1),
        "calls_while_down": calls,
        "assessed": len(assessed),
        "reported_missed": len(missed),
        "met": len(blind) == len(recovered) == streams and len(assessed | missed) == streams * each,
    }


def main() -> int:
    runs: dict[str, Callable[[Path], Result]] = {
        "faults": faults,
        "scaling": scaling,
        "outage": outage,
        "soak": lambda folder: soak(folder, fps=args.fps),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the logs and the journal")
    parser.add_argument("--fps", type=float, default=2.0, help="frames a second of stream time, in the soak")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = runs[args.run](args.keep or Path(folder))
    print(json.dumps(result))
    return 0 if result["met"] else 1


if __name__ == "__main__":
    sys.exit(main())
