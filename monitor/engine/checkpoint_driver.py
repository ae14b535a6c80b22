"""Plays inputs into checkpoints that are kept elsewhere, as a broker's are: each wholly or not at all."""

import time
from dataclasses import dataclass, field, replace

from monitor.assess.base import Assessor
from monitor.core.effects import Assessed
from monitor.core.inputs import Behind, Input, Observed, Replied, Stalled, Tick
from monitor.core.readings import Reading
from monitor.core.step import Step
from monitor.core.types import Query
from monitor.core.watcher import Watcher
from monitor.engine.checkpoint import Checkpoint
from monitor.engine.executor import Executor, Fetch
from monitor.engine.intake import Intake
from monitor.engine.pacing import SimulatedPacing, due_before
from monitor.perception.settings import VideoSettings

STALE = 1.0  # Seconds that a live frame may have waited, and still be asked about by itself.


class NoAnswerError(Exception):
    """The model is away, and a file's input is to wait for it. The stream has only gone blind."""


@dataclass
class CheckpointDriver:
    """`wall` is when an input of a live stream happened, and None for a file's.

    A file's queries are answered as it plays. A live stream's stay in flight, and the caller has them asked.
    """

    watcher: Watcher
    assessor: Assessor
    fetch: Fetch
    holds: bool = (
        True  # Raise NoAnswerError in a file's outage. Otherwise the Watcher gives up on the window.
    )
    steps: list[Step] = field(default_factory=list)
    answered: bool | None = None  # Whether the model was there when last asked.
    pause: float = 0.0  # Seconds to rest after a failure: a backlog would race through one in stream time.

    def admit(self, checkpoint: Checkpoint, reading: Reading, wall: float) -> None:
        """Play a live log event that has been through no intake."""
        intake = Intake(checkpoint.state.stream, VideoSettings(), cursor=checkpoint.clock.cursor)
        self._play_live(checkpoint, intake.admit(reading, wall), wall)
        checkpoint.clock.cursor = intake.cursor

    async def play(self, checkpoint: Checkpoint, happened: Input, wall: float | None) -> None:
        if wall is None:
            await self._play_file(checkpoint, happened)
        else:
            self._play_live(checkpoint, happened, wall)

    async def ask(self, checkpoint: Checkpoint, query: Query) -> Replied:
        """Changes nothing, so the stream may go on meanwhile."""
        executor = Executor(
            self.watcher, self.assessor, checkpoint.state, self.steps.append, fetch=self.fetch
        )
        return Replied(number=query.number, assessment=await executor.assess(query))

    def feed(self, checkpoint: Checkpoint, happened: Input) -> None:
        """Take one step, after the ticks that are due before it."""
        executor = Executor(self.watcher, self.assessor, checkpoint.state, self.steps.append)
        while (wake := due_before(executor, happened.time)) is not None:
            executor.feed(Tick(time=wake))
        executor.feed(happened)
        checkpoint.state = executor.state

    def wake_at(self, checkpoint: Checkpoint) -> float | None:
        """The wall time at which a live stream needs a tick."""
        wake, offset = self.watcher.wake_at(checkpoint.state), checkpoint.clock.offset
        return None if wake is None or offset is None else wake + offset

    def _play_live(self, checkpoint: Checkpoint, happened: Input, wall: float) -> None:
        clock = checkpoint.clock
        if not isinstance(happened, Observed):
            return self.feed(checkpoint, happened.model_copy(update={"time": clock.now(wall)}))
        clock.hear(happened.time, wall)
        # If the worker is behind, the Watcher thins the frames and counts them.
        if happened.observation.frame and (present := clock.now(time.time())) - happened.time > STALE:
            self.feed(checkpoint, Tick(time=happened.time))
            checkpoint.state = self.watcher.step(checkpoint.state, Behind(until=present)).state
        return self.feed(checkpoint, happened)

    async def _play_file(self, checkpoint: Checkpoint, happened: Input) -> None:
        steps: list[Step] = []

        def sink(step: Step) -> None:
            steps.append(step)
            for effect in step.effects:
                if isinstance(effect, Assessed):
                    self._judge(checkpoint, step, effect)

        executor = Executor(self.watcher, self.assessor, checkpoint.state, sink, fetch=self.fetch)
        await SimulatedPacing(executor).play(happened)
        checkpoint.state = executor.state
        self.steps += steps

    def _judge(self, checkpoint: Checkpoint, step: Step, assessed: Assessed) -> None:
        cause = assessed.assessment.cause
        if cause is None:
            self.answered, self.pause = True, 0.0
        else:
            self.pause = max(0.0, step.state.paused_until - step.state.now)
            self.answered = not assessed.assessment.outage
            if self.holds and not self.answered:
                stalled = self.watcher.step(checkpoint.state, Stalled(cause=cause))
                checkpoint.state = stalled.state
                self.steps.append(replace(stalled, effects=(assessed, *stalled.effects)))
                raise NoAnswerError
