"""Plays inputs into checkpoints that are kept elsewhere, as a broker's are: each wholly or not at all."""

import time
from dataclasses import dataclass, field, replace

from monitor.assess.base import Assessor
from monitor.core.effects import Assessed
from monitor.core.inputs import Behind, Input, Observed, Stalled, Tick
from monitor.core.readings import Reading
from monitor.core.step import Step
from monitor.core.watcher import Watcher
from monitor.engine.checkpoint import Checkpoint
from monitor.engine.executor import Executor, Fetch
from monitor.engine.intake import Intake
from monitor.engine.pacing import SimulatedPacing
from monitor.perception.settings import VideoSettings

STALE = 1.0  # Seconds that a live frame may have waited, and still be asked about by itself.


class NoAnswerError(Exception):
    """The model is away, and the input is to wait for it. The stream has only gone blind."""


@dataclass
class CheckpointDriver:
    """Use one for each message. `wall` is when an input of a live stream happened, and None for a file's."""

    watcher: Watcher
    assessor: Assessor
    fetch: Fetch
    holds: bool = True  # Raise NoAnswerError in an outage. Otherwise the Watcher gives up on the window.
    steps: list[Step] = field(default_factory=list)
    answered: bool | None = None  # Whether the model was there when last asked.
    pause: float = 0.0  # Seconds to rest after a failure: a backlog would race through one in stream time.

    async def admit(self, checkpoint: Checkpoint, reading: Reading, wall: float) -> None:
        """Play a log event that has been through no intake."""
        intake = Intake(checkpoint.state.stream, VideoSettings(), cursor=checkpoint.clock.cursor)
        await self.play(checkpoint, intake.admit(reading, wall), wall)
        checkpoint.clock.cursor = intake.cursor

    async def play(self, checkpoint: Checkpoint, happened: Input, wall: float | None) -> None:
        clock = checkpoint.clock
        if wall is not None and isinstance(happened, Observed):
            clock.hear(happened.time, wall)
            if happened.observation.frame is not None:
                # A query that is due makes this frame staler. If it is behind, the Watcher thins and counts.
                await self._play(checkpoint, Tick(time=happened.time), live=True)
                if (present := clock.now(time.time())) - checkpoint.state.now > STALE:
                    checkpoint.state = self.watcher.step(
                        checkpoint.state, Behind(time=0, until=present)
                    ).state
        elif wall is not None:
            happened = happened.model_copy(update={"time": clock.now(wall)})
        await self._play(checkpoint, happened, live=wall is not None)

    def wake_at(self, checkpoint: Checkpoint) -> float | None:
        """The wall time at which a live stream needs a tick."""
        wake, offset = self.watcher.wake_at(checkpoint.state), checkpoint.clock.offset
        return None if wake is None or offset is None else wake + offset

    async def _play(self, checkpoint: Checkpoint, happened: Input, *, live: bool) -> None:
        steps: list[Step] = []

        def sink(step: Step) -> None:
            steps.append(step)
            for effect in step.effects:
                if isinstance(effect, Assessed):
                    self._judge(checkpoint, step, effect, live=live)

        executor = Executor(self.watcher, self.assessor, checkpoint.state, sink, fetch=self.fetch)
        await SimulatedPacing(executor).play(happened)
        checkpoint.state = executor.state
        self.steps += steps

    def _judge(self, checkpoint: Checkpoint, step: Step, assessed: Assessed, *, live: bool) -> None:
        cause = assessed.assessment.cause
        if cause is None:
            self.answered, self.pause = True, 0.0
        elif not (live and assessed.query.window[-1].frame):  # A camera's frames are not worth waiting for.
            self.pause = max(0.0, step.state.paused_until - step.state.now)
            self.answered = not assessed.assessment.outage
            if self.holds and not self.answered:
                stalled = self.watcher.step(checkpoint.state, Stalled(time=0, cause=cause))
                checkpoint.state = stalled.state
                self.steps.append(replace(stalled, effects=(assessed, *stalled.effects)))
                raise NoAnswerError
