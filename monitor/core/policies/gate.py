"""The default trigger. It asks about every log event, and decides how to spend a camera's calls.

Most hazards look like ordinary movement, so the gate does not guess which movement matters. It saves calls
while nothing moves, and spends them while anything does.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, Self

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat

from monitor.core.policies.triggers import CombinedTrigger, HeartbeatTrigger, Trigger
from monitor.core.types import Observation

RESERVE = 600.0  # Seconds' worth of the pace that can be saved up.
# How much of the reserve each kind of reason may spend, so that some is always left for a more urgent one.
_ORDINARY, _SUDDEN, _URGENT = 0.85, 0.9, 1.0
_SLOWEST = 1.35  # Times the pace's gap: the longest wait while the part that is kept back fills again.
_LEAST_FITTED = 240  # Calls an hour. Under a tighter cap, it is better to say so and go blind.
_STANDS_OUT = 4.0  # Times the usual motion. A ticking clock in the picture never does.
_USUAL_FRAMES = 16
_UPHEAVAL = 0.4  # Share of the picture: a flash, a light that goes out, a camera knocked over.
_MOTION_GAP = 1.5
_FIRST_HEARTBEAT = 60.0
_SECOND_LOOK = 1.5  # Seconds. Like the heartbeat, it doubles with each look at an unchanged picture.
_MOST_DOUBLINGS = 20


class GateState(BaseModel, frozen=True):
    """What the gate knows of one camera. The Watcher keeps it."""

    paid_until: float = 0.0  # The time by which the pace will have paid for every call so far.
    motions: tuple[float, ...] = ()  # Of the last few frames.
    moving: bool = False  # Whether something moved in the newest frame,
    risk: float = 0.0  # and that frame's risk.
    # Since the last query:
    changed: bool = False
    sudden: bool = False  # An upheaval, or the moments just after a drop.
    urgent: bool = False  # A drop that is under way, or a zone that is approached.
    drift: float = 0.0

    still_looks: int = 0  # Queries in a row about a picture that had not changed.
    second_look: float | None = None  # Seconds after the last query, if the model's reply earned one.

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class GateTrigger(HeartbeatTrigger, frozen=True):
    """Ask often while anything moves and the reserve lasts, and ever more seldom while nothing does.

    A frame that has opened the gate keeps it open until it is asked about, so the pace only delays.
    """

    kind: Literal["gate"] = "gate"
    calls_per_hour: PositiveFloat = 900.0  # The pace.
    heartbeat: PositiveFloat = 600.0  # The longest wait in a still scene.
    risk: float = Field(default=0.5, gt=0, le=1)  # A drop by a fifth of a body's height.
    risk_gap: NonNegativeFloat = 1.0  # Seconds between queries while something falls.
    motion: float = Field(default=0.005, gt=0, le=1)  # Share of the picture: someone is about.
    small_motion: float = Field(default=0.0005, gt=0, le=1)  # Counts only if it stands out, unlike a clock.
    novelty: float = Field(default=0.005, gt=0, le=1)  # Share that has changed slowly since the last query.
    motion_gap: NonNegativeFloat = _MOTION_GAP  # Seconds between queries while things move or change.

    @property
    def gap(self) -> float:
        """Seconds in which the pace pays for one call."""
        return 3600 / self.calls_per_hour

    def within(self, cap: float) -> Self:
        """With a pace that keeps one camera under a cap of queries an hour, unless the user set the pace."""
        if "calls_per_hour" in self.model_fields_set:
            return self
        fitting = max(math.floor(cap * 3600 / (3600 + RESERVE)), _LEAST_FITTED)
        return self.model_copy(update={"calls_per_hour": float(min(fitting, self.calls_per_hour))})

    def after_frame(self, gate: GateState, frame: Observation) -> GateState:
        motion = frame.motion
        if motion is None:  # A broken measure may cost calls, but must not hide a hazard.
            return gate.replace(changed=True)
        usual = sorted(gate.motions)[3 * len(gate.motions) // 4] if gate.motions else 0.0
        moving = motion >= min(self.motion, max(self.small_motion, _STANDS_OUT * usual))
        risk = frame.risk or 0.0
        upheaval = motion >= max(_UPHEAVAL, 2 * usual)
        # With the default gap this is asked about at once anyway. A user's longer one must not delay it.
        was_calm = len(gate.motions) >= 3 and max(gate.motions[-3:]) < min(self.motion, motion / _STANDS_OUT)
        after_calm = moving and was_calm and self.motion_gap > _MOTION_GAP
        drift = gate.drift + frame.drift
        return gate.replace(
            motions=(*gate.motions[1 - _USUAL_FRAMES :], round(motion, 5)),
            moving=moving,
            risk=risk,
            # The first still frame counts too: it shows what the movement left behind.
            changed=gate.changed or moving or gate.moving or drift >= self.novelty,
            sudden=gate.sudden or after_calm or upheaval or risk >= self.risk,
            urgent=gate.urgent or frame.eventful or risk >= max(self.risk, gate.risk),
            drift=drift,
        )

    def after_query(self, gate: GateState, now: float) -> GateState:
        # A query that waits for no trigger, such as a person's "Look now", leaves no debt past the reserve.
        paid_until = min(max(gate.paid_until, now) + self.gap, now + max(RESERVE, self.gap))
        return GateState(
            paid_until=paid_until,
            motions=gate.motions,
            moving=gate.moving,
            risk=gate.risk,
            still_looks=0 if gate.changed or gate.urgent else min(gate.still_looks + 1, _MOST_DOUBLINGS),
        )

    def after_reply(
        self, gate: GateState, *, unsettled: bool, deciding: bool, look_again: float | None
    ) -> GateState:
        """Plan a second look.

        `unsettled`: a hazard is open, or in doubt. `deciding`: the next look may end it or confirm it.
        `look_again`: the seconds after which the model asked to see the scene.
        """
        waits = [] if look_again is None else [max(look_again, _SECOND_LOOK)]
        if unsettled:
            waits.append(_SECOND_LOOK * 2 ** (0 if deciding else gate.still_looks))
        return gate.replace(second_look=min(waits, default=None))

    def due_at(
        self, unseen: Sequence[Observation], last_query: float, gate: GateState | None = None
    ) -> float | None:
        if not unseen:
            return None
        if (event := next((o for o in unseen if o.frame is None), None)) is not None:
            return event.time
        gate = gate or GateState(changed=True)
        reasons = self._reasons(gate)
        due = (max(last_query + wait, self._affordable(gate, last_query, share)) for wait, share in reasons)
        return max(unseen[0].time, min(due))

    def _reasons(self, gate: GateState) -> Iterator[tuple[float, float]]:
        """For each reason to ask: its wait after the last query, and how much of the reserve it may spend."""
        yield min(self.heartbeat, _FIRST_HEARTBEAT * 2**gate.still_looks), _ORDINARY
        if gate.changed:
            yield self.motion_gap, _ORDINARY
        if gate.second_look is not None:
            yield gate.second_look, _SUDDEN
        if gate.sudden:
            yield min(self.risk_gap, self.motion_gap), _SUDDEN
        if gate.urgent:
            yield min(self.risk_gap, self.motion_gap), _URGENT

    def _affordable(self, gate: GateState, last_query: float, share: float) -> float:
        """When a call can be paid for out of that share of the reserve."""
        if last_query == -math.inf:
            return last_query
        saved = max(RESERVE - self.gap, 0.0)
        slowest = max(last_query + _SLOWEST * self.gap, gate.paid_until - saved)
        return min(gate.paid_until - share * saved, slowest)


def gate_in(trigger: Trigger) -> GateTrigger | None:
    """The trigger if it is a gate, or else the first gate among its parts."""
    if isinstance(trigger, CombinedTrigger):
        return next(filter(None, map(gate_in, trigger.of)), None)
    return trigger if isinstance(trigger, GateTrigger) else None


def due_at(
    trigger: Trigger, unseen: Sequence[Observation], last_query: float, gate: GateState
) -> float | None:
    """When any trigger is due. Only a gate has a state, which a combined trigger must hand on to it."""
    if isinstance(trigger, GateTrigger):
        return trigger.due_at(unseen, last_query, gate)
    if isinstance(trigger, CombinedTrigger):
        opens = trigger.join([due_at(part, unseen, last_query, gate) for part in trigger.of])
        return min(unseen[0].time + trigger.heartbeat, math.inf if opens is None else opens)
    return trigger.due_at(unseen, last_query)
