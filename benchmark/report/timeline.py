"""Arranges one sample's record for the page: each observation with the queries that ended on it."""

from collections import defaultdict
from dataclasses import dataclass

from benchmark.records import Asked, Record, Trace
from benchmark.scoring import TargetOutcome, error_of, false_alarms, outcomes, quiet_indexes, twin_result
from monitor.core.effects import Alert, Suppressed
from monitor.core.types import Observation


@dataclass(frozen=True)
class QueryView:
    asked: Asked
    alerts: list[tuple[Alert, str]]  # With how each was scored.
    suppressed: list[Suppressed]
    earlier: list[tuple[Observation, str]]  # The window's other frames, with their thumbnails.
    whole: bool  # Every frame of the window has one, so the page may name them.


@dataclass(frozen=True)
class ShownObservation:
    observation: Observation
    role: str  # "quiet", "onset", "hazard", "other" or "twin".
    thumbnail: str | None
    queries: list[QueryView]


@dataclass(frozen=True)
class SampleView:
    record: Record
    outcomes: list[TargetOutcome]
    error: str | None
    twin: str | None
    false_alarms: int
    moments: list[ShownObservation]
    left_out: int  # Windows of frames that are not listed.


def sample_view(record: Record) -> SampleView:
    found, alarms, quiet = outcomes(record), false_alarms(record), quiet_indexes(record)
    # By identity, since the alerts of a log and its twin may be equal.
    scored = {id(alert): "false alarm" for alert in alarms} | {id(o.alert): o.name for o in found if o.alert}
    roles = dict.fromkeys(quiet, "quiet") | dict.fromkeys(record.other_hazards, "other")
    roles |= {target.onset: "onset" for target in record.targets if target.onset is not None}
    moments = _moments(record.trace, roles, scored)
    if record.twin is not None and record.twin.observations:
        moments += _moments(record.twin, {record.twin.observations[-1].index: "twin"}, scored)[-1:]
    left_out = sum(not _listed(record.trace, asked) for asked in record.trace.queries)
    return SampleView(
        record, found, error_of(record.trace), twin_result(record), len(alarms), moments, left_out
    )


def _whole(trace: Trace, asked: Asked) -> bool:
    return all(trace.observations[i].frame is None or i in trace.thumbnails for i in asked.window)


def _listed(trace: Trace, asked: Asked) -> bool:
    return (
        _whole(trace, asked) or asked.cause is not None or any(a.query == asked.number for a in trace.alerts)
    )


def _moments(trace: Trace, roles: dict[int, str], scored: dict[int, str]) -> list[ShownObservation]:
    alerts, held, queries = defaultdict(list), defaultdict(list), defaultdict(list)
    for alert in trace.alerts:
        alerts[alert.query].append((alert, scored.get(id(alert), "not scored")))
    for suppressed in trace.suppressed:
        held[suppressed.query].append(suppressed)
    for asked in (asked for asked in trace.queries if _listed(trace, asked)):
        earlier = [
            (trace.observations[i], trace.thumbnails[i]) for i in asked.window[:-1] if i in trace.thumbnails
        ]
        view = QueryView(asked, alerts[asked.number], held[asked.number], earlier, _whole(trace, asked))
        queries[asked.window[-1]].append(view)
    return [
        ShownObservation(o, roles.get(o.index, "hazard"), trace.thumbnails.get(o.index), queries[o.index])
        for o in trace.observations
        if o.frame is None or queries[o.index] or roles.get(o.index) == "onset"
    ]
