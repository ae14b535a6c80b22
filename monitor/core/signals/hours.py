"""The hours of the day, in stream time."""

from datetime import UTC, datetime, time, timedelta, timezone, tzinfo

from monitor.core.signals.board import Day
from monitor.core.types import Observation

_DRIFT = 5.0  # Seconds. A live observation's date is when it came, which wavers.
_LAST_DATE = 1e11


def day_after(seen: Observation, known: Day | None, home: tzinfo | None) -> Day | None:
    """What this observation makes of the day that was known."""
    if seen.date is None or not 0 <= seen.date < _LAST_DATE:
        return known
    shift = None if seen.utc else 0.0
    if seen.utc and seen.clock and home is None:  # An offset that the log wrote beats this machine's.
        minutes = 60 * int(seen.clock[:2]) + int(seen.clock[3:5]) - seen.date // 60
        shift = 60.0 * ((minutes + 720) % 1440 - 720) or None
    origin = seen.date - seen.time
    same = known is not None and known.shift == shift and abs(known.origin - origin) < _DRIFT
    return known if same else Day(origin, shift)


def local(day: Day, home: tzinfo | None, at: float) -> datetime:
    zone = home if day.shift is None else timezone(timedelta(seconds=day.shift)) if day.shift else UTC
    return datetime.fromtimestamp(round(day.origin + at, 3), zone)


def span(day: Day, home: tzinfo | None, between: tuple[time, time], at: float) -> tuple[float, float]:
    """The start and the end of the hours that `at` lies in, or else of the next."""
    now = local(day, home, at)

    def moment(days: int, clock: time) -> float:
        then = datetime.combine(now.date() + timedelta(days), clock, now.tzinfo)
        return round(then.timestamp() - day.origin, 6)

    start, end = between
    days = next(days for days in (0, 1, 2) if moment(days, end) > at)
    return moment(days - (end < start), start), moment(days, end)
