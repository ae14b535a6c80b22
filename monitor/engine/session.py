"""The streams of one process: any number of them, from any number of sources, independent of one another."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from pydantic import ValidationError

from monitor.assess.base import Assessor
from monitor.config.settings import Config
from monitor.core.errors import Problem
from monitor.core.inputs import Control, End, Input, Observed, Regained, Teach, Tick, WatchFor
from monitor.core.state import State
from monitor.core.step import Step
from monitor.engine.assembly import build_risk_scorer, build_watcher, build_zoning, is_log
from monitor.engine.checkpoint import Checkpoint
from monitor.engine.entities import note_entities
from monitor.engine.executor import Executor
from monitor.engine.feeds import LEAPT, Arrival, Feed, StreamNames, checkpoint_key, feed_of
from monitor.engine.home import Home, HomeSource
from monitor.engine.hub import Hub
from monitor.engine.intake import Intake
from monitor.engine.pacing import LivePacing, SimulatedPacing
from monitor.engine.threads import in_thread
from monitor.journal.lease import OWN
from monitor.perception.zoning import Zoning
from monitor.sources.base import Resumable, Source

AHEAD = 32  # Inputs that a file may run ahead of its stream.
LOG_AHEAD = 256  # The same for a log, whose inputs are small and quick.
BACKLOG = 256  # Events of a followed log that wait in memory for a busy model. The rest wait in the file.
OVERDUE = 15.0  # Seconds without an answer after which a stream is blind.


@dataclass(eq=False)
class Inlet:
    """One source's way in. Hand what its feed gives to `Session.deliver`."""

    feed: Feed
    epoch: str
    live: bool = True
    open_ended: bool = False
    backlog: bool = False  # It gives, after a restart, what happened meanwhile.
    patience: float | None = None  # Seconds without an observation after which a stream of it is blind.
    key: str | None = None  # Of its checkpoints; None if it has none.
    saved: dict[Intake, Checkpoint] = field(default_factory=dict)  # Streams that have yet to go on.
    stopped_at: float = 0.0
    ahead: int = AHEAD
    in_home: HomeSource = field(default_factory=HomeSource)


class _Stream:
    def __init__(self, checkpoint: Checkpoint, executor: Executor, inlet: Inlet) -> None:
        self.checkpoint, self.executor, self.inlet = checkpoint, executor, inlet
        self.pacing: LivePacing | None = None
        self.inbox: asyncio.Queue[Input] = asyncio.Queue(inlet.ahead)  # For one that has no live pacing.
        self.stepped = asyncio.Event()

    async def play(self, happened: Input) -> None:
        if self.pacing is not None:
            self.pacing.play(happened)
        else:
            await self.inbox.put(happened)

    async def until(self, ready: Callable[[State], object]) -> None:
        while not ready(self.executor.state):
            self.stepped.clear()
            await self.stepped.wait()


class Session:
    """Use it inside `running()`. Leaving that waits for every source to end; cancelling stops them."""

    def __init__(self, config: Config, assessor: Assessor, hub: Hub, zoning: Zoning | None = None) -> None:
        self.config, self.hub = config, hub
        self.zoning = zoning or build_zoning(config)
        self.watch_for: str | None = None  # Set it to give these words to each stream as it starts.
        self._assessor = assessor
        self._watcher = build_watcher(config)
        self._home = Home(self._watcher.watchlist, prompted=config.traits.prompted)
        self._risk = build_risk_scorer(config)
        self._names = StreamNames()
        self._streams: dict[str, _Stream] = {}
        self._tasks = asyncio.TaskGroup()
        self._stopping = False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with self._tasks:
                yield
        finally:
            self._stopping = True  # The checkpoints stay as they are, with what still waits in them.
            for stream in self._streams.values():
                state = stream.executor.state
                if stream.pacing is not None:
                    stream.pacing.close()
                if not state.ended or state.waiting:
                    stream.executor.feed(End(time=0, stopped=True, kept=stream.inlet.key is not None))

    def watch(self, sources: Sequence[Source]) -> list["asyncio.Task[None]"]:
        """Start on each source. Its task is done once all of it has been read and assessed."""
        tasks = []
        for source in sources:
            feed = feed_of(source, self.config.video, self._names, self._risk, self.zoning)
            inlet = Inlet(feed, source.epoch, source.live, source.open_ended, isinstance(source, Resumable))
            inlet.ahead = LOG_AHEAD if is_log(source) else AHEAD
            inlet.in_home = self._home.attach(source, camera=not is_log(source))
            if (position := self._claim(inlet, checkpoint_key(source))) and isinstance(source, Resumable):
                source.resume(position)
            for intake in list(inlet.saved):
                self._start(inlet, intake)
            tasks.append(self._tasks.create_task(self._read(source, inlet)))
        return tasks

    def pushed(self, name: str, *, patience: float | None = None) -> Inlet:
        """An inlet for readings that are pushed, not read. With `patience`, it resumes only when used."""
        feed = Feed(name, video=self.config.video, names=self._names, risk=self._risk, zoning=self.zoning)
        inlet = Inlet(feed, str(time.time_ns()), patience=patience)
        self._claim(inlet, f"pushed {name}")
        for intake, checkpoint in list(inlet.saved.items()):
            if (
                patience is None
                and not checkpoint.state.ended
                and (pacing := self._start(inlet, intake).pacing)
            ):
                pacing.play(Regained(time=0))
        return inlet

    async def deliver(self, inlet: Inlet, arrival: Arrival) -> None:
        """For a live inlet this never yields, so a commit holds the position and the steps together."""
        for intake, happened in arrival.inputs.items():
            stream = self._streams.get(intake.stream) or self._start(inlet, intake)
            if arrival.cursor is not None:
                stream.checkpoint.clock.cursor = arrival.cursor
                if arrival.cursor.leapt:
                    self.hub.report(Problem(intake.stream, LEAPT))
            await self._play(self._home.route(intake.stream, happened))
        if (
            (position := arrival.position) is not None
            and inlet.key is not None
            and self.hub.writer is not None
        ):
            self.hub.writer.save(inlet.key, OWN, lambda: position)

    def state(self, stream: str) -> State | None:
        return self._streams[stream].executor.state if stream in self._streams else None

    async def tell(self, stream: str, control: Control) -> None:
        """Pass a person's word to a stream. It takes effect now."""
        if isinstance(control, Teach):  # Even a stream that has ended takes these, since it may yet go on.
            self._streams[stream].executor.feed(control)
        else:
            await self._streams[stream].play(control)

    async def _play(self, inputs: Iterable[tuple[str, Input]]) -> None:
        for stream, happened in inputs:
            await self._streams[stream].play(happened)

    def _claim(self, inlet: Inlet, key: str | None) -> str | None:
        """Take over what an earlier run saved of a source. Returns its position."""
        if key is None or self.hub.writer is None or (saved := self.hub.writer.lease.claim(key)) is None:
            return None
        inlet.key, inlet.stopped_at = key, saved.alive_at
        position = saved.bodies.pop(OWN, None)
        for wanted, body in saved.bodies.items():
            try:
                checkpoint = Checkpoint.model_validate_json(body)
            except ValidationError:
                self.hub.report(
                    Problem(wanted, "its checkpoint is damaged, so its source is watched from the start")
                )
                position = None
            else:
                inlet.saved[inlet.feed.intake(wanted, checkpoint.clock.cursor)] = checkpoint
        return position

    def _start(self, inlet: Inlet, intake: Intake) -> _Stream:
        saved = inlet.saved.pop(intake, None)
        outwaits = inlet.live or inlet.open_ended
        checkpoint = saved or Checkpoint(
            state=State(stream=intake.stream, epoch=inlet.epoch, patience=inlet.patience, outwaits=outwaits)
        )

        # The marks are in the journal, so they also hold for a stream that starts anew.
        known = self.hub.status.streams.get(intake.stream)
        if known is not None:
            checkpoint.state = self._watcher.step(checkpoint.state, known.teaching()).state

        def sink(step: Step) -> None:
            stream.stepped.set()
            frame = isinstance(step.happened, Observed) and step.happened.observation.frame is not None
            if inlet.key is not None and self.hub.writer is not None and not self._stopping:
                before, now, checkpoint.state = checkpoint.state.signals, step.state.signals, step.state
                # A restart has no use for a frame that waits, unless it has changed a zone's signal.
                if step.effects or not frame or (before and before.own) is not (now and now.own):
                    self.hub.writer.save(inlet.key, intake.wanted, checkpoint.model_dump_json)
            elif inlet.key is None and self.hub.writer is not None and isinstance(step.happened, End):
                note_entities(self.hub.writer, step.state)
            self.hub.publish(step)
            if inlet.patience and isinstance(step.happened, Tick) and "source" in step.state.blind:
                self._tasks.create_task(self._play(self._home.lose(intake.stream)))

        executor = Executor(self._watcher, self._assessor, checkpoint.state, sink, overdue=OVERDUE)
        stream = self._streams[intake.stream] = _Stream(checkpoint, executor, inlet)
        self._home.add(intake.stream, inlet.in_home, checkpoint.clock, checkpoint.state.signals)
        if not inlet.live:
            self._tasks.create_task(SimulatedPacing(executor).run(stream.inbox, open_ended=inlet.open_ended))
        else:
            stream.pacing = LivePacing(executor, checkpoint.clock, self._tasks)
            if saved is not None:
                stream.pacing.restart(intake.stream, inlet.stopped_at, backlog=inlet.backlog)
        if self.watch_for is not None:
            (stream.pacing.play if stream.pacing else executor.feed)(WatchFor(time=0, text=self.watch_for))
        return stream

    async def _read(self, source: Source, inlet: Inlet) -> None:
        most = min(BACKLOG, self.config.queue.events)

        def has_room(state: State) -> bool:
            return not (state.in_flight or state.failures) or len(state.waiting) < most

        read = partial(inlet.feed.read, source)
        arriving = in_thread(read, LOG_AHEAD) if is_log(source) else in_thread(read)
        async with contextlib.aclosing(arriving) as arrivals:
            async for arrival in self._home.in_order(inlet.in_home, arrivals):
                if self.hub.writer is not None:
                    await self.hub.writer.room()
                for intake in arrival.inputs if inlet.backlog and inlet.live and arrival.cursor else ():
                    if intake.stream in self._streams:
                        await self._streams[intake.stream].until(has_room)
                await self.deliver(inlet, arrival)
        for stream in [stream for stream in self._streams.values() if stream.inlet is inlet]:
            await stream.until(lambda state: state.ended and not state.waiting)
