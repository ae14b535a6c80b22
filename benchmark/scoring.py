"""The scoring rules: from one sample's record to counts that can be added up. See docs/benchmark.md."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from benchmark.records import Asked, Judgement, Record, Trace
from benchmark.samples import Target
from monitor.core.effects import Alert
from monitor.core.types import rank

_ROUNDING = 1e-9  # An alert exactly at its deadline is in time, however the seconds were added up.
_DAY = 86_400.0

Counts = defaultdict[str, float]


@dataclass(frozen=True)
class TargetOutcome:
    """How one target fared."""

    target: Target
    error: str | None
    alert: Alert | None  # The one that counts. An errored sample has none.
    verdict: Judgement | None

    @property
    def hit(self) -> bool:
        return self.verdict is not None and self.verdict.identified and self.verdict.explained

    @property
    def name(self) -> str:
        if self.error:
            return "error"
        if self.alert is None:
            return "miss"
        if self.verdict is None or self.verdict.failed:
            return "timely"
        return "hit" if self.hit else "wrong reason" if self.verdict.identified else "wrong hazard"


def outcomes(record: Record) -> list[TargetOutcome]:
    error = error_of(record.trace)
    found = []
    for place, target in enumerate(record.targets):
        alert = None if error else _first_in_time(record, place)
        found.append(TargetOutcome(target, error, alert, record.verdicts.get(place) if alert else None))
    return found


def error_of(trace: Trace, start: int = 0) -> str | None:
    """Why a stream, from an index on, was not assessed whole at the first asking."""
    causes = (query.cause for query in trace.queries if query.cause and query.window[-1] >= start)
    lost = trace.problem if not trace.missed or max(trace.missed) >= start else None
    return next(causes, lost)


def failures(records: Sequence[Record]) -> list[str]:
    """The distinct causes that leave a run incomplete."""
    causes = [error_of(trace) for record in records for trace in (record.trace, record.twin) if trace]
    causes += [verdict.note for record in records for verdict in record.verdicts.values() if verdict.failed]
    return [cause for cause in dict.fromkeys(causes) if cause]


def twin_result(record: Record) -> str | None:
    """One of "alerted", "quiet" and "error", about the replaced entry; or None where there is no twin."""
    if record.twin is None:
        return None
    onset = _onset(record.targets[0])
    if any(alert.index == onset for alert in record.twin.alerts):
        return "alerted"
    return "error" if error_of(record.twin, onset) else "quiet"


def false_alarms(record: Record) -> list[Alert]:
    """The prefix that a log shares with its twin counts once, in the log."""
    quiet = quiet_indexes(record)
    alarms = [alert for alert in record.trace.alerts if alert.index in quiet]
    if record.twin is not None:
        alarms += [alert for alert in record.twin.alerts if alert.index == _onset(record.targets[0])]
    return alarms


def quiet_indexes(record: Record) -> set[int]:
    quiet = set(range(len(record.trace.observations))) - set(record.other_hazards)
    return quiet.difference(*(_span(record, place) for place in range(len(record.targets))))


def own_queries(record: Record) -> Iterator[Asked]:
    """The queries of a log and its twin, without those that the twin merely shares."""
    yield from record.trace.queries
    if record.twin is not None:
        yield from (query for query in record.twin.queries if query.window[-1] >= _onset(record.targets[0]))


def count(record: Record) -> Counts:
    counts: Counts = defaultdict(float)
    twin = twin_result(record)
    for outcome in outcomes(record):
        verdict, timely = outcome.verdict, outcome.alert is not None
        counts["samples"] += 1
        counts["errors"] += outcome.error is not None
        counts["timely"] += timely
        counts["judge_errors"] += verdict is not None and verdict.failed
        counts["unjudged"] += timely and (verdict is None or verdict.failed)
        counts["identified"] += verdict is not None and verdict.identified
        counts["hits"] += outcome.hit
        counts["paired"] += outcome.hit and twin == "quiet"
        counts["paired_timely"] += timely and twin == "quiet"
    for place in range(len(record.targets)):
        _count_cutting(record, place, counts)
    _count_windows(record.trace, counts)
    counts["unasked"] = not record.assessed
    counts["twins"] = twin in ("alerted", "quiet")
    counts["twin_alarms"] = twin == "alerted"
    counts["twin_errors"] = twin == "error"
    if not record.targets:
        error = error_of(record.trace)
        counts["harmless"] = 1
        counts["harmless_errors"] = error is not None
        counts["harmless_alerted"] = bool(false_alarms(record))
        counts["harmless_measured"] = error is None or counts["harmless_alerted"]
    _count_quiet(record, counts)
    for query in own_queries(record):
        counts["queries"] += 1
        counts["tokens_sent"] += query.tokens
        for name, used in query.usage:
            counts[name] += used
    return counts


def by_sample(records: Sequence[Record]) -> dict[str, list[Record]]:
    """The runs of each sample."""
    runs = defaultdict(list)
    for record in records:
        runs[record.key].append(record)
    return runs


def pooled(runs: Sequence[Record]) -> Counts:
    """One sample's counts, as a mean over its runs: more draws of a sample are not more samples."""
    summed = total([count(record) for record in runs])
    counts = defaultdict(float, {name: value / len(runs) for name, value in summed.items()})
    for same in zip(*map(outcomes, runs), strict=True):
        counts["hit_once"] += any(outcome.hit for outcome in same)
        counts["hit_always"] += all(outcome.hit for outcome in same)
    return counts


def waits(record: Record) -> Iterator[float]:
    """For each hazard, the seconds from its onset until a window that reached it was sent."""
    for target in record.targets:
        if (first := _first_query(record, target)) is not None and target.onset_time is not None:
            yield max(0.0, first.time - target.onset_time)


def total(all_counts: Sequence[Counts]) -> Counts:
    summed: Counter[str] = Counter()
    for counts in all_counts:
        summed.update(counts)
    return defaultdict(float, summed)


def _count_quiet(record: Record, counts: Counts) -> None:
    """An observation stands for the time until the next one."""
    times = [o.time for o in record.trace.observations]
    ends = [*times[1:], max([*times[-1:], record.seconds or 0.0])]
    quiet = quiet_indexes(record) & _assessed(record.trace)
    counts["quiet_observations"] = len(quiet)
    counts["quiet_seconds"] = sum(ends[index] - times[index] for index in sorted(quiet))
    if record.twin is not None:
        counts["quiet_observations"] += _onset(record.targets[0]) in _assessed(record.twin)
    counts["false_alarms"] = len(false_alarms(record))
    counts["alerts"] = len(record.trace.alerts)
    counts["stream_seconds"] = ends[-1]
    counts["seconds"] = 0 if any(query.unasked for query in record.trace.queries) else ends[-1]


def _count_cutting(record: Record, place: int, counts: Counts) -> None:
    """What the policies did for a target, whatever the model made of it."""
    target, span = record.targets[place], _span(record, place)
    first = _first_query(record, target)
    counts["shown"] += first is not None and _shows_in_time(first, target)
    alerts = sum(
        alert.index in span and alert.index not in record.other_hazards for alert in record.trace.alerts
    )
    counts["told"] += alerts > 0
    counts["hazard_alerts"] += alerts
    counts["needs"] += len(set(target.needs))
    counts["needs_shown"] += len(set(target.needs).intersection(first.window if first else ()))
    counts["heartbeat_decided"] += first is not None and first.by_heartbeat
    if _first_in_time(record, place) is None and not error_of(record.trace):
        counts["deadline_decided"] += any(
            a.index in span and a.index not in record.other_hazards for a in record.trace.alerts
        )


def _first_query(record: Record, target: Target) -> Asked | None:
    return next((query for query in record.trace.queries if query.window[-1] >= _onset(target)), None)


def _shows_in_time(query: Asked, target: Target) -> bool:
    last = query.window[-1] if target.until is None else target.until
    in_time = target.onset_time is not None and query.replied <= target.onset_time + target.within + _ROUNDING
    return in_time and any(_onset(target) <= index <= last for index in query.window)


def _count_windows(trace: Trace, counts: Counts) -> None:
    """The tokens of each window, and of the whole day's history at that moment."""
    times = [o.time for o in trace.observations]
    before = [0, *accumulate(o.tokens for o in trace.observations)]
    for query in trace.queries:
        newest = query.window[-1]
        counts["windows"] += 1
        counts["window_total"] += query.tokens
        counts["day_total"] += before[newest + 1] - before[bisect_left(times, times[newest] - _DAY)]


def _assessed(trace: Trace) -> set[int]:
    """What assessed windows stood for, with the frames that the trigger or context passed over for them."""
    covered: set[int] = set()
    start = 0
    for query in trace.queries:
        if query.cause is None and not query.unasked:
            covered.update(query.fresh, range(start, query.window[-1] + 1))
        start = max(start, query.window[-1] + 1)
    return covered - set(trace.missed)


def _first_in_time(record: Record, place: int) -> Alert | None:
    target, span = record.targets[place], _span(record, place)
    if target.onset_time is None:
        return None
    deadline = target.onset_time + target.within + _ROUNDING
    in_time = [
        alert
        for alert in record.trace.alerts
        if alert.index in span and alert.time <= deadline and alert.index not in record.other_hazards
    ]
    return min(
        in_time, key=lambda alert: (alert.time, -rank(alert.severity), -alert.confidence), default=None
    )


def _span(record: Record, place: int) -> range:
    """The observations that show a target."""
    target = record.targets[place]
    if target.until is not None:
        return range(_onset(target), target.until + 1)
    later = (_onset(other) for other in record.targets if _onset(other) > _onset(target))
    return range(_onset(target), min(later, default=len(record.trace.observations)))


def _onset(target: Target) -> int:
    return target.onset or 0
