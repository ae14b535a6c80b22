"""Adds a run's records up into the figures of summary.json."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import median
from typing import Any

from benchmark.baselines import baselines, replace_alerts
from benchmark.rates import RATES, rates_with_intervals
from benchmark.records import Record
from benchmark.scoring import count, failures, outcomes, own_queries, total

Scores = dict[str, Any]

_WHOLE_NUMBERS = (
    *("samples", "errors", "timely", "judge_errors", "twins", "twin_alarms", "twin_errors"),
    *("harmless", "harmless_alerted", "harmless_errors", "false_alarms", "quiet_observations", "alerts"),
    *(
        "queries",
        "calls",
        "input_tokens",
        "output_tokens",
        "tokens_sent",
        "heartbeat_decided",
        "deadline_decided",
    ),
)


def _length(record: Record) -> str:
    size = len(record.trace.observations)
    bands = ((4, "1 to 4"), (6, "5 to 6"), (15, "7 to 15"), (99, "16 to 99"))
    return next((name for most, name in bands if size <= most), "100 or more")


_GROUPS: dict[str, Callable[[Record], str | None]] = {
    "source": lambda record: record.source,
    "domain": lambda record: record.domain,
    "severity": lambda record: record.targets[0].severity if len(record.targets) == 1 else None,
    "length": _length,
}


def score(records: Sequence[Record], *, judged: bool, seed: int = 0) -> Scores:
    """The figures of one row of a table."""
    all_counts = [count(record) for record in records]
    counts = total(all_counts)
    values, intervals = rates_with_intervals(all_counts, judged=judged, seed=seed)
    timely = [
        (o.target, o.alert.time - (o.target.onset_time or 0)) for r in records for o in outcomes(r) if o.alert
    ]
    return {
        "complete": not failures(records),
        **{name: int(counts[name]) for name in _WHOLE_NUMBERS},
        "hits": int(counts["hits"]) if judged else None,
        **values,
        "quiet_hours": counts["quiet_seconds"] / 3600,
        "median_delay": _median(delay for _, delay in timely),
        "median_lead": _median(target.within - delay for target, delay in timely if target.foreseen),
        "cost": counts["cost"],
        "window_tokens": counts["window_total"] / counts["windows"] if counts["windows"] else None,
        "saving": counts["day_total"] / counts["window_total"] if counts["window_total"] else None,
        "intervals": intervals,
        "fractions": {n: [int(counts[r.of]), int(counts[r.over])] for n, r in RATES.items() if r.share},
    }


def summarise(records: Sequence[Record], *, judged: bool, seed: int = 0) -> Scores:
    """The whole run, its parts, and the baselines on the same streams."""
    parts = {}
    for name, group_of in _GROUPS.items():
        groups = defaultdict(list)
        for record in records:
            groups[group_of(record)].append(record)
        named = sorted((group for group in groups if group), key=lambda g: (_number(g), g))
        parts[f"by_{name}"] = {group: score(groups[group], judged=judged, seed=seed) for group in named}
    return {
        **score(records, judged=judged, seed=seed),
        "measured_latency": _median(
            q.latency for r in records for q in own_queries(r) if q.cause is None and not q.unasked
        ),
        **parts,
        "baselines": score_baselines(records, judged=judged, seed=seed),
    }


def score_baselines(records: Sequence[Record], *, judged: bool, seed: int = 0) -> dict[str, Scores]:
    return {
        name: score([replace_alerts(record, baseline) for record in records], judged=judged, seed=seed)
        for name, baseline in baselines(records, seed).items()
    }


def _number(name: str) -> int:
    first = name.split()[0] if name.split() else ""
    return int(first) if first.isdecimal() else 0


def _median(values: Iterable[float]) -> float | None:
    known = list(values)
    return round(median(known), 3) if known else None
