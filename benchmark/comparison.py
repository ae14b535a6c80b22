"""Two runs on the same samples: how much they differ, and where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmark.rates import RATES
from benchmark.records import Record
from benchmark.scoring import by_sample, error_of, false_alarms, outcomes, pooled, total, twin_result
from benchmark.uncertainty import Interval, difference_interval, paired_p

Pair = tuple[list[Record], list[Record]]  # One sample's runs, on each side.


@dataclass(frozen=True)
class Difference:
    a: float | None
    b: float | None
    difference: float | None = None  # B less A.
    interval: Interval | None = None
    p: float | None = None  # Of a paired test.


def paired(first: Sequence[Record], second: Sequence[Record]) -> list[Pair]:
    others = by_sample(second)
    return [(runs, others[key]) for key, runs in by_sample(first).items() if key in others]


def differences(
    pairs: Sequence[Pair], judged: tuple[bool, bool], seed: int, names: Iterable[str] = RATES
) -> dict[str, Difference]:
    first, second = ([pooled(pair[side]) for pair in pairs] for side in (0, 1))
    found = {}
    for name in names:
        rate = RATES[name]
        a, b = rate.value(total(first), judged=judged[0]), rate.value(total(second), judged=judged[1])
        if a is None or b is None:
            found[name] = Difference(a, b)
            continue
        ratios = rate.ratio(first), rate.ratio(second)
        found[name] = Difference(a, b, b - a, difference_interval(*ratios, seed), paired_p(*ratios, seed))
    return found


def in_brief(runs: Sequence[Record]) -> str:
    return "; ".join(sorted(map(_in_brief, runs)))


def _in_brief(record: Record) -> str:
    parts = [outcome.name for outcome in outcomes(record)] or [
        "error" if error_of(record.trace) else "harmless"
    ]
    if twin := twin_result(record):
        parts.append(f"twin {twin}")
    if alarms := len(false_alarms(record)):
        parts.append(f"false alarms: {alarms}")
    return ", ".join(parts)
