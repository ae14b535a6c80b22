"""One home across a run's streams: each is told the others' signals that its conditions or its model need.

They reach it as inputs of its own, so its checkpoint and its recording hold all that it went by.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from monitor.core.inputs import End, Input, Lost, Observed, Regained, Shared
from monitor.core.signals.settings import matches
from monitor.core.signals.tracked import UNAVAILABLE, ZONE, Signal, SignalState
from monitor.core.signals.watching import MAX_ENTITIES, signals_in
from monitor.core.signals.watchlist import Watchlist
from monitor.core.types import Observation
from monitor.engine.clock import DATED, Clock
from monitor.engine.merging import HomeSource, Merger
from monitor.steady import steady

Routed = Iterator[tuple[str, Input]]


@dataclass(eq=False)
class _Member:
    stream: str
    source: HomeSource
    clock: Clock
    own: dict[str, Signal]
    shared: set[str] = field(default_factory=set)  # The entities that it has been told of.
    camera: bool = False
    # "new": it has yet to hear and to say how things stand. "lost" and "ended": its signals are unavailable.
    standing: Literal["new", "heard", "lost", "ended"] = "new"


class Home:
    """With `prompted`, each camera is told every sensor's signal, for its model to see."""

    def __init__(self, watchlist: Watchlist, *, prompted: bool) -> None:
        self._watchlist, self._prompted = watchlist, prompted
        self._joins = [test.entity for c in watchlist.conditions.values() if c.joins for test in c.tests]
        self._unwanted: set[str] = set()  # Entities that no stream could need.
        self._members: dict[str, _Member] = {}
        self._speakers: dict[str, _Member] = {}  # By entity: the last stream to have spoken of it.
        self._listeners: dict[str, list[_Member]] = {}  # By entity, as far as they have been worked out.
        self.merger = Merger(watchlist.time_zone, joins=bool(self._joins), prompted=prompted)

    def add(self, stream: str, source: HomeSource, clock: Clock, known: SignalState | None) -> None:
        """A stream begins, or goes on with what it knew in the last run."""
        known = known or SignalState()
        member = self._members[stream] = _Member(stream, source, clock, dict(known.own), set(known.shared))
        self._speakers |= dict.fromkeys(known.own, member)
        self.merger.streams = len(self._members)

    def route(self, stream: str, happened: Input) -> Iterable[tuple[str, Input]]:
        """An input of a stream, with what it and the other streams must be told of one another."""
        member = self._members[stream]
        idle = isinstance(happened, Observed) and happened.observation.entity in self._unwanted
        if not (self._joins or self._prompted) or (idle and member.standing == "heard"):
            return ((stream, happened),)
        return list(self._route(member, happened))

    def lose(self, stream: str) -> list[tuple[str, Input]]:
        """What the others must be told of a stream that has fallen silent."""
        return list(self._lose(self._members[stream], "lost"))

    def _route(self, member: _Member, happened: Input) -> Routed:
        source = member.source
        if isinstance(happened, End | Regained) and member.shared and source.pace != "present":
            # Its time has run on for as long as that of the logs that it joins.
            time = 0.0 if source.camera else self.merger.time_on(source, member.clock.cursor)
            yield member.stream, Shared(time=max(0.0, time))
        if isinstance(happened, Lost | Regained) and source.pace == "backlog":
            source.pace = "present"
            for other in self._members.values():
                other.standing = "new" if other.source is source else other.standing
        if isinstance(happened, Observed):
            yield from self._observe(member, happened)
        elif isinstance(happened, Regained):
            yield from self._introduce(member) if member.own else ()
            yield member.stream, happened
        else:
            yield member.stream, happened
            if isinstance(happened, Lost | End):
                yield from self._lose(member, "ended" if isinstance(happened, End) else "lost")

    def _observe(self, member: _Member, happened: Observed) -> Routed:
        seen = happened.observation
        member.camera |= seen.frame is not None
        changed = self._note(member, seen)
        if member.standing != "heard" and (member.own or member.camera):
            yield from self._introduce(member, but=changed)
        yield member.stream, happened
        yield from self._tell(member, changed, recalled=seen.recalled)

    def _note(self, member: _Member, seen: Observation) -> list[str]:
        """Returns the entities of which there is news. A zone is said again in each frame, which is none."""
        news = []
        for entity, state in signals_in(seen, member.own).items():
            before = member.own.get(entity)
            if before is None and len(member.own) >= 2 * MAX_ENTITIES:
                continue
            member.own[entity] = signal = self._watchlist.signal(entity, state, seen, before)
            self._speakers[entity] = member
            if before is None:
                self._listeners = {}
                if not self._prompted and not any(matches(pattern, entity) for pattern in self._joins):
                    self._unwanted.add(entity)
            if signal is not before or seen.frame is None:
                news.append(entity)
        return news

    def _introduce(self, member: _Member, but: Iterable[str] = ()) -> Routed:
        """Tell a stream how the others stand, and them how it does."""
        if member.standing == "lost":  # Nobody knows how things stood meanwhile.
            member.own = {e: s._replace(since=member.clock.cursor.time) for e, s in member.own.items()}
        member.standing, self._listeners = "heard", {}
        heard: dict[_Member, list[str]] = {}
        for entity, speaker in self._speakers.items():
            if self._needs(member, entity) and _in_step(speaker, member):
                heard.setdefault(speaker, []).append(entity)
        for speaker, entities in heard.items():
            yield member.stream, self._shared(speaker, member, entities, recalled=True, time=0.0)
        if gone := member.shared - self._speakers.keys():  # Their streams are not in this run.
            dead = Signal(UNAVAILABLE, 0.0, None, True, 0, None, None, None, None)
            yield member.stream, Shared(signals=dict.fromkeys(sorted(gone), dead))
        yield from self._tell(member, sorted(member.own.keys() - set(but)), recalled=True)

    def _lose(self, member: _Member, standing: Literal["lost", "ended"]) -> Routed:
        told, member.standing = member.standing == "lost", standing
        # A log file's states hold after its end. A video sees no more, which matters only if others go on.
        if not told and (member.source.pace != "file" or (member.camera and self.merger.goes_on())):
            for stream, shared in self._tell(member, list(member.own), recalled=True):
                if standing == "lost" or self._members[stream].source is not member.source:
                    yield stream, shared

    def _tell(self, speaker: _Member, entities: Iterable[str], *, recalled: bool) -> Routed:
        told: dict[_Member, list[str]] = {}
        for entity in entities:
            if entity not in self._listeners:
                self._listeners[entity] = [m for m in self._members.values() if self._needs(m, entity)]
            for member in self._listeners[entity]:
                if member.standing != "ended" and _in_step(speaker, member):
                    told.setdefault(member, []).append(entity)
        for member, its in told.items():
            time = self._time_on(member, speaker)
            yield member.stream, self._shared(speaker, member, its, recalled=recalled, time=time)

    def _needs(self, member: _Member, entity: str) -> bool:
        if entity in member.own or not (member.own or member.camera):
            return False
        for_model = self._prompted and member.camera and not entity.startswith(ZONE)
        return for_model or self._watchlist.borrows(member.stream, entity, member.own)

    def _time_on(self, member: _Member, speaker: _Member) -> float:
        """The speaker's time on the member's scale. Zero stands for now, as it does in every input."""
        its, own = speaker.clock.cursor, member.clock.cursor
        dated = min(its.origin or 0.0, own.origin or 0.0) > DATED
        if speaker.source.pace == "present" and not (dated and speaker.source is member.source):
            return 0.0
        time = self.merger.origin(speaker.source, its) + its.time - self.merger.origin(member.source, own)
        return max(0.0, round(time, 6))

    def _shared(
        self, speaker: _Member, member: _Member, entities: list[str], *, recalled: bool, time: float
    ) -> Shared:
        cursor, source = speaker.clock.cursor, speaker.source
        now = speaker.clock.now(steady()) if source.pace == "present" else self.merger.time_on(source, cursor)
        dead = speaker.standing == "lost" or (
            speaker.standing == "ended" and (speaker.camera or source.pace != "file")
        )
        signals = {}
        for entity in entities:
            signal = speaker.own[entity]
            since = round(signal.since - max(now, cursor.time), 3)
            signals[entity] = (
                signal._replace(state=UNAVAILABLE, since=0.0) if dead else signal._replace(since=since)
            )
        member.shared.update(entities)
        return Shared(time=time, signals=signals, recalled=recalled)


def _in_step(one: _Member, other: _Member) -> bool:
    return one.source.pace == other.source.pace
