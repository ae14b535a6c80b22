"""The two clocks that drive an executor: the stream's own, and the wall's."""

import asyncio
import time
from collections.abc import Callable

from monitor.core.inputs import End, Input, Observed, Replied, Tick
from monitor.core.types import Assessment, Query
from monitor.engine.executor import Executor


class SimulatedPacing:
    """Runs on stream time alone, so the result does not depend on the machine.

    Each reply arrives `latency(query, assessment)` seconds of stream time after its query. With no
    latency this is `wait` pacing: time stops during a call, and no query is in flight between inputs.
    """

    def __init__(
        self, executor: Executor, latency: Callable[[Query, Assessment], float] | None = None
    ) -> None:
        self._executor = executor
        self._latency = latency
        self._reply: Replied | None = None

    async def play(self, happened: Input) -> None:
        """Feed an input, after all that falls due before it. An End is played out to the last reply."""
        await self._run_until(happened.time)
        await self._executor.feed(happened)
        await self._run_until(float("inf") if isinstance(happened, End) else self._executor.state.now)

    async def run(self, inbox: "asyncio.Queue[Input]") -> None:
        while not self._executor.state.ended:
            await self.play(await inbox.get())

    async def _run_until(self, until: float) -> None:
        executor = self._executor
        while True:
            if (query := executor.state.in_flight) is not None and self._reply is None:
                assessment = await executor.assess(query)
                delay = self._latency(query, assessment) if self._latency else 0.0
                self._reply = Replied(time=query.time + delay, number=query.number, assessment=assessment)
            wake = float("inf") if executor.wake_at is None else executor.wake_at
            if self._reply is not None and self._reply.time <= min(until, wake):
                reply, self._reply = self._reply, None
                await executor.feed(reply)
            elif wake < until:  # At a tie the input goes first, so that its window includes it.
                await executor.feed(Tick(time=wake))
            else:
                return


class LivePacing:
    """Runs on the wall clock: observations go on arriving during a call, and a reply is dated on arrival."""

    def __init__(self, executor: Executor, clock: Callable[[], float] = time.monotonic) -> None:
        self._executor = executor
        self._clock = clock
        self._offset: float | None = None  # Wall time less stream time; unknown until the first observation.

    def _now(self) -> float:
        return 0.0 if self._offset is None else round(self._clock() - self._offset, 6)

    async def run(self, inbox: "asyncio.Queue[Input]") -> None:
        executor = self._executor
        asked = None
        async with asyncio.TaskGroup() as calls:
            while not executor.state.ended or executor.state.in_flight is not None:
                happened = await self._next(inbox)
                if isinstance(happened, Observed):
                    # An observation from the future, as in a followed log's backlog, moves the clock on.
                    offset = self._clock() - happened.time
                    self._offset = offset if self._offset is None else min(self._offset, offset)
                else:
                    happened = happened.model_copy(update={"time": max(happened.time, self._now())})
                await executor.feed(happened)
                if (query := executor.state.in_flight) is not None and query.number != asked:
                    asked = query.number
                    calls.create_task(self._ask(query, inbox))

    async def _next(self, inbox: "asyncio.Queue[Input]") -> Input:
        wake = self._executor.wake_at
        if wake is None or not inbox.empty():
            return await inbox.get()
        try:
            async with asyncio.timeout(wake - self._now()):
                return await inbox.get()
        except TimeoutError:
            return Tick(time=wake)

    async def _ask(self, query: Query, inbox: "asyncio.Queue[Input]") -> None:
        assessment = await self._executor.assess(query)
        await inbox.put(Replied(time=self._now(), number=query.number, assessment=assessment))
