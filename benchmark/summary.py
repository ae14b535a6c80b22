"""Adds a run's records up into the figures of summary.json."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, median, stdev
from typing import Any

from benchmark.baselines import baselines, replace_alerts
from benchmark.rates import OVER_RUNS, RATES, rates_with_intervals
from benchmark.records import Record
from benchmark.scoring import by_sample, count, failures, outcomes, own_queries, pooled, total, waits

Scores = dict[str, Any]

# Over several runs, the first are means and the second are sums.
_FOUND = (
    *("samples", "timely", "twins", "twin_alarms", "harmless", "harmless_alerted", "false_alarms"),
    *("quiet_observations", "alerts", "heartbeat_decided", "deadline_decided"),
)
_SPENT = (
    *("errors", "judge_errors", "twin_errors", "harmless_errors"),
    *("queries", "calls", "input_tokens", "output_tokens", "tokens_sent"),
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
    runs = sorted({record.run for record in records})
    all_counts = [pooled(same) for same in by_sample(records).values()]
    counts = total(all_counts)
    values, intervals = rates_with_intervals(all_counts, judged=judged, seed=seed)
    timely = [
        (o.target, o.alert.time - (o.target.onset_time or 0)) for r in records for o in outcomes(r) if o.alert
    ]
    waited, hours = [wait for record in records for wait in waits(record)], counts["stream_seconds"] / 3600
    assessed = not counts["unasked"]
    return {
        "complete": not failures(records),
        "runs": len(runs),
        "assessed": assessed,
        "video": all(record.modality == "video" for record in records),
        **{name: _whole(counts[name]) for name in _FOUND},
        **{name: round(len(runs) * counts[name]) for name in _SPENT},
        "hits": _whole(counts["hits"]) if judged and assessed else None,
        **values,
        "quiet_hours": counts["quiet_seconds"] / 3600,
        "median_delay": _median(delay for _, delay in timely),
        "median_lead": _median(target.within - delay for target, delay in timely if target.foreseen),
        "mean_wait": round(fmean(waited), 3) if waited else None,
        "median_wait": _median(waited),
        # Evenly spaced calls come, on average, half of their interval after an onset.
        "polling_wait": counts["stream_seconds"] / counts["windows"] / 2 if counts["windows"] else None,
        "calls_per_hour": counts["windows"] / hours if hours else None,
        "tokens_per_hour": counts["window_total"] / hours if hours else None,
        "cost": len(runs) * counts["cost"],
        "window_tokens": counts["window_total"] / counts["windows"] if counts["windows"] else None,
        "saving": counts["day_total"] / counts["window_total"] if counts["window_total"] else None,
        "intervals": intervals,
        "fractions": {n: [_whole(counts[r.of]), _whole(counts[r.over])] for n, r in RATES.items() if r.share},
        "spread": _spread(records, runs, values, judged=judged) if len(runs) > 1 else {},
    }


def _spread(records: Sequence[Record], runs: Sequence[int], values: Scores, *, judged: bool) -> Scores:
    """How each rate varies from run to run."""
    totals = [total([count(record) for record in records if record.run == run]) for run in runs]
    spread = {}
    for name, rate in RATES.items():
        each = [value for counts in totals if (value := rate.value(counts, judged=judged)) is not None]
        if values[name] is not None and len(each) == len(runs) and name not in OVER_RUNS:
            spread[name] = {"each": each, "min": min(each), "max": max(each), "sd": stdev(each)}
    return spread


def _whole(mean: float) -> float:
    return round(mean) if math.isclose(mean, round(mean)) else round(mean, 2)


def score_parts(records: Sequence[Record], by: str, *, judged: bool, seed: int = 0) -> dict[str, Scores]:
    groups = defaultdict(list)
    for record in records:
        groups[_GROUPS[by](record)].append(record)
    named = sorted((group for group in groups if group), key=lambda g: (_number(g), g))
    return {group: score(groups[group], judged=judged, seed=seed) for group in named}


def summarise(records: Sequence[Record], *, judged: bool, seed: int = 0) -> Scores:
    """The whole run, its parts, and the baselines on the same streams."""
    parts = {f"by_{name}": score_parts(records, name, judged=judged, seed=seed) for name in _GROUPS}
    return {
        **score(records, judged=judged, seed=seed),
        "measured_latency": _median(
            q.latency for r in records for q in own_queries(r) if q.cause is None and not q.unasked
        ),
        **parts,
        "baselines": score_baselines(records, judged=judged, seed=seed),
    }


def score_baselines(records: Sequence[Record], *, judged: bool, seed: int = 0) -> dict[str, Scores]:
    """They draw no replies, so one run serves. With no model there is nothing to hold against them."""
    records = [record for record in records if record.run == records[0].run and record.assessed]
    if not records:
        return {}
    return {
        name: score([replace_alerts(record, baseline) for record in records], judged=judged, seed=seed)
        for name, baseline in baselines(records, seed).items()
    }


def _number(name: str) -> int:
    first = name.split()[0].rstrip("%") if name.split() else ""
    return int(first) if first.isdecimal() else 0


def _median(values: Iterable[float]) -> float | None:
    known = list(values)
    return round(median(known), 3) if known else None
