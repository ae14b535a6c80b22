"""The in-process driver: any number of sources and streams, independent of one another."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from types import TracebackType
from typing import Self

from monitor.assess.base import Assessor
from monitor.config.settings import Config
from monitor.core.batch import Problem
from monitor.core.inputs import End, Input
from monitor.core.state import State
from monitor.engine.assembly import build_risk_scorer, build_watcher
from monitor.engine.executor import Executor
from monitor.engine.feeds import Arrival, Feed, StreamNames, read_source
from monitor.engine.hub import Hub
from monitor.engine.pacing import LivePacing, SimulatedPacing
from monitor.engine.threads import in_thread
from monitor.sources.base import Source

INBOX = 32  # Inputs that a source may run ahead of a stream that waits.


@dataclass(frozen=True)
class _Stream:
    executor: Executor
    inbox: "asyncio.Queue[Input]"
    task: "asyncio.Task[None]"


class Session:
    """Use it with `async with`. Leaving waits for every stream to end; cancelling stops them."""

    def __init__(self, config: Config, assessor: Assessor, hub: Hub) -> None:
        self.config = config
        self.hub = hub
        self._assessor = assessor
        self._watcher = build_watcher(config)
        self._risk = build_risk_scorer(config)
        self._names = StreamNames()
        self._streams: dict[str, _Stream] = {}
        self._tasks = asyncio.TaskGroup()

    async def __aenter__(self) -> Self:
        await self._tasks.__aenter__()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            await self._tasks.__aexit__(kind, error, trace)
        finally:
            for stream in self._streams.values():
                if not stream.executor.state.ended or stream.executor.state.in_flight:
                    await stream.executor.feed(End(time=0, stopped=True))

    def watch(self, sources: Sequence[Source]) -> list["asyncio.Task[None]"]:
        """Start on each source. Its task is done once all of it has been read."""
        return [self._tasks.create_task(self._read(source)) for source in sources]

    def feed(self, name: str, epoch: str) -> Feed:
        """A live feed for readings that are pushed, not read: pass what it gives to `deliver`."""
        return Feed(name, epoch, live=True, video=self.config.video, names=self._names, risk=self._risk)

    async def deliver(self, arrival: Arrival, *, patience: float | None = None) -> None:
        """Hand an input to its stream. A new stream goes blind after `patience` seconds without one."""
        if arrival.stream not in self._streams:
            state = State(stream=arrival.stream, epoch=arrival.epoch, patience=patience)
            executor = Executor(self._watcher, self._assessor, state, self.hub.publish)
            inbox: asyncio.Queue[Input] = asyncio.Queue(INBOX)
            pacing = LivePacing(executor) if arrival.live else SimulatedPacing(executor)
            self._streams[arrival.stream] = _Stream(
                executor, inbox, self._tasks.create_task(pacing.run(inbox))
            )
        await self._streams[arrival.stream].inbox.put(arrival.happened)

    def states(self) -> dict[str, State]:
        return {name: stream.executor.state for name, stream in self._streams.items()}

    async def tell(self, stream: str, happened: Input) -> None:
        """Pass a person's silence or threshold to a stream, unless it has ended. It takes effect now."""
        if not self._streams[stream].task.done():
            await self._streams[stream].inbox.put(happened)

    async def _read(self, source: Source) -> None:
        read = partial(read_source, source, video=self.config.video, names=self._names, risk=self._risk)
        async with aclosing(in_thread(read)) as items:
            async for item in items:
                if isinstance(item, Problem):
                    self.hub.report(item)
                else:
                    await self.deliver(item)


async def watch_sources(config: Config, assessor: Assessor, hub: Hub, sources: Sequence[Source]) -> None:
    """Watch until every source has ended and all is assessed, and then close the assessor."""
    async with aclosing(assessor), Session(config, assessor, hub) as session:
        session.watch(sources)
