"""Merges a run's files, and its logs that are catching up, so that streams which are joined keep in step."""

import asyncio
import math
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from monitor.core.inputs import End, Lost, Observed, Regained
from monitor.core.signals.tracked import utc_offsets
from monitor.engine.clock import DATED, StreamPosition
from monitor.engine.feeds import Arrival
from monitor.sources.base import Resumable, Source
from monitor.steady import steady, wait_for_event

_LONGEST_WAIT = 5.0  # Seconds for which one log's backlog waits for another's, since it may hold an alarm.


@dataclass(eq=False)
class HomeSource:
    """Files, and followed logs that are catching up, lie in the past. Each kind is merged by time."""

    pace: Literal["file", "backlog", "present"] = "present"
    camera: bool = False
    next: Arrival | None = None  # What it will give once it is its turn.
    ahead: float | None = None  # Seconds by which its dates are ahead of UTC.


class Merger:
    """Order matters only if a condition `joins` streams, or a `prompted` model is shown their signals."""

    def __init__(self, time_zone: tzinfo | None, *, joins: bool, prompted: bool) -> None:
        self._time_zone, self._joins, self._prompted = time_zone, joins, prompted
        self.streams = 0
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

    async def in_order(self, source: HomeSource, arrivals: AsyncIterator[Arrival]) -> AsyncIterator[Arrival]:
        """Gives each arrival once no source of the same pace has an earlier one."""
        async for arrival in arrivals:
            if source in self._merged and max(len(self._merged), self.streams) > 1:
                await self._wait_turn(source, arrival)
            yield arrival
            if arrival.cursor is None and _is_last(source, arrival):
                self._merged = [peer for peer in self._merged if peer is not source]
                source.pace = "file" if source.pace == "file" else "present"
                self._wake()

    def time_on(self, source: HomeSource, cursor: StreamPosition) -> float:
        """How far the merged sources have got, on one stream's scale."""
        return self._now - self.origin(source, cursor)

    def goes_on(self) -> bool:
        return any(peer.next and math.isfinite(self._next_at(peer)) for peer in self._merged)

    async def _wait_turn(self, source: HomeSource, arrival: Arrival) -> None:
        source.next, since = arrival, steady()
        for happened in arrival.inputs.values() if source.ahead is None else ():
            if isinstance(happened, Observed) and (date := happened.observation.date) is not None:
                source.ahead = 0.0 if happened.observation.utc else utc_offsets(self._time_zone, date)[0]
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
            return self.origin(source, cursor) + cursor.time
        return math.inf if _is_last(source, source.next) and not source.camera else -math.inf

    def origin(self, source: HomeSource, cursor: StreamPosition) -> float:
        """When a stream began. One that has no dates, such as a video, begins with the earliest log."""
        own, start = _dated_start(source, cursor), self._start or 0.0
        return start if own is None or own <= DATED < start else own


def _dated_start(source: HomeSource, cursor: StreamPosition | None) -> float | None:
    if cursor is None or cursor.origin is None or source.camera:
        return None
    return cursor.origin - (source.ahead or 0.0)


def _is_last(source: HomeSource, arrival: Arrival) -> bool:
    """Whether it is the end of a file or of a backlog."""
    ends = (End, Lost, Regained) if source.pace != "file" else (End,)
    return all(isinstance(happened, ends) for happened in arrival.inputs.values())
