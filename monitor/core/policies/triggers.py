"""Trigger policies: when to cut the stream and ask."""

from collections.abc import Sequence
from typing import Literal, Protocol, runtime_checkable

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from monitor.core.types import Observation, Settings


@runtime_checkable
class Trigger(Protocol):
    def due_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        """The stream time at which to ask, or None to wait for more observations.

        `unseen` is never empty. Before the first query, `last_query` is minus infinity.
        """
        ...


class HeartbeatTrigger(Settings, frozen=True):
    """The base of triggers that may stay shut: the heartbeat bounds for how long."""

    heartbeat: PositiveFloat = 60.0  # Seconds of stream time.

    def due_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        if not unseen:
            return None  # Nothing to show. A dead source is reported as blind, elsewhere.
        beat = unseen[0].time + self.heartbeat
        opens = self.opens_at(unseen, last_query)
        return beat if opens is None else min(beat, opens)

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        """When this trigger would ask if it had no heartbeat."""
        raise NotImplementedError


class OwnTrigger(HeartbeatTrigger, frozen=True, arbitrary_types_allowed=True):
    """A user's trigger, with the heartbeat that ours have."""

    own: Trigger

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        return self.own.due_at(unseen, last_query)


class CombinedTrigger(HeartbeatTrigger, frozen=True, arbitrary_types_allowed=True):
    """Ask when any of several triggers would, or once all of them would."""

    kind: Literal["any", "all"] = "any"
    of: tuple[Trigger, ...]

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        return self.join([part.due_at(unseen, last_query) for part in self.of])

    def join(self, due: Sequence[float | None]) -> float | None:
        """When this one opens, given when each of its parts is due."""
        times = [time for time in due if time is not None]
        if self.kind == "any":
            return min(times, default=None)
        return max(times) if len(times) == len(self.of) else None


class EveryTrigger(HeartbeatTrigger, frozen=True):
    """Ask on each observation. Log events that queued up still get a query each."""

    kind: Literal["every"] = "every"

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        return unseen[0].time


class CountTrigger(HeartbeatTrigger, frozen=True):
    """Ask on every Nth observation."""

    kind: Literal["every_n"] = "every_n"
    n: PositiveInt = 5

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        # Indexes, not len(unseen), so that thinned frames still count.
        return next((o.time for o in unseen if o.index - unseen[0].index + 1 >= self.n), None)


class IntervalTrigger(HeartbeatTrigger, frozen=True):
    """Ask at most once in so many seconds."""

    kind: Literal["interval"] = "interval"
    seconds: PositiveFloat = 5.0

    def due_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        # An interval is its own heartbeat: the default one must not cut a long interval short.
        return self.opens_at(unseen, last_query) if unseen else None

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        return max(unseen[0].time, last_query + self.seconds)


class MeasureTrigger(HeartbeatTrigger, frozen=True):
    """Ask when a cheap measure of a frame reaches a threshold: motion, a changed scene, or risk."""

    kind: Literal["motion", "scene", "risk"] = "motion"
    threshold: float = Field(default=0.02, gt=0, le=1)
    min_gap: NonNegativeFloat = 0.0  # Seconds between queries.

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        for o in unseen:
            value = {"motion": o.motion, "scene": o.novelty, "risk": o.risk}[self.kind]
            # Unmeasured counts as reached: a broken gate may cost calls, but must not hide a hazard.
            if value is None or value >= self.threshold:
                return max(o.time, last_query + self.min_gap)
        return None


class PauseTrigger(HeartbeatTrigger, frozen=True):
    """Ask when activity pauses: no log event, or no motion, for so many seconds."""

    kind: Literal["pause"] = "pause"
    seconds: PositiveFloat = 2.0
    threshold: float = Field(default=0.02, gt=0, le=1)  # The motion that counts as activity.

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        active = [o.time for o in unseen if o.motion is None or o.motion >= self.threshold]
        return active[-1] + self.seconds if active else None
