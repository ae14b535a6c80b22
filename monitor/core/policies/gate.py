"""The default trigger: every log event, and the frames that are worth a model's time."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import Field, NonNegativeFloat

from monitor.core.policies.triggers import HeartbeatTrigger
from monitor.core.types import Observation

_STANDS_OUT = 4.0  # Times the motion around it.
_UPHEAVAL = 0.4  # Share of the picture: a flash, a light that goes out, a camera knocked over.
_CALM = 1.5  # Seconds that must have been seen before motion can count as sudden.


class GateTrigger(HeartbeatTrigger, frozen=True):
    """Ask at once on a sign of an accident, a sudden change, a new object or an approach to a zone.

    Otherwise ask now and then while things move, and seldom while nothing does.
    A frame that has opened the gate keeps it open until it is asked about, so a gap delays and never drops.
    """

    kind: Literal["gate"] = "gate"
    risk: float = Field(default=0.5, gt=0, le=1)  # A drop by a fifth of a body's height.
    risk_gap: NonNegativeFloat = 1.0  # Seconds between queries while something falls.
    motion: float = Field(default=0.005, gt=0, le=1)  # Share of the picture: someone is about.
    small_motion: float = Field(default=0.0005, gt=0, le=1)  # Counts only if it stands out, unlike a clock.
    novelty: float = Field(default=0.02, gt=0, le=1)  # Growth, since the last query, that is a slow change.
    motion_gap: NonNegativeFloat = 15.0  # Seconds between queries while things merely move or change.

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        return min(self._reasons(unseen, last_query), default=None)

    def _reasons(self, unseen: Sequence[Observation], last_query: float) -> Iterator[float]:
        """When each reason to ask falls due."""
        motions = sorted(o.motion or 0.0 for o in unseen)
        usual = motions[3 * (len(motions) - 1) // 4]
        notable = min(self.motion, max(self.small_motion, _STANDS_OUT * usual))
        most_motion, least_novelty = 0.0, math.inf
        for o in unseen:
            if o.motion is None:
                yield o.time  # A log event, or an unmeasured frame: a broken gate must not hide a hazard.
                continue
            # In a still scene any jump in motion is news. In a busy one, only an upheaval is.
            jump = max(self.small_motion, _STANDS_OUT * most_motion)
            if most_motion >= self.motion:
                jump = max(_UPHEAVAL, 2 * most_motion)
            sudden = o.motion >= jump and o.time - unseen[0].time >= _CALM
            if sudden or o.eventful or (o.risk or 0.0) >= self.risk:
                yield max(o.time, last_query + self.risk_gap)
            elif o.motion >= notable or (o.novelty or 0.0) - least_novelty >= self.novelty:
                yield max(o.time, last_query + self.motion_gap)
            most_motion = max(most_motion, o.motion)
            least_novelty = min(least_novelty, o.novelty or 0.0)
