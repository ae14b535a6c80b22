"""Recognises a written date and time. What it means in its log is the calendar's job."""

import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from dateutil.parser import parse, parserinfo

from monitor.core.errors import InputError

_MONTH = rf"(?:{'|'.join(name for names in parserinfo.MONTHS for name in reversed(names))})\.?"
# Hours east of UTC. They matter where a log crosses a change to or from summer time.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "CST": -6}
_ZONES |= {"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,?\s{1,2})?"
_YEAR = r"(?:[-/,\s]{1,2}(?:\d{4}|\d\d(?![:.]\d|\s?[ap]m))(?!\d))?"
_DAY = r"(?:3[01]|[0-2]?\d)(?:st|nd|rd|th)?"
# This finds where a date ends. Except where the order of its numbers is in doubt, dateutil reads it.
_DATE = re.compile(
    rf"{_WEEKDAY}(?:(?P<iso>\d{{4}}[-/.年]\d\d?[-/.月]\d\d?(?!\d)|(?:19|20)\d\d[01]\d[0-3]\d(?=[T_ ]\d))日?"
    r"|(?P<unordered>\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:\d{4}|\d\d)(?!\d))"
    rf"|(?P<named>(?:{_DAY}[-/.\s]{{1,2}}{_MONTH}(?![a-z])|{_MONTH}[-/\s]{{1,2}}{_DAY}(?![\d:])){_YEAR}))",
    re.I,
)
_NO_YEAR = datetime(4, 1, 1)  # A leap year that no log has.
_JOIN = re.compile(r"\s{1,3}at\s|[T_:]|\s{0,3}[-–,;|]?\s{0,3}", re.I)
_HALF = r"\s?(?P<half>[ap])\.?\s?m\b\.?"
_SECONDS = r"(?P<second>\d\d(?:[.,]\d{1,9})?)"
_CLOCKS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?:(?P<wu>[上下])午\s?)?(?P<hour>\d\d?)[:：](?P<minute>\d\d)(?:[:：]{_SECONDS})?(?!\d)(?:{_HALF})?",
        rf"(?P<hour>\d\d?)(?:\.(?P<minute>\d\d))?{_HALF}",
        r"(?P<hour>\d\d?)h(?P<minute>\d\d)\b",
    )
]
# These could be any number, unless they follow a date.
_DATED_CLOCKS = [
    *_CLOCKS,
    re.compile(rf"(?P<hour>\d\d)[-.]?(?P<minute>\d\d)[-.]?{_SECONDS}(?!\d)"),
    re.compile(r"(?P<hour>\d\d?)\.(?P<minute>\d\d)$"),
]
_ZONE = re.compile(
    r"(?:\s?(?:UTC|GMT)?(?P<sign>[-+])(?P<hours>[01]\d)(?::?(?P<minutes>[0-5]\d)|$)"
    rf"|\s?(?P<name>{'|'.join(_ZONES)}))(?![\w:])"
)
# What most programs write. It is read as the general way would read it, only sooner.
_ISO = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d):(\d\d):(\d\d(?:\.\d{1,9})?+)(?![\d,]|\s?[ap]\.?\s?m)", re.I)
_LATE_YEAR = re.compile(r"\s((?:19|20)\d\d)(?!\d)")  # As in "Sun Mar  1 07:15:00 2026".


class Date(NamedTuple):
    numbers: tuple[int, ...]  # Year, month and day; month and day; or three in an unknown order.
    ordered: bool = True
    dotted: bool = False


class Stamp(NamedTuple):
    text: str  # As it was written.
    date: Date | None
    clock: tuple[int, int, float] | None
    offset: int | None = None  # Seconds east of UTC.

    def seconds(self) -> float:
        """Seconds since midnight."""
        hour, minute, second = self.clock or (0, 0, 0.0)
        if minute > 59 or second >= 61 or (hour, minute, second) > (24, 0, 0):
            raise InputError(f"{self.text!r} is not a time of day")
        return hour * 3600 + minute * 60 + second

    def is_instant(self) -> bool:
        return self.offset is not None and self.date is not None and len(self.date.numbers) == 3

    def time_of_day(self) -> str | None:
        return _hour_and_minute(self.clock[0], self.clock[1]) if self.clock else None


@lru_cache(maxsize=1440)
def _hour_and_minute(hour: int, minute: int) -> str:
    return f"{hour % 24:02}:{minute:02}"


def match_stamp(text: str) -> Stamp | None:
    """The date, the time of day, or both, with which a text starts."""
    if (iso := _ISO.match(text)) and len((day := _read_date(iso[1])).numbers) == 3:
        zone = _ZONE.match(text, iso.end()) if iso.end() < len(text) else None
        clock = int(iso[2]), int(iso[3]), float(iso[4])
        return Stamp(text[: (zone or iso).end()], day, clock, _offset(zone) if zone else None)
    date, end = _match_date(text, 0)
    found = _first(_DATED_CLOCKS, text, _after_join(text, end)) if date else _first(_CLOCKS, text, 0)
    if not found:
        return Stamp(text[:end], date, None) if date else None
    end, offset = found.end(), None
    # After a bare "07:15", "-07:30" is the end of a span, not a zone.
    if (zone := _ZONE.match(text, end)) and (date or zone["name"] or found.groupdict().get("second")):
        end, offset = zone.end(), _offset(zone)
    if date is None:
        date, date_end = _match_date(text, _after_join(text, end))
        if date and len(date.numbers) == 3:
            end = date_end
        else:
            date = None  # "07:15 May 2 cups be enough?"
    elif len(date.numbers) == 2 and (year := _LATE_YEAR.match(text, end)):
        date, end = Date((int(year[1]), *date.numbers)), year.end()
    return Stamp(text[:end], date, _clock(found), offset)


def whole_stamp(text: str) -> Stamp | None:
    """The stamp that is all of a text."""
    stamp = match_stamp(text)
    return stamp if stamp and stamp.text == text else None


def _first(patterns: list[re.Pattern[str]], text: str, start: int) -> re.Match[str] | None:
    for pattern in patterns:
        if found := pattern.match(text, start):
            return found
    return None


def _after_join(text: str, start: int) -> int:
    join = _JOIN.match(text, start)
    return join.end() if join else start


def _match_date(text: str, start: int) -> tuple[Date | None, int]:
    if not (found := _DATE.match(text, start)):
        return None, start
    if mark := found["mark"]:
        return Date(tuple(map(int, found["unordered"].split(mark))), False, mark == "."), found.end()
    return _read_date(found["iso"] or found["named"], dayfirst=not found["iso"]), found.end()


@lru_cache(maxsize=64)
def _read_date(text: str, *, dayfirst: bool = False) -> Date:
    try:
        day = parse(re.sub(r"[-/.,年月]", " ", text), default=_NO_YEAR, dayfirst=dayfirst)
    except ValueError:
        return Date((0, 0, 0))  # It is written like a date, so the calendar is to report it.
    return Date((day.month, day.day) if day.year == _NO_YEAR.year else (day.year, day.month, day.day))


def _clock(found: re.Match[str]) -> tuple[int, int, float]:
    parts = found.groupdict()
    hour = int(parts["hour"])
    half = parts.get("half") or parts.get("wu")
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in "pP下" else 0)
    return hour, int(parts["minute"] or 0), float((parts.get("second") or "0").replace(",", "."))


def _offset(zone: re.Match[str]) -> int:
    if zone["name"]:
        return _ZONES[zone["name"]] * 3600
    size = int(zone["hours"]) * 3600 + int(zone["minutes"] or 0) * 60
    return -size if zone["sign"] == "-" else size
