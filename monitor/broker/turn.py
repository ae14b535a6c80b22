"""Plays one message of a lane into its record. All that is decided about hazards is the Watcher's."""

import time
from dataclasses import dataclass

from monitor.assess.base import Assessor
from monitor.broker.lane_state import LaneState, Run
from monitor.broker.messages import Control, Gone, LaneMessage, Outcome, Pushed, Sent, Step, Timer, Wake
from monitor.core.batch import Batch, Problem
from monitor.core.effects import Alert, Assessed, Blind
from monitor.core.inputs import End, Input, Lost, Observed, Replied, Tick
from monitor.core.state import State
from monitor.core.types import Assessment, Observation
from monitor.core.watcher import Watcher
from monitor.engine.executor import Executor, Fetch
from monitor.engine.pacing import SimulatedPacing

PUSHED = "pushed"  # The run that takes events with no epoch of their own.
MAX_RUNS = 4
MAX_FORGOTTEN = 256
STALE = 1.0  # Seconds that a live frame may have waited, and still be asked about by itself.
MAX_HOLD_PAUSE = 10.0
_MARGIN = 0.001  # Seconds. A Wake must not fall short of its time by a rounding error.


@dataclass(frozen=True)
class Player:
    """What a turn needs from its worker."""

    watcher: Watcher
    assessor: Assessor
    fetch: Fetch
    hold: float


class _NoAnswerError(Exception):
    """The model is away or refuses this worker, and the message is to wait for it or for another."""


class Turn:
    """After `take`, the record has changed, and the fields say what else is to be done."""

    def __init__(self, player: Player, record: LaneState, stream: str, stored_at: float) -> None:
        self._player = player
        self._record = record
        self._stream = stream
        self._stored_at = stored_at
        self._steps: list[Step] = []
        self._evidence: dict[str, bytes] = {}
        self.problems: list[Problem] = []
        self.timers: list[Timer] = []
        self.done = True  # Or else the message is to be played again.
        self.pause = 0.0  # Seconds for which the lane is to rest.

    async def take(self, message: LaneMessage) -> None:
        try:
            match message:
                case Sent():
                    await self._sent(message)
                case Pushed():
                    await self._event(message)
                case Control():
                    for run in self._open_runs():
                        await self._play(run, self._dated(run, message.happened))
                case Wake():
                    await self._wake(message)
                case Gone():
                    await self._gone(message)
        except _NoAnswerError:
            self.done = False
        self._set_alarm()

    def outcome(self) -> Outcome | None:
        if not self._steps and not self.problems:
            return None
        return Outcome(
            stream=self._stream,
            steps=tuple(self._steps),
            problems=tuple(self.problems),
            evidence=self._evidence,
            shelf=self._record.shelf,
        )

    async def _sent(self, sent: Sent) -> None:
        if sent.number < self._record.forgotten.get(sent.epoch, 0):
            return
        known = self._record.runs.get(sent.epoch)
        if known and known.state.ended and sent.number < known.taken:
            return
        run = await self._run(sent.epoch, sent.epoch, live=sent.live)
        if run.publisher != sent.publisher:
            run.publisher = sent.publisher
            gone = Gone(stream=self._stream, epoch=sent.epoch, publisher=sent.publisher)
            self.timers.append(Timer(seconds=STALE, then=gone))
        if sent.number < run.taken:
            return
        if lost := sent.number - run.taken:
            self.problems.append(Problem(self._stream, f"{lost} of its messages never reached a worker"))
            run.taken = sent.number
        happened = self._dated(run, sent.happened)
        if run.live and sent.jpeg:
            await self._play(run, Tick(time=happened.time))  # A query that is due makes this frame staler.
            self._catch_up(run)

        await self._play(run, happened.model_copy(update={"jpeg": sent.jpeg}) if sent.jpeg else happened)
        run.taken += 1

    async def _event(self, event: Pushed) -> None:
        run = await self._run(PUSHED, f"{self._stored_at:.6f}", live=True)
        own = self._stream_time(run)
        if event.time is not None:
            run.origin = event.time - own if run.origin is None else run.origin
            own = event.time - run.origin
        before = max((o.time for o in (*run.state.seen, *run.state.unseen)), default=0.0)
        observation = Observation(
            index=run.taken,
            time=max(before, round(own, 6)),
            **event.model_dump(include={"stream", "text", "location", "clock"}),
        )
        await self._play(run, self._dated(run, Observed(observation=observation)))
        run.taken += 1

    async def _wake(self, wake: Wake) -> None:
        now = self._stored_at
        if wake.due == self._record.alarm:
            now = max(now, wake.due)  # Clocks that disagree must not set the same alarm again and again.
        for run in self._open_runs():
            if run.live and run.offset is not None:
                await self._play(run, Tick(time=now - run.offset))
        if self._record.alarm is not None and self._record.alarm <= now:
            self._record.alarm = None

    async def _gone(self, gone: Gone) -> None:
        run = self._record.runs.get(gone.epoch)
        if run is None or run.publisher != gone.publisher:
            return
        if not run.state.ended:
            # A camera whose publisher was restarted goes on in a newer run, and is not blind.
            replaced = run is not list(self._record.runs.values())[-1]
            happened = End(time=0) if replaced else Lost(time=0, cause="its publisher has stopped")
            await self._play(run, self._dated(run, happened))
        run.publisher = None

    async def _run(self, key: str, epoch: str, *, live: bool) -> Run:
        """The run of this key, started if need be, and now the one last heard from."""
        runs, forgotten = self._record.runs, self._record.forgotten
        if key not in runs:
            # Inherited, so that the Watcher reports the end of a blind stretch that the last run began.
            blind = list(runs.values())[-1].state.blind if runs else {}
            taken = forgotten.pop(key, 0)
            runs[key] = Run(
                state=State(stream=self._stream, epoch=epoch, blind=blind, queries=taken),
                live=live,
                taken=taken,
            )
        runs[key] = runs.pop(key)
        if len(runs) > MAX_RUNS:
            oldest, run = next(iter(runs.items()))
            if not run.state.ended:
                await self._play(run, End(time=0, stopped=True))
            del runs[oldest]
            if oldest != PUSHED:
                forgotten[oldest] = run.taken
            if len(forgotten) > MAX_FORGOTTEN:
                del forgotten[next(iter(forgotten))]
        return runs[key]

    def _open_runs(self) -> list[Run]:
        return [run for run in self._record.runs.values() if not run.state.ended]

    def _stream_time(self, run: Run) -> float:
        return 0.0 if run.offset is None else round(self._stored_at - run.offset, 6)

    def _dated(self, run: Run, happened: Input) -> Input:
        """On a live stream, an observation sets the clock, and all else happens when the broker stored it."""
        if not run.live:
            return happened
        if isinstance(happened, Observed):
            offset = self._stored_at - happened.time
            run.offset = offset if run.offset is None else min(run.offset, offset)
            return happened
        return happened.model_copy(update={"time": self._stream_time(run)})

    def _catch_up(self, run: Run) -> None:
        """Pause a camera that is behind until the present: its Watcher then thins and counts the frames."""
        state, present = run.state, time.time() - (run.offset or 0.0)
        if present - state.now > STALE and state.paused_until <= state.now:
            run.state = state.model_copy(update={"paused_until": present})

    def _set_alarm(self) -> None:
        wakes = [
            wake + run.offset + _MARGIN
            for run in self._open_runs()
            if run.offset is not None and (wake := self._player.watcher.wake_at(run.state)) is not None
        ]
        if wakes and (self._record.alarm is None or min(wakes) < self._record.alarm):
            due = self._record.alarm = min(wakes)
            wake_up = Wake(stream=self._stream, due=due)
            self.timers.append(Timer(seconds=max(0.0, due - time.time()), then=wake_up))

    async def _play(self, run: Run, happened: Input) -> None:
        """All or nothing: if the model is away, the run only goes blind."""
        steps: list[Step] = []

        async def sink(batch: Batch) -> None:
            if isinstance(batch.happened, Replied):
                self._judge(run, executor.state, batch, batch.happened.assessment)
            if batch.effects or not isinstance(batch.happened, Tick):
                steps.append(Step(epoch=batch.epoch, happened=batch.happened, effects=batch.effects))
            cited = (o.frame for e in batch.effects if isinstance(e, Alert) for o in e.evidence)
            self._evidence |= {key: batch.pictures[key] for key in cited if key and key in batch.pictures}

        player = self._player
        executor = Executor(player.watcher, player.assessor, run.state, sink, fetch=player.fetch)
        await SimulatedPacing(executor).play(happened)
        run.state = executor.state
        if run.state.ended:
            run.state = run.state.model_copy(
                update={"seen": ()}
            )  # What was seen is kept no longer than needed.
        self._steps += steps

    def _judge(self, run: Run, after: State, batch: Batch, assessment: Assessment) -> None:
        """Rest the lane after a failure: a backlog would race through a pause in stream time."""
        record, now = self._record, time.time()
        if assessment.cause is None:
            record.failing_since, self.pause = None, 0.0
            return
        windows = (effect.query.window for effect in batch.effects if isinstance(effect, Assessed))
        if run.live and next(windows)[-1].frame:
            return  # A camera's stream time is the wall's, and its frames are not worth waiting for.
        self.pause = after.paused_until - after.now
        # A model that answered, if only with nonsense, would answer this window no better later.
        if assessment.usage.input_tokens:
            return
        record.failing_since = record.failing_since or now
        if (failing_for := now - record.failing_since) < self._player.hold:
            run.state = run.state.model_copy(update={"blind": after.blind, "blind_since": after.blind_since})
            told = tuple(effect for effect in batch.effects if isinstance(effect, Assessed | Blind))
            self._steps.append(Step(epoch=batch.epoch, happened=batch.happened, effects=told))
            self.pause = min(1.0 + failing_for / 2, MAX_HOLD_PAUSE)
            raise _NoAnswerError
