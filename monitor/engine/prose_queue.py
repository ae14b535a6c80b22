"""Holds back the prose of a pipe or a followed log while the model is busy, and lets its signals pass."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from monitor.core.inputs import Observed, Tick
from monitor.core.readings import signal_text
from monitor.engine.feeds import Arrival
from monitor.engine.pacing import SLOW_CALL
from monitor.steady import steady, wait_for_event

MAX_DEFERRED = 100_000  # Arrivals that wait in memory. The rest wait in their source.
FAR_BEHIND = 30.0  # Seconds for which a source has gone on giving more while one of its events waited.


@dataclass
class ProseQueue:
    """For an arrival whose stream has no room, `busy` gives an event that its next step sets.

    `behind` hears when the line has fallen far behind its source, and when it has caught up.
    """

    busy: Callable[[Arrival], asyncio.Event | None]
    deliver: Callable[[Arrival], Awaitable[None]]
    behind: Callable[[bool], None]
    tasks: asyncio.TaskGroup
    _behind: bool = False
    _deferred: deque[Arrival] = field(default_factory=deque)
    _working_off: asyncio.Task[None] | None = None

    async def take(self, arrival: Arrival) -> None:
        # For a short wait all stays in order, so a pipe with a quick model gives a file's alerts. The wait
        # counts from when it was read, so that many short ones before it add up.
        if not self._deferred and await self._room(arrival, arrival.read_at + SLOW_CALL):
            await self.deliver(arrival)
            return
        self._deferred.append(await self._without_its_signal(arrival))
        # By when they came, and not by how long they wait: what came all at once is a file in a pipe.
        cursors = (held.cursor for held in self._deferred if held.cursor)
        if arrival.cursor and arrival.cursor.arrived - next(cursors).arrived > FAR_BEHIND:
            self._fall_behind(True)
        if self._working_off is None or self._working_off.done():
            self._working_off = self.tasks.create_task(self._work_off())
        if len(self._deferred) >= MAX_DEFERRED:
            await self.finish()

    async def finish(self) -> None:
        """Wait until all that was held back is delivered."""
        if self._working_off is not None:
            await self._working_off

    def _fall_behind(self, behind: bool) -> None:
        if behind != self._behind:
            self._behind = behind
            self.behind(behind)

    async def _room(self, arrival: Arrival, deadline: float) -> bool:
        while (stepped := self.busy(arrival)) is not None:
            if (left := deadline - steady()) <= 0:
                return False
            stepped.clear()
            await wait_for_event(stepped, left)
        return True

    async def _without_its_signal(self, arrival: Arrival) -> Arrival:
        """Deliver an arrival's signal now. The rest, with the source's position, keeps its place in line.

        So after a crash the signal is read again, and the journal knows any alert that it has raised.
        """
        for intake, happened in arrival.inputs.items():
            if not isinstance(happened, Observed) or (seen := happened.observation).entity is None:
                continue
            signal = seen.model_copy(update={"text": signal_text(seen.entity, seen.state or "")})
            if signal.bare:
                await self.deliver(Arrival({intake: Observed(observation=signal)}))
                prose = Observed(observation=seen.model_copy(update={"entity": None, "state": None}))
                return replace(arrival, inputs={intake: Tick() if seen.bare else prose})
        return arrival

    async def _work_off(self) -> None:
        while self._deferred:
            if await self._room(self._deferred[0], steady() + SLOW_CALL):
                if len(self._deferred) == 1:  # First, since the last one may end its stream.
                    self._fall_behind(False)
                await self.deliver(self._deferred[0])
                self._deferred.popleft()
