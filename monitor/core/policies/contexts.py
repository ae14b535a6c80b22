"""Context policies: which observations go into the window."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol, runtime_checkable

from pydantic import Field, PositiveFloat, PositiveInt

from monitor.core.types import Observation, Settings

_DROP = 0.5  # The risk from which a frame may show a fall.
_CHANGED = (
    0.02  # Of the most eventful frame's interest. With less, a frame adds nothing to the one before it.
)
_ENOUGH = 3  # Frames that show which way things are moving.


@runtime_checkable
class Context(Protocol):
    def select(self, seen: Sequence[Observation], fresh: Sequence[Observation]) -> Sequence[Observation]:
        """Choose the window from what was assessed before and what is new, both oldest first.

        The Watcher sorts the window and always adds the newest of `fresh`. If a fresh log event is left
        out, it asks again with fewer of them, so no event is lost to a small window.
        """
        ...

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        """What a later window may still need. This bounds the stream's memory."""
        ...


def within(tokens: int, observations: Iterable[Observation]) -> list[Observation]:
    """Take observations, in the order given, until the next would pass the budget."""
    taken = []
    for observation in observations:
        tokens -= observation.tokens
        if tokens < 0:
            break
        taken.append(observation)
    return taken


class TailContext(Settings, frozen=True):
    """The base of policies that show the end of the stream, and so need to keep only that."""

    def select(self, seen: Sequence[Observation], fresh: Sequence[Observation]) -> Sequence[Observation]:
        return self.keep([*seen, *fresh])

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        raise NotImplementedError


class LastContext(TailContext, frozen=True):
    """The last N observations."""

    kind: Literal["last_n"] = "last_n"
    n: PositiveInt = 8

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        return seen[-self.n :]


class BudgetContext(TailContext, frozen=True):
    """Everything, newest first, that fits a token budget."""

    kind: Literal["budget"] = "budget"
    tokens: PositiveInt = 4000

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        return within(self.tokens, reversed(seen))[::-1]


class RecentContext(TailContext, frozen=True):
    """The last so many seconds."""

    kind: Literal["last_seconds"] = "last_seconds"
    seconds: PositiveFloat = 600.0
    tokens: PositiveInt = 16000  # A burst must not make a window that no model takes.

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        recent = (o for o in reversed(seen) if seen[-1].time - o.time <= self.seconds)
        return within(self.tokens, recent)[::-1]


def interest(frame: Observation) -> float:
    """How much a frame would be missed. An unmeasured one would be missed most."""
    return 2.0 if frame.motion is None else frame.motion + max(frame.risk or 0.0, frame.eventful / 2)


class KeyFrameContext(Settings, frozen=True):
    """The newest frame, the most eventful new one, and others spread over what has changed."""

    kind: Literal["key_frames"] = "key_frames"
    n: int = Field(default=4, ge=3)
    lead_up: PositiveFloat = 1.0  # Seconds before the most eventful frame.

    def select(self, seen: Sequence[Observation], fresh: Sequence[Observation]) -> Sequence[Observation]:
        peak = max(fresh, key=lambda o: (interest(o), o.index))
        before = [o for o in (*seen, *fresh) if o.index < peak.index]
        lead_up = [o for o in before if o.time <= peak.time - self.lead_up][-1:] or before[:1]
        # A drop can be told from sitting down only beside its lead-up. Otherwise that comes last.
        wanted = {o.index: o for o in (fresh[-1], peak, *(lead_up if (peak.risk or 0) >= _DROP else ()))}
        changed = [o for o in fresh if interest(o) > _CHANGED * interest(peak)]
        while len(wanted) < self.n and (rest := [o for o in changed if o.index not in wanted]):
            covered = [fresh[0].time, *(o.time for o in wanted.values())]
            farthest = max(rest, key=lambda o: min(abs(o.time - time) for time in covered))
            wanted[farthest.index] = farthest
        if len(wanted) < _ENOUGH:
            wanted |= {o.index: o for o in (*lead_up, *before[-1:])}
        return list(wanted.values())[: self.n]

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        return [o for o in seen if seen[-1].time - o.time <= 2 * self.lead_up][-32:]
