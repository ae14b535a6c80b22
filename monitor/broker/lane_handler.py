"""Plays a lane's messages into its state: passes over what has come twice, and sets the lane's timers."""

import time
from collections.abc import Mapping

from monitor.broker.lane_state import Epoch, LaneState
from monitor.broker.messages import Control, Delayed, Gone, LaneMessage, Outcome, Pushed, Reported, Sent, Wake
from monitor.core.effects import Alert, Unread
from monitor.core.errors import Problem
from monitor.core.inputs import End, Lost, Observed, Teach, Tick, Unreadable
from monitor.core.readings import is_bare
from monitor.core.state import State
from monitor.core.step import Step
from monitor.engine.checkpoint_driver import CheckpointDriver, NoAnswerError
from monitor.engine.feeds import LEAPT

PUSHED = "pushed"  # The epoch that takes events with none of their own.
MAX_EPOCHS = 4
MAX_FORGOTTEN = 256
MAX_HOLD_PAUSE = 10.0
_FIRST_CHECK = 1.0  # Seconds until a new publisher is first looked for.
_MARGIN = 0.001  # Seconds. A Wake must not fall short of its time by a rounding error.


class LaneHandler:
    """After `take`, the lane's state has changed, and the fields say what else is to be done.

    For `queue.hold` seconds, a file's message waits in its lane for a model that gives no answer.
    """

    def __init__(self, driver: CheckpointDriver, lane: LaneState, name: str) -> None:
        self._driver, self._lane = driver, lane
        self._stream, self._stored_at = lane.stream or name, 0.0  # Of the message that is being played.
        self._failing_for = time.time() - lane.failing_since if lane.failing_since else 0.0
        driver.holds = self._failing_for < driver.watcher.queue.hold
        self.problems: list[Problem] = []
        self.timers: list[Delayed] = []
        self.pause = 0.0  # Seconds for which the lane is to rest.

    async def take(self, message: LaneMessage, stored_at: float, *, played: bool = False) -> bool:
        """Returns False if the message is to be played again. One that was `played` early is only counted."""
        self._stream, self._stored_at, done = message.stream, stored_at, True
        try:
            match message:
                case Sent():
                    await self._sent(message, played=played)
                case _ if played:
                    pass
                case Pushed():
                    self._pushed(message)
                case Control(happened=Teach()):
                    for epoch in self._lane.epochs.values():  # Ended ones too: the next one inherits them.
                        self._driver.feed(epoch, message.happened)
                case Control():
                    for epoch in self._open():
                        await self._driver.play(epoch, message.happened, self._wall(epoch))
                case Wake():
                    await self._wake(message)
                case Gone():
                    await self._gone(message)
        except NoAnswerError:
            done, self.pause = False, min(1.0 + self._failing_for / 2, MAX_HOLD_PAUSE)
        else:
            self.pause = self._driver.pause
        if self._driver.answered is not None:
            self._lane.failing_since = (
                None if self._driver.answered else self._lane.failing_since or time.time()
            )
        return done

    async def take_early(self, message: LaneMessage, stored_at: float) -> None:
        """Play a signal or a timer, though log events before it still wait in the lane."""
        if not isinstance(message, Sent):
            await self.take(message, stored_at)
        elif (epoch := self._lane.epochs.get(message.epoch)) is not None and message.number >= epoch.taken:
            await self._driver.play(epoch, message.happened, stored_at)

    def has_room(self, message: LaneMessage) -> bool:
        """Past `queue.events`, a live log's events wait in the lane, where none is lost."""
        if not isinstance(message, Sent | Pushed) or needs_no_model(message):
            return True
        epoch = self._lane.epochs.get(message.epoch if isinstance(message, Sent) else PUSHED)
        return not (epoch and epoch.live) or len(epoch.state.waiting) < self._driver.watcher.queue.events

    def note_unread(self, cause: str) -> None:
        """Count a message that could not be played against the stream."""
        now = max((epoch.state.now for epoch in self._lane.epochs.values()), default=0.0)
        self._driver.steps.append(
            Step.of(Unread(stream=self._stream, time=now, cause=cause), epoch=self._lane.epoch)
        )

    @property
    def alerted(self) -> bool:
        return any(isinstance(effect, Alert) for step in self._driver.steps for effect in step.effects)

    @property
    def cited(self) -> set[str]:
        """The keys of the frames that the alerts so far have as evidence."""
        effects = (effect for step in self._driver.steps for effect in step.effects)
        return {
            o.frame for effect in effects if isinstance(effect, Alert) for o in effect.evidence if o.frame
        }

    def finish(self, evidence: Mapping[str, bytes]) -> tuple[Outcome | None, list[Delayed]]:
        """All that has come of the messages since the last call, and the timers that are to be set."""
        self._set_alarm()
        steps = [step for step in self._driver.steps if step.effects or not isinstance(step.happened, Tick)]
        outcome = Outcome(
            stream=self._stream,
            steps=tuple(Reported(epoch=s.state.epoch, happened=s.happened, effects=s.effects) for s in steps),
            problems=tuple(self.problems),
            evidence=dict(evidence),
            frames=self._lane.frames,
        )
        timers, self.timers, self.problems = self.timers, [], []
        self._driver.steps.clear()
        return outcome if steps or outcome.problems else None, timers

    async def _sent(self, sent: Sent, *, played: bool) -> None:
        if sent.number < self._lane.forgotten.get(sent.epoch, 0):
            return
        known = self._lane.epochs.get(sent.epoch)
        if known and known.state.ended and sent.number < known.taken:
            return
        epoch = self._epoch(sent.epoch, sent.epoch, live=sent.live)
        if epoch.publisher != sent.publisher:
            epoch.publisher = sent.publisher
            gone = Gone(stream=self._stream, epoch=sent.epoch, publisher=sent.publisher)
            self.timers.append(Delayed(seconds=_FIRST_CHECK, then=gone))
        if sent.number < epoch.taken:
            return
        if lost := sent.number - epoch.taken:
            cause = f"{lost} of its messages never reached a worker"
            await self._driver.play(epoch, Unreadable(cause=cause), self._wall(epoch))
            epoch.taken = sent.number
        if not played:
            await self._driver.play(epoch, sent.happened, self._wall(epoch))
        epoch.taken += 1

    def _pushed(self, pushed: Pushed) -> None:
        epoch = self._epoch(PUSHED, f"{self._stored_at:.6f}", live=True)
        self._driver.admit(epoch, pushed.reading(), self._stored_at)
        if epoch.clock.cursor.leapt:
            self.problems.append(Problem(self._stream, LEAPT))

    async def _wake(self, wake: Wake) -> None:
        now = self._stored_at
        if wake.due == self._lane.alarm:
            now = max(now, wake.due)  # Clocks that disagree must not set the same alarm again and again.
        for epoch in self._open():
            if epoch.live:
                await self._driver.play(epoch, Tick(), now)
        if self._lane.alarm is not None and self._lane.alarm <= now:
            self._lane.alarm = None

    async def _gone(self, gone: Gone) -> None:
        epoch = self._lane.epochs.get(gone.epoch)
        if epoch is None or epoch.publisher != gone.publisher:
            return
        if not epoch.state.ended:
            # A camera that another publisher has taken on goes on in a newer epoch, and is not blind.
            replaced = epoch is not list(self._lane.epochs.values())[-1]
            happened = End() if replaced else Lost(cause="its publisher has stopped")
            await self._driver.play(epoch, happened, self._wall(epoch))
        epoch.publisher = None

    def _epoch(self, key: str, name: str, *, live: bool) -> Epoch:
        """The epoch of this key, started if need be, and now the one last heard from."""
        epochs, forgotten = self._lane.epochs, self._lane.forgotten
        if key not in epochs:
            last = list(epochs.values())[-1].state if epochs else None
            taken = forgotten.pop(key, 0)
            state = State(
                stream=self._stream, epoch=name, queries=taken, lessons=last.lessons if last else ()
            )
            epochs[key] = Epoch(state=state, live=live, taken=taken)
            if last is not None and not last.ended and "source" in last.blind:
                # So that the Watcher reports the end of the blind stretch that the last epoch began.
                self._driver.feed(epochs[key], Lost(cause=last.blind["source"]))
        epochs[key] = epochs.pop(key)
        epochs[key].state.waits_out_outages = epochs[key].live
        if len(epochs) > MAX_EPOCHS:
            oldest, epoch = next(iter(epochs.items()))
            if not epoch.state.ended:
                self._driver.feed(epoch, End(stopped=True))
            del epochs[oldest]
            if oldest != PUSHED:
                forgotten[oldest] = epoch.taken
            if len(forgotten) > MAX_FORGOTTEN:
                del forgotten[next(iter(forgotten))]
        return epochs[key]

    def _open(self) -> list[Epoch]:
        return [epoch for epoch in self._lane.epochs.values() if not epoch.state.ended]

    def _wall(self, epoch: Epoch) -> float | None:
        """On a live stream, a message happens when the broker stored it."""
        return self._stored_at if epoch.live else None

    def _set_alarm(self) -> None:
        wakes = [
            wake + _MARGIN for epoch in self._open() if (wake := self._driver.wake_at(epoch)) is not None
        ]
        if wakes and (self._lane.alarm is None or min(wakes) < self._lane.alarm):
            due = self._lane.alarm = min(wakes)
            wake_up = Wake(stream=self._stream, due=due)
            self.timers.append(Delayed(seconds=max(0.0, due - time.time()), then=wake_up))


def needs_no_model(message: LaneMessage) -> bool:
    """Whether it is a live stream's signal or timer."""
    if isinstance(message, Sent):
        return message.live and isinstance(message.happened, Observed) and message.happened.observation.bare
    if isinstance(message, Pushed):
        return is_bare(message.text, message.entity, message.state)
    return isinstance(message, Wake)
