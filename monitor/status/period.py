"""What the journal says of a past period: its alerts, their marks, and when the monitor was blind."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from monitor.core.effects import MONITOR, Alert, Blind, Missed, Unread
from monitor.journal.entries import Entry
from monitor.journal.lease import PULSE
from monitor.journal.store import Journal

_SILENT = 3 * PULSE  # Seconds without a sign of life, after which a run counts as stopped.
_CHANGES = """WHERE type IN ('blind', 'recovered', 'ended') OR seq IN (
    SELECT min(seq) FROM entries WHERE type IN ('assessed', 'alert') GROUP BY stream, epoch
) ORDER BY seq"""
_LIVE = """SELECT json_extract(body, '$.state.stream'), max(alive_at) FROM checkpoints JOIN runs ON run = id
    WHERE stream != '' AND json_valid(body) AND NOT json_extract(body, '$.state.ended') GROUP BY 1"""


@dataclass(frozen=True)
class BlindStretch:
    """A time in which a stream was blind, in Unix seconds."""

    stream: str
    since: float
    until: float
    cause: str

    def concerns(self, stream: str | None) -> bool:
        return stream is None or self.stream in (stream, MONITOR)


@dataclass(frozen=True)
class Period:
    alerts: list[Entry]
    blind: list[BlindStretch]
    missed: int  # Observations and unreadable parts.

    def severities(self) -> Counter[str]:
        return Counter(entry.fact.severity for entry in self.alerts if isinstance(entry.fact, Alert))

    def marks(self) -> Counter[str]:
        return Counter(entry.mark or "unanswered" for entry in self.alerts)

    def blind_hours(self) -> float:
        """In which at least one stream was blind."""
        seconds = reached = 0.0
        for stretch in self.blind:
            seconds += max(0.0, stretch.until - max(stretch.since, reached))
            reached = max(reached, stretch.until)
        return seconds / 3600


def period(journal: Journal, since: float, now: float, stream: str | None = None) -> Period:
    rest = "WHERE type IN ('alert', 'missed', 'unread') AND stored_at >= ? ORDER BY seq"
    entries = [entry for (entry,) in journal.select(rest, since) if stream in (None, entry.stream)]
    stretches = (s for s in _stretches(journal, since, now) if s.until > since and s.concerns(stream))
    facts = [entry.fact for entry in entries]
    return Period(
        alerts=[entry for entry in entries if entry.type == "alert"],
        blind=sorted((replace(s, since=max(s.since, since)) for s in stretches), key=lambda s: s.since),
        missed=sum(
            len(f.indexes) if isinstance(f, Missed) and not f.kept else isinstance(f, Unread) for f in facts
        ),
    )


def _stretches(journal: Journal, since: float, now: float) -> Iterator[BlindStretch]:
    open_: dict[str, tuple[str, BlindStretch]] = {}  # With its epoch.
    for (entry,) in journal.select(_CHANGES):
        fact, name, at = entry.fact, entry.stream, entry.stored_at
        if name == MONITOR:  # Of its own causes only a pause keeps it from looking. A stop is found below.
            if isinstance(fact, Blind) and fact.down:
                yield BlindStretch(name, at - fact.down, at, fact.cause)
        elif isinstance(fact, Blind):
            open_.setdefault(
                name, (entry.epoch, BlindStretch(name, at - (fact.down or 0.0), now, fact.cause))
            )
        elif name in open_ and (fact.type in ("recovered", "ended") or entry.epoch != open_[name][0]):
            yield replace(open_.pop(name)[1], until=at)
    live: dict[str, float] = dict(journal.rows(_LIVE))
    last_alive = max(live.values(), default=now)
    for name, alive_at in live.items():
        if alive_at < min(since, last_alive - _SILENT):
            open_.pop(name, None)  # Given up before the period, for other sources.
        elif name not in open_ and alive_at < now - _SILENT:  # A monitor that is down can't write that down.
            yield BlindStretch(name, alive_at, now, "the monitor has not run since")
    yield from (stretch for _, stretch in open_.values())
