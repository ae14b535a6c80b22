"""The two ways to drive an executor: on the stream's own time, and on the wall's."""

import asyncio
import contextlib
import math
from collections.abc import Callable

from monitor.core.inputs import End, Input, Observed, Regained, Replied, Restarted, Shared, Silence, Tick
from monitor.core.types import Assessment, Query
from monitor.engine.clock import Clock
from monitor.engine.executor import Executor
from monitor.steady import steady

SLOW_CALL = 2.0  # Seconds for which a pipe's signals and timers wait for the model, as a file's always do.


def due_before(executor: Executor, time: float) -> float | None:
    """The tick, if any, that must come before an input at this time. At a tie the input goes first."""
    state, wake = executor.state, executor.wake_at
    if wake is None or wake >= time:
        return None
    # A log's leap of a month is no reason to try a failing model for each pause that would fit in it.
    return None if state.waits_out_outages and state.failures and time < math.inf else wake


class SimulatedPacing:
    """Runs on stream time alone, so the result does not depend on the machine.

    Each reply arrives `latency(query, assessment)` seconds of stream time after its query. With no
    latency, time stops during a call, and no query is in flight between inputs.
    """

    def __init__(
        self, executor: Executor, latency: Callable[[Query, Assessment], float] | None = None
    ) -> None:
        self._executor = executor
        self._latency = latency
        self._reply: Replied | None = None
        self._pipe: asyncio.Queue[Input] | None = None  # The inbox, if the source is open-ended.
        self._call: asyncio.Task[Assessment] | None = None  # A pipe's, which may outlast an input.

    async def play(self, happened: Input) -> None:
        """Feed an input, after all that falls due before it. An End is played out to the last reply."""
        await self._run_until(happened.time)
        self._executor.feed(happened)
        await self._run_until(math.inf if isinstance(happened, End) else self._executor.state.now)

    async def run(self, inbox: "asyncio.Queue[Input]", *, open_ended: bool = False) -> None:
        """Play to the end. If the source is `open_ended`, as a pipe is, time passes while it is quiet."""
        executor, loop = self._executor, asyncio.get_running_loop()
        self._pipe = inbox if open_ended else None
        timer_for, rings = None, math.inf
        try:
            while not executor.state.ended:
                now, wake, since = executor.state.now, executor.wake_at, loop.time()
                if open_ended and wake is not None:  # A timer runs on through any number of slow calls.
                    rings = min(since + wake - now, rings if wake == timer_for else math.inf)
                timer_for = wake if open_ended else None
                try:
                    if not inbox.empty():
                        happened = inbox.get_nowait()
                    else:
                        async with asyncio.timeout_at(None if timer_for is None else rings):
                            happened = await inbox.get()
                except TimeoutError:
                    happened = Tick(time=wake or now)
                if open_ended and (isinstance(happened, Silence | Shared) or getattr(happened, "date", None)):
                    time = max(happened.time, now + loop.time() - since)
                    happened = happened.model_copy(update={"time": time})
                await self.play(happened)
        finally:
            if self._call is not None:
                self._call.cancel()

    async def _answer(self, query: Query, *, last: bool) -> Assessment | None:
        """None while a pipe's call is slow. A tick then comes when it is over, unless other input does."""
        if (pipe := self._pipe) is None:
            return await self._executor.assess(query)

        def wake(_: object) -> None:
            with contextlib.suppress(asyncio.QueueFull):
                pipe.put_nowait(Tick(time=query.time))

        if self._call is None:
            self._call = asyncio.create_task(self._executor.assess(query))
            if not (await asyncio.wait([self._call], timeout=SLOW_CALL))[0]:
                self._call.add_done_callback(wake)
        if not (last or self._call.done()):
            return None
        assessment, self._call = await self._call, None
        return assessment

    async def _run_until(self, until: float) -> None:
        executor = self._executor
        while True:
            query = executor.state.in_flight if self._reply is None else None
            if query and (assessment := await self._answer(query, last=until == math.inf)):
                delay = self._latency(query, assessment) if self._latency else 0.0
                self._reply = Replied(time=query.time + delay, number=query.number, assessment=assessment)
            wake = due_before(executor, until)
            if self._reply is not None and self._reply.time <= (until if wake is None else wake):
                reply, self._reply = self._reply, None
                executor.feed(reply)
            elif wake is not None:
                executor.feed(Tick(time=wake))
            else:
                return


class LivePacing:
    """Runs on the wall clock: observations go on arriving during a call, and a reply is dated on arrival.

    Calls run in `tasks`. An input that is not an observation happens now, if its time is already past.
    """

    def __init__(
        self, executor: Executor, clock: Clock, tasks: asyncio.TaskGroup, wall: Callable[[], float] = steady
    ) -> None:
        self._executor, self._clock, self._tasks, self._wall = executor, clock, tasks, wall
        self._backlog: Clock | None = None  # Stands in for the clock while a log catches up after a restart.
        self._timer: asyncio.TimerHandle | None = None
        self._timer_for: float | None = None
        self._asked: int | None = None

    def restart(self, stream: str, stopped_at: float, *, backlog: bool) -> None:
        """Go on from a checkpoint whose run was last alive at that wall time.

        With a `backlog`, the time since then passes only as the source shows what happened in it.
        """
        clock, wall = self._clock, self._wall()
        time = max(self._executor.state.now, clock.now(stopped_at))
        if clock.offset is not None:
            clock.hear(time, wall)  # The system's clock may have been set back.
        self._backlog = Clock(offset=wall - time) if backlog else None
        self._feed(Restarted(time=time, down=max(0.0, wall - stopped_at), stream=stream, backlog=backlog))

    def play(self, happened: Input) -> None:
        wall = self._wall()
        if isinstance(happened, Regained):
            self._backlog = None
        if isinstance(happened, Observed) or (isinstance(happened, Shared) and happened.time):
            for clock in filter(None, (self._clock, self._backlog)):
                clock.hear(happened.time, wall)
            while (wake := due_before(self._executor, happened.time)) is not None:
                self._feed(Tick(time=wake))
        else:
            happened = happened.model_copy(update={"time": max(happened.time, self._now())})
        self._feed(happened)

    def close(self) -> None:
        if self._timer is not None:
            self._timer.cancel()

    def _now(self) -> float:
        return (self._backlog or self._clock).now(self._wall())

    def _feed(self, happened: Input) -> None:
        executor = self._executor
        executor.feed(happened)
        if (query := executor.state.in_flight) is not None and query.number != self._asked:
            self._asked = query.number
            asking = self._ask(query)
            try:
                self._tasks.create_task(asking)
            except RuntimeError:  # The run is stopping, and will report what still waits.
                asking.close()
        if (wake := executor.wake_at) is None:
            self.close()
            self._timer_for = None
            return
        loop, delay = asyncio.get_running_loop(), wake - self._now()
        # A timer for the same moment stands, unless the clock has leapt towards it.
        if self._timer is None or wake != self._timer_for or self._timer.when() > loop.time() + delay + 0.01:
            self.close()
            self._timer, self._timer_for = loop.call_later(delay, self.play, Tick(time=wake)), wake

    async def _ask(self, query: Query) -> None:
        assessment = await self._executor.assess(query)
        self.play(Replied(number=query.number, assessment=assessment))
