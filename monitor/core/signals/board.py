"""What a stream knows of its signals. It is a part of the State, and so of the checkpoint."""

from dataclasses import dataclass, field
from typing import NamedTuple

from monitor.core.signals.kinds import Kind
from monitor.core.types import Observation


class Signal(NamedTuple):
    """A tuple, since a checkpoint holds thousands."""

    state: str
    since: float
    kind: Kind | None
    varies: bool  # It has had another state. One that has not may report only when something happens.
    # Of the observation that set it.
    number: int
    digest: str | None
    clock: str | None
    device_class: str | None
    name: str | None


class Spell(NamedTuple):
    """Something that has held since then, and is to be looked at again when it is due."""

    since: float
    due: float | None


class Day(NamedTuple):
    """Ties stream time to the time of day."""

    origin: float  # The Unix time at which the stream began.
    shift: float | None  # Seconds by which local time is ahead of that. None: as in the home's time zone.


class Quiet(NamedTuple):
    """How the signals stand with the model."""

    change: Observation  # The newest.
    since: float  # When something last happened. A number that drifts doesn't count.
    asked: int  # Times since then.
    unasked_since: float | None


@dataclass
class Board:
    """A step replaces the fields of a copy, as with the State."""

    signals: dict[str, Signal] = field(default_factory=dict)  # By entity.
    uses: dict[str, tuple[int, ...]] = field(default_factory=dict)  # An appliance's, in seconds.
    # These three are by the rule of the hazard that may come of it.
    spells: dict[str, Spell] = field(default_factory=dict)
    counts: dict[str, tuple[float, ...]] = field(default_factory=dict)  # When it was met.
    raised: dict[str, float] = field(default_factory=dict)  # When a hazard that is going on began.
    due: float | None = None  # The first of the spells'.
    waits_until: float = 0.0  # No spell is due before this.
    newest: tuple[int, float] = (0, 0.0)  # The index and the time of the stream's last observation.
    day: Day | None = None
    quiet: Quiet | None = None
    watchlist: str = ""  # The digest of the settings that the spells were worked out for.
