"""All that a Watcher knows about one stream. It is serialisable, and holds frames by reference."""

from typing import Literal

from pydantic import BaseModel

from monitor.core.policies.alerting import AlertingState
from monitor.core.types import Observation, Query

Blindness = Literal["source", "model", "queue"]


class State(BaseModel):
    """A step never changes the state that it is given: it replaces the fields of a copy."""

    version: Literal[1] = 1
    stream: str
    epoch: str = ""  # Tells this run of the stream from others.
    # Seconds without an observation after which the stream is blind, for a source that can die unheard.
    patience: float | None = None

    now: float = 0.0
    heard_at: float = 0.0  # When the last observation arrived.
    ended: bool = False

    seen: tuple[Observation, ...] = ()  # Assessed or passed over, and kept for the context policy.
    unseen: tuple[Observation, ...] = ()
    again: tuple[int, ...] = ()  # Indexes of those that are being offered for the second time.
    busy_until: int = -1  # The index of the newest observation that had to wait for the model.

    queries: int = 0
    last_query: float | None = None
    in_flight: Query | None = None
    failures: int = 0  # Unassessed windows in a row.
    paused_until: float = 0.0

    blind: dict[Blindness, str] = {}
    blind_since: float = 0.0
    alerting: AlertingState = AlertingState()

    def frames(self) -> set[str]:
        """The keys of the frames that are still needed."""
        held = (*self.seen, *self.unseen, *(self.in_flight.window if self.in_flight else ()))
        return {o.frame for o in held if o.frame is not None}
