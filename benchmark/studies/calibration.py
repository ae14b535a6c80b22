"""The lowest threshold at which false alarms stay under a rate, with a stated confidence."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from benchmark.records import Record
from benchmark.scoring import count, failures, total
from benchmark.uncertainty import poisson_bound


@dataclass(frozen=True)
class Trial:
    threshold: float
    false_alarms: int
    hours: float
    bound: float | None  # On false alarms an hour. None where no quiet time was assessed.
    error: str | None  # Why some of the data went unassessed.


def try_threshold(threshold: float, records: Sequence[Record], confidence: float) -> Trial:
    counts = total([count(record) for record in records])
    alarms, hours = int(counts["false_alarms"]), counts["quiet_seconds"] / 3600
    bound = poisson_bound(alarms, confidence) / hours if hours else None
    return Trial(threshold, alarms, hours, bound, next(iter(failures(records)), None))


def thresholds(records: Sequence[Record]) -> list[float]:
    """Steps of 0.01, from the highest down: only those just above a confidence that was seen can differ."""
    traces = (trace for record in records for trace in (record.trace, record.twin) if trace)
    seen = {hazard.confidence for trace in traces for query in trace.queries for hazard in query.hazards}
    steps = [step / 100 for step in range(101)]
    above = {next((step for step in steps if step > confidence), 1.0) for confidence in seen}
    return sorted({*above, 0.0}, reverse=True)


async def calibrate(
    replay: Callable[[float], Awaitable[Sequence[Record]]], per_hour: float, confidence: float
) -> tuple[list[Trial], Trial | None]:
    """All that was tried, and the trial that is chosen.

    Thresholds are tried from the highest down, and the first that fails ends the search. Testing in a fixed
    order spends none of the confidence on the search itself, even where alarms don't rise steadily.
    """
    records = await replay(1.0)
    trials: list[Trial] = []
    chosen = None
    for threshold in dict.fromkeys([1.0, *thresholds(records)]):
        records = await replay(threshold) if trials else records
        trials.append(trial := try_threshold(threshold, records, confidence))
        if trial.error:
            return trials, None
        if trial.bound is None or trial.bound > per_hour:
            break
        chosen = trial
    return trials, chosen
