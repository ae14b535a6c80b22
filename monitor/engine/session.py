"""The streams of one process: any number of them, from any number of sources, independent of one another."""

import asyncio
import contextlib
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from pydantic import ValidationError

from monitor.assess.base import Assessor
from monitor.config.settings import Config
from monitor.core.effects import Missed
from monitor.core.errors import Problem
from monitor.core.inputs import (
    Control,
    End,
    Input,
    Lagging,
    Observed,
    Regained,
    Replied,
    Shared,
    Teach,
    Tick,
    WatchFor,
)
from monitor.core.state import State
from monitor.core.step import Step
from monitor.core.types import Observation
from monitor.engine.assembly import build_risk_scorer, build_watcher, build_zoning, is_log
from monitor.engine.checkpoint import Checkpoint
from monitor.engine.entities import note_entities
from monitor.engine.executor import Executor
from monitor.engine.feeds import LEAPT, Arrival, Feed, StreamNames, checkpoint_key, feed_of
from monitor.engine.home import Home
from monitor.engine.hub import Hub
from monitor.engine.intake import Intake
from monitor.engine.merging import HomeSource
from monitor.engine.pacing import LivePacing, SimulatedPacing
from monitor.engine.prose_queue import FAR_BEHIND, ProseQueue
from monitor.engine.threads import in_thread
from monitor.journal.lease import OWN
from monitor.perception.zone_models import Zoning
from monitor.sources.base import Resumable, Source
from monitor.sources.own_events import OwnEvents
from monitor.sources.subscribed import Topic
from monitor.steady import clock_correction

AHEAD = 32  # Inputs that a file may run ahead of its stream.
LOG_AHEAD = 256  # The same for a log, whose inputs are small and quick.
BACKLOG = 256  # Events of a followed log that wait in its stream's state for a busy model.
NO_INPUT_SECONDS = 60.0  # After which targets hear of a topic on which nothing has ever come.
OVERDUE = 15.0  # Seconds without an answer after which a stream is blind.


@dataclass(eq=False)
class AttachedSource:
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
    log: bool = True
    shared_as: str | None = None  # The same in every monitor that watches this source.
    in_home: HomeSource = field(default_factory=HomeSource)
    over: bool = False  # It has been read to its end.
    # The prose of a pipe or a followed log that has been read, and has not reached its Watcher.
    unplayed: dict[tuple[str, int], Observation] = field(default_factory=dict)


class _Stream:
    def __init__(self, checkpoint: Checkpoint, executor: Executor, attached: AttachedSource) -> None:
        self.checkpoint, self.executor, self.attached = checkpoint, executor, attached
        self.pacing: LivePacing | None = None
        self.inbox: asyncio.Queue[Input] = asyncio.Queue(LOG_AHEAD if attached.log else AHEAD)  # If not live.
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
        self._attached: list[AttachedSource] = []
        self._pushed = False
        self._tasks = asyncio.TaskGroup()
        self._stopping = False
        hub.clock_listeners.append(self._take_the_time)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with self._tasks:
                yield
        finally:
            self._stopping = True  # The checkpoints stay as they are, with what still waits in them.
            for attached in self._attached:
                self._hand_over(attached)
            for stream in self._streams.values():
                state = stream.executor.state
                if stream.pacing is not None:
                    stream.pacing.close()
                if not state.ended or state.waiting:
                    stream.executor.feed(End(stopped=True, kept=stream.attached.key is not None))

    def watch(self, sources: Sequence[Source]) -> list["asyncio.Task[None]"]:
        """Start on each source. Its task is done once all of it has been read and assessed."""
        tasks = []
        for source in sources:
            feed = feed_of(source, self.config.video, self._names, self._risk, self.zoning)
            attached = AttachedSource(
                feed, source.epoch, source.live, source.open_ended, isinstance(source, Resumable)
            )
            attached.log, attached.shared_as = is_log(source), checkpoint_key(source)
            attached.in_home = self._home.merger.attach(source, camera=not is_log(source))
            if (position := self._claim(attached, attached.shared_as)) and isinstance(source, Resumable):
                source.resume(position)
            if isinstance(source, Topic) and attached.key is not None and self.hub.writer is not None:
                source.keep_session(str(self.hub.writer.journal.path.resolve()))
            for intake in list(attached.saved):
                self._start(attached, intake)
            self._attached.append(attached)
            tasks.append(self._tasks.create_task(self._read(source, attached)))
        return tasks

    def pushed(self, name: str, *, patience: float | None = None) -> AttachedSource:
        """For readings that are pushed, not read. With `patience`, it resumes only when it is used."""
        feed = Feed(name, video=self.config.video, names=self._names, risk=self._risk, zoning=self.zoning)
        attached = AttachedSource(feed, str(time.time_ns()), patience=patience, log=patience is None)
        self._pushed = True
        self._claim(attached, f"pushed {name}")
        for intake, checkpoint in list(attached.saved.items()):
            if (
                patience is None
                and not checkpoint.state.ended
                and (pacing := self._start(attached, intake).pacing)
            ):
                pacing.play(Regained())
        return attached

    async def deliver(self, attached: AttachedSource, arrival: Arrival) -> None:
        """For a live source this never yields, so a commit holds the position and the steps together."""
        for intake, happened in arrival.inputs.items():
            stream = self._streams.get(intake.stream) or self._start(attached, intake)
            if arrival.cursor is not None:
                stream.checkpoint.clock.cursor = arrival.cursor
                if arrival.cursor.leapt:
                    self.hub.report(Problem(intake.stream, LEAPT))
            await self._play(self._home.route(intake.stream, happened))
        if attached.key is not None and (writer := self.hub.writer) is not None:
            if (position := arrival.position) is not None:  # A step that must be stored soon has said so.
                writer.save(attached.key, OWN, lambda: position, soon=False)
            if arrival.confirm is not None:
                writer.when_safe(arrival.confirm)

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

    def _claim(self, attached: AttachedSource, key: str | None) -> str | None:
        """Take over what an earlier run saved of a source. Returns its position."""
        if key is None or self.hub.writer is None or (saved := self.hub.writer.lease.claim(key)) is None:
            return None
        attached.key, attached.stopped_at = key, saved.alive_at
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
                checkpoint.clock.correct(checkpoint.correction)
                attached.saved[attached.feed.intake(wanted, checkpoint.clock.cursor)] = checkpoint
        return position

    def _start(self, attached: AttachedSource, intake: Intake) -> _Stream:
        saved = attached.saved.pop(intake, None)
        waits_out_outages = attached.live or attached.open_ended
        checkpoint = saved or Checkpoint(
            state=State(
                stream=intake.stream,
                epoch=attached.epoch,
                patience=attached.patience,
                waits_out_outages=waits_out_outages,
            )
        )

        # The marks are in the journal, so they also hold for a stream that starts anew.
        known = self.hub.status.streams.get(intake.stream)
        if known is not None:
            checkpoint.state = self._watcher.step(checkpoint.state, known.teaching()).state

        def sink(step: Step) -> None:
            stream.stepped.set()
            if isinstance(step.happened, Observed) and _is_prose(step.happened):
                attached.unplayed.pop((intake.stream, step.happened.observation.index), None)
            if attached.key is not None and self.hub.writer is not None and not self._stopping:
                soon = self._matters(checkpoint.state, step)
                checkpoint.state, checkpoint.correction = step.state, clock_correction()
                if soon or step.effects or attached.log:  # A restart has no use for a frame that waits.
                    self.hub.writer.save(attached.key, intake.wanted, checkpoint.model_dump_json, soon=soon)
            elif attached.key is None and self.hub.writer is not None and isinstance(step.happened, End):
                note_entities(self.hub.writer, step.state)
            self.hub.publish(step, source=attached.shared_as)
            if attached.patience and isinstance(step.happened, Tick) and "source" in step.state.blind:
                self._tasks.create_task(self._play(self._home.lose(intake.stream)))

        executor = Executor(self._watcher, self._assessor, checkpoint.state, sink, overdue=OVERDUE)
        stream = self._streams[intake.stream] = _Stream(checkpoint, executor, attached)
        self._home.add(intake.stream, attached.in_home, checkpoint.clock, checkpoint.state.signals)
        if not attached.live:
            self._tasks.create_task(
                SimulatedPacing(executor).run(stream.inbox, open_ended=attached.open_ended)
            )
        else:
            stream.pacing = LivePacing(executor, checkpoint.clock, self._tasks)
            if saved is not None:
                stream.pacing.restart(intake.stream, attached.stopped_at, backlog=attached.backlog)
        if self.watch_for is not None:
            (stream.pacing.play if stream.pacing else executor.feed)(WatchFor(text=self.watch_for))
        return stream

    def _matters(self, before: State, step: Step) -> bool:
        """Whether an alert could be lost if a crash took this step back. Mere frames and readings can go."""
        state, happened = step.state, step.happened
        if len(state.alerting.episodes) != len(before.alerting.episodes) or state.silenced != before.silenced:
            return True
        if (was := before.signals) is not (now := state.signals):
            if was is None or now is None or was.timers is not now.timers or len(was.own) != len(now.own):
                return True
            if was.own is not now.own and isinstance(happened, Observed):
                seen = happened.observation
                if seen.entity is None or self._watcher.watchlist.tests(seen.stream, seen.entity):
                    return True
        if isinstance(happened, Replied):
            return any(seen.frame is None for seen in before.waiting)
        return _is_prose(happened) or not isinstance(happened, Observed | Tick | Shared)

    def _take_the_time(self) -> None:
        """Timers don't run while the machine sleeps, and a clock that was set gives another time of day."""
        for name, stream in self._streams.items():
            attached, undated = stream.attached, stream.checkpoint.clock.cursor.origin is None
            if (attached.live or attached.open_ended) and not stream.executor.state.ended:
                tick = Tick(date=time.time() if undated or not attached.log else None)
                self._tasks.create_task(self._play([(name, tick)]))

    def _arrivals(self, source: Source, attached: AttachedSource, stop: threading.Event) -> Iterator[Arrival]:
        """Runs in the source's thread."""

        def needed(seconds: float) -> bool:
            others = [other for other in self._attached if other is not attached and not other.over]
            goes_on = self._pushed or any(other.open_ended for other in others)
            return any(other.live for other in others) or (goes_on and seconds > FAR_BEHIND)

        pipe = source.open_ended and not isinstance(source, OwnEvents)
        for arrival in attached.feed.read(source, stop, needed if pipe else None):
            for intake, happened in arrival.inputs.items() if attached.open_ended or attached.backlog else ():
                if isinstance(happened, Observed) and _is_prose(happened):
                    attached.unplayed[intake.stream, happened.observation.index] = happened.observation
            yield arrival
        attached.over = True

    def _hand_over(self, attached: AttachedSource) -> None:
        """At a stop, what is unplayed joins what waits in its stream, to be reported as missed with it."""
        held: dict[str, list[Observation]] = {}
        for (name, _), seen in attached.unplayed.copy().items():
            held.setdefault(name, []).append(seen)
        for name, events in held.items():
            if stream := self._streams.get(name):
                state = stream.executor.state
                stream.executor.state = state.model_copy(update={"unseen": (*state.unseen, *events)})
            else:
                missed = Missed(
                    stream=name,
                    time=events[-1].time,
                    indexes=tuple(seen.index for seen in events),
                    cause="the monitor was stopped",
                    kept=attached.key is not None or None,
                )
                self.hub.publish(Step.of(missed, epoch=attached.epoch))

    def _lag(self, attached: AttachedSource, behind: bool) -> None:
        cause = f"events come faster than the model takes them, and wait over {FAR_BEHIND:g} s"
        for stream in (stream for stream in self._streams.values() if stream.attached is attached):
            play = stream.pacing.play if stream.pacing else stream.executor.feed
            play(Lagging(cause=cause if behind else None))

    async def _read(self, source: Source, attached: AttachedSource) -> None:
        read = partial(self._arrivals, source, attached)
        arriving = in_thread(read, LOG_AHEAD) if attached.log else in_thread(read)
        # A mistyped topic looks just like a quiet home. One that an earlier run has heard from is right.
        unheard = isinstance(source, Topic) and not any(
            stream.attached is attached and stream.checkpoint.clock.cursor.count
            for stream in self._streams.values()
        )
        line = ProseQueue(
            partial(self._busy, attached),
            partial(self.deliver, attached),
            partial(self._lag, attached),
            self._tasks,
        )
        async with contextlib.aclosing(arriving) as arrivals:
            async for arrival in self._home.merger.in_order(attached.in_home, arrivals):
                if self.hub.writer is not None:
                    await self.hub.writer.room()
                if unheard:
                    unheard = self._report_no_input(source, arrival)
                await line.take(arrival)
        await line.finish()
        for stream in [stream for stream in self._streams.values() if stream.attached is attached]:
            await stream.until(lambda state: state.ended and not state.waiting)

    def _report_no_input(self, source: Source, arrival: Arrival) -> bool:
        """Returns whether the source is still to be heard from."""
        key = f"input {source.name}"
        if arrival.cursor is not None:
            self.hub.mend(key)
        elif all(isinstance(happened, Regained) for happened in arrival.inputs.values()):
            cause = f"nothing has come from {source.name} yet: if that stays so, check the topic"
            self.hub.fail(key, cause, wait=NO_INPUT_SECONDS)
        return arrival.cursor is None

    def _busy(self, attached: AttachedSource, arrival: Arrival) -> asyncio.Event | None:
        """See ProseQueue. A pipe's prose goes to the model line by line, as a file's does."""
        for intake, happened in arrival.inputs.items():
            if (stream := self._streams.get(intake.stream)) is None or not _is_prose(happened):
                continue
            state = stream.executor.state
            if attached.open_ended and (state.in_flight or not stream.inbox.empty()):
                return stream.stepped
            full = len(state.waiting) >= min(BACKLOG, self.config.queue.events)
            if attached.backlog and attached.live and full and (state.in_flight or state.failures):
                return stream.stepped
        return None


def _is_prose(happened: Input) -> bool:
    return (
        isinstance(happened, Observed)
        and happened.observation.frame is None
        and not happened.observation.bare
    )
