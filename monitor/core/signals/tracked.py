"""What a stream knows of its signals and of the time of day. It is a part of the State and the checkpoint."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Annotated, NamedTuple

from monitor.core.signals.kinds import Kind
from monitor.core.types import Observation, stored_as

ZONE = "zone."  # With a camera's zone's name, its entity.
UNAVAILABLE = "unavailable"
_DRIFT = 5.0  # Seconds. A live observation's date is when it came, which wavers.
_LAST_DATE = 1e11
_QUARTER = 900  # Clocks change only on a quarter of an hour.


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
    room: str | None = None
    in_watts: bool = False


class Timer(NamedTuple):
    """Something that has held since then, and is to be looked at again when it is due."""

    since: float
    due: float | None
    gap_ends: float | None = None  # It does not hold just now, and is over unless it holds again by then.

    @property
    def wakes(self) -> float | None:
        return self.due if self.gap_ends is None else self.gap_ends


class Day(NamedTuple):
    """Ties stream time to the time of day. `home` is the home's time zone, or None for this machine's."""

    origin: float  # The Unix time at which the stream began.
    shift: float | None  # Seconds by which local time is ahead of that. None: as in the home's time zone.

    def local(self, home: tzinfo | None, at: float) -> datetime:
        zone = home if self.shift is None else timezone(timedelta(seconds=self.shift)) if self.shift else UTC
        return datetime.fromtimestamp(round(self.origin + at, 3), zone)

    def span(self, home: tzinfo | None, between: tuple[time, time], at: float) -> tuple[float, float]:
        """The start and the end of the hours that `at` lies in, or else of the next."""
        now = self.local(home, at)

        def moment(days: int, clock: time) -> float:
            then = datetime.combine(now.date() + timedelta(days), clock, now.tzinfo)
            return round(then.timestamp() - self.origin, 6)

        start, end = between
        days = next(days for days in (0, 1, 2) if moment(days, end) > at)
        return moment(days - (end < start), start), moment(days, end)


def day_after(seen: Observation, known: Day | None, home: tzinfo | None) -> Day | None:
    """What this observation makes of the day that was known."""
    if seen.date is None or not 0 <= seen.date < _LAST_DATE:
        return known
    written = 0.0  # By how much the clock that the log wrote is ahead of the date.
    if seen.clock:
        minutes = 60 * int(seen.clock[:2]) + int(seen.clock[3:5]) - seen.date // 60
        written = 60.0 * ((minutes + 720) % 1440 - 720)
    if seen.utc:  # An offset that the log wrote beats this machine's.
        shift, dates = (written or None) if home is None else None, [seen.date]
    elif known is None or abs(written) in (0, 1800, 3600):  # The clocks may have changed since the log began.
        local = seen.date + written
        shift, dates = None, [local - offset for offset in utc_offsets(home, local)]
    else:  # A late line.
        return known
    drift = min(abs(known.origin + seen.time - date) for date in dates) if known else _DRIFT
    return known if known and known.shift == shift and drift < _DRIFT else Day(dates[0] - seen.time, shift)


def utc_offsets(zone: tzinfo | None, local: float) -> tuple[float, float]:
    """How far a local time is ahead of UTC: the first time that the clock tells it, and the second."""
    return _offsets(zone, local - local % _QUARTER)


@lru_cache(maxsize=1024)
def _offsets(zone: tzinfo | None, local: float) -> tuple[float, float]:
    try:
        clock = datetime.fromtimestamp(local, UTC).replace(tzinfo=zone)
        return local - clock.timestamp(), local - clock.replace(fold=1).timestamp()
    except (ValueError, OverflowError, OSError):  # A year at the calendar's very edge.
        return 0.0, 0.0


class UnaskedSignals(NamedTuple):
    """How the signals stand with the model."""

    change: Observation  # The newest.
    since: float  # When something last happened. A number that drifts doesn't count.
    asked: int  # Times since then.
    unasked_since: float | None


@dataclass
class SignalState:
    """A step replaces the fields of a copy, as with the State. Aliases are the keys of older checkpoints."""

    # These three are by entity.
    own: Annotated[dict[str, Signal], stored_as("own", "signals")] = field(default_factory=dict)
    shared: dict[str, Signal] = field(default_factory=dict)  # By the other streams of the home.
    uses: dict[str, tuple[int, ...]] = field(default_factory=dict)  # An appliance's, in seconds.
    # These three are by the rule of the hazard that may come of it.
    timers: Annotated[dict[str, Timer], stored_as("timers", "spells")] = field(default_factory=dict)
    counts: dict[str, tuple[float, ...]] = field(default_factory=dict)  # When it was met.
    raised: dict[str, float] = field(default_factory=dict)  # When a hazard that is going on began.
    due: float | None = None  # When the first of the timers wakes.
    waits_until: float = 0.0  # No timer wakes before this.
    unheard_at: float = -1.0  # When the source was last lost, so that a change may have gone unheard.
    newest: tuple[int, float] = (0, 0.0)  # The index and the time of the stream's last observation.
    day: Day | None = None
    quiet: UnaskedSignals | None = None
    watchlist: str = ""  # The digest of the settings that the timers were worked out for.

    def __getitem__(self, entity: str) -> Signal:
        return self.own.get(entity) or self.shared[entity]
