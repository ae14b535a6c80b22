"""The default trigger: every log event, and the frames that are worth a model's time."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field, NonNegativeFloat

from monitor.core.policies.triggers import HeartbeatTrigger
from monitor.core.types import Observation


class GateTrigger(HeartbeatTrigger, frozen=True):
    """Ask soon on a sign of an accident, now and then while things move, and seldom when they don't."""

    kind: Literal["gate"] = "gate"
    motion: float = Field(default=0.005, gt=0, le=1)
    risk: float = Field(default=0.5, gt=0, le=1)
    motion_gap: NonNegativeFloat = 10.0
    risk_gap: NonNegativeFloat = 1.0

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        due = []
        for o in unseen:
            if o.motion is None:
                due.append(o.time)
            elif o.risk is not None and o.risk >= self.risk:
                due.append(max(o.time, last_query + self.risk_gap))
            elif o.motion >= self.motion:
                due.append(max(o.time, last_query + self.motion_gap))
        return min(due, default=None)
