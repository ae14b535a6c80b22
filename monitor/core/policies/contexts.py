"""Context policies: which observations go into the window."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol, runtime_checkable

from pydantic import Field, PositiveFloat, PositiveInt

from monitor.core.types import Observation, Settings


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
    """The newest frame, the most eventful new one, the lead-up to that, and then the next most eventful."""

    kind: Literal["key_frames"] = "key_frames"
    n: int = Field(default=4, ge=3)
    lead_up: PositiveFloat = 1.0  # Seconds before the most eventful frame.

    def select(self, seen: Sequence[Observation], fresh: Sequence[Observation]) -> Sequence[Observation]:
        ranked = sorted(fresh, key=lambda o: (interest(o), o.index), reverse=True)
        peak = ranked[0]
        before = [o for o in (*seen, *fresh) if o.index < peak.index]
        lead_up = [o for o in before if o.time <= peak.time - self.lead_up][-1:] or before[:1]
        eventful = [o for o in ranked if interest(o) > interest(peak) / 4]
        wanted = {o.index: o for o in (fresh[-1], peak, *lead_up, *eventful, *before[-1:])}
        return list(wanted.values())[: self.n]

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        return [o for o in seen if seen[-1].time - o.time <= 2 * self.lead_up][-32:]
