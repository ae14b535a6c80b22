"""What a model is trained on, and what its replies earn. The recipe that uses this is tools/training/grpo.py.

Half the weight is on onsets and half on harmless entries, so no policy that ignores the log averages above 0.
"""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmark.judges.offline import offline_verdict
from benchmark.records import Asked, Record, Trace
from benchmark.replaying import HOSTED_LATENCY, replay_all
from benchmark.samples import Sample, Target
from monitor.assess import prompt
from monitor.assess.extract import UnreadableError
from monitor.assess.reply import HAZARDS_SCHEMA, read_hazards
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.policies.alerting import StandardAlerting
from monitor.core.types import Assessment, Hazard, Query, rank
from monitor.models.base import Request

RIGHT = 1.0
NO_REASON = 0.0  # The right hazard, for the wrong reason.
WRONG = -1.0
UNREADABLE = -1.5  # The stream would be blind.
EXTRA = -0.25  # For each alert at an onset after the first, which alone is judged.

_WORDIER = 1.5  # Than its label, that a warning may be and still count as one guess.
_FEWEST_WORDS = 30
_CONFIG = Config()
_THRESHOLD = StandardAlerting().threshold


@dataclass(frozen=True)
class Example:
    query: Query
    target: Target | None  # None where silence is right.

    @property
    def request(self) -> Request:
        """As the default assessor asks it."""
        system = prompt.hazards_system(prompt.WARN, _CONFIG.assessor)
        return Request(system, prompt.hazards_parts(self.query, {}, ()), HAZARDS_SCHEMA)

    def reward(self, reply: str) -> float:
        try:
            return _earned(read_hazards(reply, self.query), self.target)
        except UnreadableError:
            return UNREADABLE


async def examples_of(samples: Sequence[Sample], seed: int = 0) -> list[Example]:
    """Four for each log that has a twin: its onset twice, the twin, and a quiet entry by chance."""
    paired = [sample for sample in samples if sample.modality == "log" and sample.twin is not None]
    chance, examples = random.Random(seed), []
    for record in await replay_all(paired, _CONFIG, lambda sample: _Silent(), HOSTED_LATENCY):
        onset, twin, quiet = _windows(record)
        hazardous = Example(_query(*onset), record.targets[0])
        examples += [
            hazardous,
            Example(_query(*twin), None),
            hazardous,
            Example(_query(*chance.choice(quiet)), None),
        ]
    if not examples:
        raise InputError("training needs logs that have twins, such as `monitor-bench generate` writes")
    return examples


def mean_reward(records: Sequence[Record]) -> float:
    """What a replay's replies earn, with onsets, twins and quiet entries weighted as in training."""

    def earned(window: tuple[Trace, Asked], target: Target | None = None) -> float:
        return UNREADABLE if window[1].cause else _earned(window[1].hazards, target)

    means = []
    for record in (record for record in records if record.twin is not None):
        onset, twin, quiet = _windows(record)
        means.append(earned(onset, record.targets[0]) / 2 + (earned(twin) + fmean(map(earned, quiet))) / 4)
    if not means:
        raise InputError("the reward is of logs that have twins, and this run has none")
    return fmean(means)


def _earned(hazards: Sequence[Hazard], target: Target | None) -> float:
    """A doubt below the threshold reaches nobody, so it neither earns nor costs."""
    told = [hazard for hazard in hazards if hazard.confidence >= _THRESHOLD]
    if target is None:
        return WRONG if told else RIGHT
    if not told:
        return WRONG
    first = max(told, key=lambda hazard: (rank(hazard.severity), hazard.confidence))
    verdict = offline_verdict(target.truth, first.hazard, first.reason)
    earned = RIGHT if verdict.explained else NO_REASON if verdict.identified else WRONG
    # Guesses can also be packed into one warning, so a long one shares its credit among all it has room for.
    said, label = _words(first.hazard, first.reason), _words(target.truth.act, target.truth.reason)
    guesses = said / max(1, label) if said > max(_FEWEST_WORDS, _WORDIER * label) else 1
    return max(UNREADABLE, WRONG + (earned - WRONG) / guesses + EXTRA * (len(told) + guesses - 2))


def _words(*texts: str) -> int:
    return len(re.findall(r"[^\W_]+", " ".join(texts)))


_Window = tuple[Trace, Asked]


def _windows(record: Record) -> tuple[_Window, _Window, list[_Window]]:
    """The windows on the onset, its twin, and the quiet entries. With none quiet, the twin stands in."""
    onset = record.targets[0].onset or 0

    def asking(trace: Trace | None, index: int) -> _Window:
        if trace is not None and (asked := next((q for q in trace.queries if index in q.fresh), None)):
            return trace, asked
        raise InputError(f"{record.key}: observation {index} was never asked about")

    twin = asking(record.twin, onset)
    quiet = [
        (record.trace, asked)
        for asked in record.trace.queries
        if asked.window[-1] < onset and set(record.other_hazards).isdisjoint(asked.window)
    ]
    return asking(record.trace, onset), twin, quiet or [twin]


def _query(trace: Trace, asked: Asked) -> Query:
    window = tuple(trace.observations[index] for index in asked.window)
    return Query(
        stream=window[-1].stream, number=asked.number, time=asked.time, window=window, fresh=asked.fresh
    )


class _Silent:
    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        return Assessment()

    async def aclose(self) -> None:
        """Nothing is held open."""
