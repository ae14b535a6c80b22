"""All that a Watcher knows about one stream. It is serialisable, and holds frames by reference."""

from typing import Annotated, Literal

from pydantic import BaseModel

from monitor.core.policies.alerting import AlertingState, OpenHazard
from monitor.core.policies.gate import GateState
from monitor.core.policies.lessons import Lesson
from monitor.core.policies.repeats import Occurrence
from monitor.core.signals.tracked import SignalState
from monitor.core.types import Hazard, Note, Observation, Query, sparse, stored_as


class SilencedHazard(BaseModel, frozen=True):
    """A hazard that a silence held back, to be told if it outlasts the silence."""

    hazard: Hazard
    query: Query
    absences: int = 0  # Assessed windows in a row without it.
    seen_at: float = 0.0

    @property
    def occurrence(self) -> Occurrence:
        return Occurrence.of(self.hazard, self.query)


class ZoneHazard(BaseModel, frozen=True):
    """A zone's hazard that is going on."""

    put_at: float  # When it was last put to the alerting policy,
    confidence: float  # and with what confidence.
    seen_at: float = 0.0


class State(BaseModel):
    """A step never changes the state that it is given: it replaces the fields of a copy."""

    version: Literal[1] = 1
    stream: str
    epoch: str = ""  # Tells this run of the stream from others.
    # Seconds without an observation after which the stream is blind, for a source that can die unheard.
    patience: float | None = None
    # Log events wait out a model's outage. A file's don't, and a broker's wait in their lane.
    waits_out_outages: Annotated[bool, stored_as("waits_out_outages", "outwaits")] = False

    now: float = 0.0
    heard_at: float = 0.0  # When the last observation arrived.
    ended: bool = False

    seen: tuple[Observation, ...] = ()  # Assessed or passed over, and kept for the context policy.
    unseen: tuple[Observation, ...] = ()
    again: tuple[int, ...] = ()  # Indexes of those that are being offered again.
    alone: tuple[int, ...] = ()  # Those of them that get a window each, as one may have spoilt it for all.
    waited: dict[int, float] = {}  # Seconds of outage that each has waited through.
    urgent: bool = False  # Wait for no trigger: the camera is back, or a person asked for a look.
    busy_until: int = -1  # The index of the newest observation that had to wait for the model.

    queries: int = 0
    last_query: float | None = None
    in_flight: Query | None = None
    failures: int = 0  # Unassessed windows in a row.
    paused_until: float = 0.0
    gate: GateState = sparse(GateState())
    notes: tuple[Note, ...] = sparse(())
    watch_for: str = sparse("")

    blind: dict[str, str] = {}  # Each cause, by a key such as "source", "model" or a signal's rule.
    blind_since: float = 0.0
    alerting: AlertingState = AlertingState()
    silenced: tuple[SilencedHazard, ...] = ()
    zones: dict[str, ZoneHazard] = {}  # By rule.
    lessons: tuple[Lesson, ...] = ()
    # From the first signal on. The alias is its key in older checkpoints.
    signals: Annotated[SignalState | None, stored_as("signals", "board")] = None

    @property
    def waiting(self) -> tuple[Observation, ...]:
        """What has arrived and is not yet assessed."""
        return (*self.in_flight.fresh_observations, *self.unseen) if self.in_flight else self.unseen

    @property
    def open_hazards(self) -> list[OpenHazard | SilencedHazard]:
        """Those that were told or silenced, and have not ended."""
        return [*self.silenced, *self.alerting.episodes]

    def frames(self) -> set[str]:
        """The keys of the frames that are still needed."""
        held = [*self.seen, *self.unseen, *(self.in_flight.window if self.in_flight else ())]
        held += (o for silenced in self.silenced for o in silenced.query.window)
        return {o.frame for o in held if o.frame is not None}
