"""One home across a run's streams: each is told the others' signals that its conditions or its model need.

They reach it as inputs of its own, so its checkpoint and its recording hold all that it went by.
"""

import asyncio
import math
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from monitor.core.inputs import End, Input, Lost, Observed, Regained, Shared
from monitor.core.signals.settings import matches
from monitor.core.signals.tracked import UNAVAILABLE, ZONE, Signal, SignalState, utc_offsets
from monitor.core.signals.watching import MAX_ENTITIES, signals_in
from monitor.core.signals.watchlist import Watchlist
from monitor.core.types import Observation
from monitor.engine.clock import DATED, Clock, Cursor
from monitor.engine.feeds import Arrival
from monitor.sources.base import Resumable, Source
from monitor.steady import steady, wait_for_event

Routed = Iterator[tuple[str, Input]]

_LONGEST_WAIT = 5.0  # Seconds for which one log's backlog waits for another's, since it may hold an alarm.


@dataclass(eq=False)
class HomeSource:
    """Files, and followed logs that are catching up, lie in the past. Each kind is merged by time."""

    pace: Literal["file", "backlog", "present"] = "present"
    camera: bool = False
    next: Arrival | None = None  # What it will give once it is its turn.
    ahead: float | None = None  # Seconds by which its dates are ahead of UTC.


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
        self._merged: list[HomeSource] = []
        self._moved = asyncio.Event()
        self._start: float | None = None  # The earliest time in the merged sources, by their dates.
        self._now = -math.inf  # How far they have got.

    def attach(self, given: Source, *, camera: bool) -> HomeSource:
        source = HomeSource(camera=camera)
        if isinstance(given, Resumable) if given.live else not given.open_ended:
            source.pace = "backlog" if given.live else "file"
            self._merged += [source] if self._joins or self._prompted else []
        return source

    def add(self, stream: str, source: HomeSource, clock: Clock, known: SignalState | None) -> None:
        """A stream begins, or goes on with what it knew in the last run."""
        known = known or SignalState()
        member = self._members[stream] = _Member(stream, source, clock, dict(known.own), set(known.shared))
        self._speakers |= dict.fromkeys(known.own, member)

    async def in_order(self, source: HomeSource, arrivals: AsyncIterator[Arrival]) -> AsyncIterator[Arrival]:
        """Gives each arrival once no source of the same pace has an earlier one."""
        async for arrival in arrivals:
            if source in self._merged and max(len(self._merged), len(self._members)) > 1:
                await self._wait_turn(source, arrival)
            yield arrival
            if arrival.cursor is None and _is_last(source, arrival):
                self._merged = [peer for peer in self._merged if peer is not source]
                source.pace = "file" if source.pace == "file" else "present"
                self._wake()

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

    async def _wait_turn(self, source: HomeSource, arrival: Arrival) -> None:
        source.next, since = arrival, steady()
        for happened in arrival.inputs.values() if source.ahead is None else ():
            if isinstance(happened, Observed) and (date := happened.observation.date) is not None:
                source.ahead = (
                    0.0 if happened.observation.utc else utc_offsets(self._watchlist.time_zone, date)[0]
                )
        self._wake()
        while source.pace == "file" or steady() - since < _LONGEST_WAIT:
            peers = [peer for peer in self._merged if peer.pace == source.pace]
            if not self._joins and all(peer.camera == source.camera for peer in peers):
                return
            if all(peer.next for peer in peers):
                if self._start is None:
                    starts = [
                        at for p in peers if p.next and (at := _dated_start(p, p.next.cursor)) is not None
                    ]
                    self._start = min([at for at in starts if at > DATED] or starts or [0.0])
                if min(peers, key=self._next_at) is source:
                    self._now = max(self._now, self._next_at(source) if arrival.cursor else -math.inf)
                    return
            await wait_for_event(self._moved, _LONGEST_WAIT)
        self._merged.remove(source)

    def _wake(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()

    def _next_at(self, source: HomeSource) -> float:
        """A log's end waits for the others, since its states hold on. All else with no time goes now."""
        assert source.next is not None
        if (cursor := source.next.cursor) is not None:
            return self._origin(source, cursor) + cursor.time
        return math.inf if _is_last(source, source.next) and not source.camera else -math.inf

    def _origin(self, source: HomeSource, cursor: Cursor) -> float:
        """When a stream began. One that has no dates, such as a video, begins with the earliest log."""
        own, start = _dated_start(source, cursor), self._start or 0.0
        return start if own is None or own <= DATED < start else own

    def _route(self, member: _Member, happened: Input) -> Routed:
        source = member.source
        if isinstance(happened, End | Regained) and member.shared and source.pace != "present":
            # Its time has run on for as long as that of the logs that it joins.
            time = 0.0 if source.camera else self._now - self._origin(source, member.clock.cursor)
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
        goes_on = any(peer.next and math.isfinite(self._next_at(peer)) for peer in self._merged)
        if not told and (member.source.pace != "file" or (member.camera and goes_on)):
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
        time = self._origin(speaker.source, its) + its.time - self._origin(member.source, own)
        return max(0.0, round(time, 6))

    def _shared(
        self, speaker: _Member, member: _Member, entities: list[str], *, recalled: bool, time: float
    ) -> Shared:
        cursor, source = speaker.clock.cursor, speaker.source
        now = (
            speaker.clock.now(steady())
            if source.pace == "present"
            else self._now - self._origin(source, cursor)
        )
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


def _dated_start(source: HomeSource, cursor: Cursor | None) -> float | None:
    if cursor is None or cursor.origin is None or source.camera:
        return None
    return cursor.origin - (source.ahead or 0.0)


def _is_last(source: HomeSource, arrival: Arrival) -> bool:
    """Whether it is the end of a file or of a backlog."""
    ends = (End, Lost, Regained) if source.pace != "file" else (End,)
    return all(isinstance(happened, ends) for happened in arrival.inputs.values())
