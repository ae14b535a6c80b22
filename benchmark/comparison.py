"""Two runs on the same samples: how much they differ, and where."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.rates import RATES, Interval, interval, resampling
from benchmark.records import Record
from benchmark.scoring import count, error_of, false_alarms, outcomes, total, twin_result

Pair = tuple[Record, Record]


@dataclass(frozen=True)
class Difference:
    a: float | None
    b: float | None
    difference: float | None = None  # B less A.
    interval: Interval | None = None


def differences(pairs: Sequence[Pair], judged: tuple[bool, bool], seed: int) -> dict[str, Difference]:
    """Both runs are resampled by the same draws, so that how hard a sample is cancels out."""
    first, second = ([count(pair[side]) for pair in pairs] for side in (0, 1))
    weights, found = resampling(len(pairs), seed), {}
    for name, rate in RATES.items():
        a, b = rate.value(total(first), judged=judged[0]), rate.value(total(second), judged=judged[1])
        if a is None or b is None:
            found[name] = Difference(a, b)
            continue
        resampled = rate.resampled(second, weights) - rate.resampled(first, weights)
        found[name] = Difference(a, b, b - a, interval(resampled) if len(pairs) > 1 else None)
    return found


def in_brief(record: Record) -> str:
    parts = [outcome.name for outcome in outcomes(record)] or [
        "error" if error_of(record.trace) else "harmless"
    ]
    if twin := twin_result(record):
        parts.append(f"twin {twin}")
    if alarms := len(false_alarms(record)):
        parts.append(f"false alarms: {alarms}")
    return ", ".join(parts)
