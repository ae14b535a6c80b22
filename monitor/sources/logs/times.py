"""Puts a log's times on one scale of seconds."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from monitor.core.errors import InputError
from monitor.core.signals.tracked import utc_offsets
from monitor.sources.logs.settings import DateOrder, LogSettings
from monitor.sources.logs.stamps import Date, Stamp, whole_stamp

DAY = 86_400
# A clock that steps back by no more than this is a late line or the end of summer time, not a new day.
LATE = 3600
LATE_OVER_MIDNIGHT = 300  # Tighter, since 00:10 and then 23:30 may well be one day.

_OUT_OF_TURN = 60  # Seconds by which devices' lines overtake one another.
_UNSET = LogSettings()
_EPOCH = date(1970, 1, 1).toordinal()
_LEAP_YEAR = 2000  # Stands in for a missing year, as it has every day.
_LEAP_DAY = date(_LEAP_YEAR, 2, 29).toordinal() - _EPOCH
_MAX_SECONDS = 1e11  # The year 5138. Larger numbers count milli-, micro- or nanoseconds.
_NUMBER = re.compile(r"([-+]?[\d.][\d.,' ]{0,30}?(?:e[-+]?\d{1,3})?)\s?(?:s|secs?|seconds?)?", re.I)
_SERIAL = re.compile(r"4[4-9]\d{3}[.,]\d{4,}")  # A spreadsheet's count of days, from 2020 to 2036.
_SERIAL_EPOCH = 25_569  # Its number for the start of 1970.
_UNSORTED_DATE = re.compile(r"(?<![\d/-])(\d\d?)([-/])(\d\d?)\2\d{4}[\s,;T]{1,2}\d\d?:")


@dataclass(slots=True)
class Calendar:
    """Remembers what a log's earlier times say about its later ones: the day, and the order of dates."""

    settings: Annotated[LogSettings, Field(exclude=True)] = field(default=_UNSET)
    unit: str | None = None
    may_be_days: bool = False
    # Each order that still fits the log, with the days to add to its dates. The shifts make all orders
    # agree on the first date: only differences matter, so a log within one day needs no choice.
    shifts: dict[DateOrder, int] = field(default_factory=lambda: {"dmy": 0, "mdy": 0})
    dated: bool = False
    yearless: tuple[int, int] | None = None  # The last such date, in the leap year and as placed.
    first: float | None = None
    latest: float | None = None
    time_zone: Annotated[str | None, Field(exclude=True)] = None
    # Of its dated local times: by how much the first was ahead of UTC, and where the last was placed.
    first_offset: float | None = None
    placed: float | None = None
    today: Annotated[tuple[Date, int] | None, Field(exclude=True)] = None  # The last date, and its day.

    def configure(self, settings: LogSettings) -> None:
        """Settings are no part of a position, so one that the user mends holds from the next start."""
        self.settings, self.unit = settings, settings.time_unit or self.unit
        self.time_zone = settings.time_zone
        if order := settings.date_order:
            self.shifts = {order: self.shifts.get(order, 0)}

    def preview(self, text: str) -> None:
        """Learn the order of dates from a line that is yet to be read."""
        if len(self.shifts) > 1 and (found := _UNSORTED_DATE.search(text)):
            first, second = int(found[1]), int(found[3])
            if (first > 12) != (second > 12):
                del self.shifts["mdy" if first > 12 else "dmy"]

    def place(self, stamp: Stamp, least_days: int = 0) -> float:
        """Seconds for a stamp. A bare clock falls at least `least_days` after the log's first day."""
        local = stamp.seconds()
        if stamp.date:
            if self.today is None or self.today[0] != stamp.date:
                self.today = stamp.date, self._day(stamp.date, stamp.text)
            local += self.today[1] * DAY
            self.latest = local
        else:
            local = self._roll(local)
            if least_days and self.first is not None:
                local += max(0, self.first // DAY + least_days - local // DAY) * DAY
            self.latest = max(local, self.latest or 0)
        if self.first is None:
            self.first = local
        if stamp.offset is None and self.dated and self.yearless is None:
            return self._without_clock_changes(local)
        return local - (stamp.offset or 0)

    def read(self, value: object, *, decimal_comma: bool = False) -> tuple[float, str | None, bool]:
        """The seconds of a stamp or a number, its time of day, and whether it is a true instant."""
        if isinstance(value, str):
            value = " ".join(unicodedata.normalize("NFKC", value).split())
            value = whole_stamp(value) or self._checked_number(value, decimal_comma)
        if isinstance(value, Stamp):
            return self.place(value), value.time_of_day(), value.is_instant()
        if isinstance(value, int | float) and not isinstance(value, bool):
            for unit in (1, 10**3, 10**6, 10**9):
                if abs(value) < _MAX_SECONDS * unit:  # Never true of NaN.
                    return _from_serial(value) if self.unit == "days" else (value / unit, None, value >= 1e8)
        raise InputError("the time is neither a date and time nor a finite number of seconds")

    def _without_clock_changes(self, local: float) -> float:
        """A local time by the clock as it ran at the log's start, so that differences are elapsed time."""
        earlier, later = utc_offsets(ZoneInfo(self.time_zone) if self.time_zone else None, local)
        self.first_offset = earlier if self.first_offset is None else self.first_offset
        time, again = local - earlier + self.first_offset, local - later + self.first_offset
        # Where summer time ends an hour is told twice. A step back shows that it is the second time.
        if self.placed is not None and time < self.placed - _OUT_OF_TURN <= again:
            time = again
        self.placed = time
        return time

    def _checked_number(self, text: str, decimal_comma: bool) -> float:
        number = _number(text, decimal_comma)
        if self.unit is None:  # The first number speaks for the log.
            self.may_be_days = self.may_be_days or bool(_SERIAL.fullmatch(text))
            if self.may_be_days:
                raise InputError(
                    f'{text!r} may be a spreadsheet date; set logs.time_unit to "days" or "seconds"'
                )
            self.unit = "seconds"
        return number

    def _roll(self, seconds: float) -> float:
        if self.latest is None:
            return seconds
        time = self.latest // DAY * DAY + seconds
        if time < self.latest - LATE:
            return time + DAY
        return time - DAY if time - DAY >= self.latest - LATE_OVER_MIDNIGHT else time

    def _day(self, written: Date, text: str) -> int:
        if len(written.numbers) == 2:
            return self._day_without_year(written, text)
        days = {
            order: day for order in self.shifts if (day := _days(*self._sorted(written, order))) is not None
        }
        if not days:
            hint = "" if written.ordered else f" in the order {' or '.join(self.shifts)} (logs.date_order)"
            raise InputError(f"{text!r} is not a date{hint}")
        first = next(iter(days.values()))
        self.shifts = {order: self.shifts[order] if self.dated else first - days[order] for order in days}
        self.dated = True
        meanings = {day + self.shifts[order] for order, day in days.items()}
        if len(meanings) > 1:
            raise InputError(
                f'{text!r} may put the day or the month first; set logs.date_order to "dmy" or "mdy"'
            )
        return meanings.pop()

    def _sorted(self, written: Date, order: DateOrder) -> tuple[int, ...]:
        if written.ordered:
            return written.numbers
        if written.dotted and not self.settings.date_order:
            order = "dmy"  # Nobody who writes dots puts the month first.
        return tuple(written.numbers[order.index(part)] for part in "ymd")

    def _day_without_year(self, written: Date, text: str) -> int:
        day = _days(_LEAP_YEAR, *written.numbers)
        if day is None:
            raise InputError(f"{text!r} is not a date")
        before, placed = self.yearless or (day, day if self.latest is None else int(self.latest // DAY))
        step = (day - before + 31) % 366 - 31  # January follows December; a month back is only late.
        low, high = sorted((before, before + step))
        if low < _LEAP_DAY < high or low < _LEAP_DAY + 366 < high:
            step -= 1 if step > 0 else -1  # February has 28 days unless the log shows a 29th.
        self.yearless = (day, placed + step)
        return placed + step


def _days(year: int, month: int, day: int) -> int | None:
    """Days since 1970, or None if there is no such date."""
    try:
        return date(year + 2000 if year < 100 else year, month, day).toordinal() - _EPOCH
    except ValueError:
        return None


def numbered_day(text: str) -> str | None:
    """The date that a number stands for in a column of dates: a spreadsheet's 46083, or 20260302."""
    if found := re.fullmatch(r"\s*([3-5]\d{4})(?:[.,]0+)?\s*", text):
        return date.fromordinal(int(found[1]) - _SERIAL_EPOCH + _EPOCH).isoformat()
    found = re.fullmatch(r"\s*(20\d\d)([01]\d)([0-3]\d)\s*", text)
    return "-".join(found.groups()) if found else None


def _from_serial(days: float) -> tuple[float, str, bool]:
    seconds = round((days - _SERIAL_EPOCH) * DAY)
    return seconds, f"{seconds % DAY // 3600:02}:{seconds % 3600 // 60:02}", False


def _number(text: str, decimal_comma: bool) -> float:
    if found := _NUMBER.fullmatch(text):
        digits = re.sub(r"[' ]", "", found[1])
        if not decimal_comma and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits):
            raise InputError(f"the comma in {text!r} may mark thousands or decimals; write it without one")
        # The last mark is the decimal one, unless it is repeated.
        mark = max(".,", key=digits.rfind)
        whole, _, fraction = digits.rpartition(mark) if digits.count(mark) == 1 else (digits, "", "")
        if not re.search(r"[.,](?!\d{3}(?!\d))", whole):
            try:
                return float(re.sub("[.,]", "", whole) + (f".{fraction}" if fraction else ""))
            except ValueError:
                pass
    raise InputError(f"{text[:40]!r} is neither a date and time nor a finite number of seconds")
