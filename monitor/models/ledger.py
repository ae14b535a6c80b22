"""The account of what model calls have used. Several processes may share one."""

import time
from collections.abc import Callable
from typing import Protocol

from pydantic import BaseModel

from monitor.core.types import Usage


class CostHold(BaseModel, frozen=True):
    """The most that a call in flight may cost."""

    cost: float
    expires: float  # After this its caller is taken for dead, and the cost for spent.


class Spending(BaseModel, frozen=True):
    """A ledger's whole content: small, bounded, and fit for JSON. Times are Unix seconds."""

    total: Usage = Usage()
    minutes: dict[int, Usage] = {}
    holds: dict[str, CostHold] = {}

    def last_hour(self, now: float | None = None) -> Usage:
        return sum(self._recent(time.time() if now is None else now).values(), Usage())

    def plus(self, usage: Usage, now: float) -> "Spending":
        minutes, minute = self._recent(now), int(now // 60)
        minutes[minute] = minutes.get(minute, Usage()) + usage
        return Spending(total=self.total + usage, minutes=minutes, holds=self.holds)

    def holding(self, call: str, hold: CostHold) -> "Spending":
        return self.model_copy(update={"holds": self.holds | {call: hold}})

    def settled(self, call: str, usage: Usage, now: float) -> "Spending":
        """Put what a call used in the place of its hold, unless that has expired and been charged."""
        if call not in self.holds:
            return self
        holds = {other: hold for other, hold in self.holds.items() if other != call}
        return self.plus(usage, now).model_copy(update={"holds": holds})

    def _recent(self, now: float) -> dict[int, Usage]:
        # The minute in which the hour began counts whole, so that a cap holds for any 60 minutes.
        return {minute: usage for minute, usage in self.minutes.items() if minute >= now // 60 - 60}


class Ledger(Protocol):
    async def read(self) -> Spending:
        """The content now; `(await ledger.read()).last_hour()` is the last hour's use."""
        ...

    async def update(self, change: Callable[[Spending], Spending]) -> None:
        """Replace the content with `change(content)`, atomically.

        `change` is pure, so a compare-and-set loop may call it again. If it raises, store nothing and
        let the exception through.
        """
        ...


class MemoryLedger:
    """A ledger for one process, which starts from nothing."""

    def __init__(self) -> None:
        self._spending = Spending()

    async def read(self) -> Spending:
        return self._spending

    async def update(self, change: Callable[[Spending], Spending]) -> None:
        self._spending = change(self._spending)
