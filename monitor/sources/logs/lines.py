"""Logs with one event a line, with or without a time in front."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.sources.logs.diary_marks import STOPS, is_marker
from monitor.sources.logs.form import Found, Line, LogForm, Title, bad_line
from monitor.sources.logs.json_events import load_object
from monitor.sources.logs.stamps import Stamp, match_stamp
from monitor.sources.logs.times import Calendar
from monitor.sources.signals.states import signal, split_signal
from monitor.sources.signals.zigbee import device_values

_LEVEL = r"(?:DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL|FATAL)"
# What may stand before the time: a syslog priority, a level, a bullet, a bracket or a quote.
_BEFORE = re.compile(rf"(?:<\d{{1,3}}>\d?\s?|(?P<level>\[?{_LEVEL}\]?)[\s:|-]{{1,6}}|[-*•]\s)?[\[(\"]?")
_AFTER = re.compile(r"[\])\"]?\s*+(?:[-–—]+(?=\s)|[:|,;])?\s*+")
# Seconds count as a time only where a sentence could not start so: "[12.5]", or a count from 1970.
_SECONDS = re.compile(r"\[\s{0,8}(\d{1,10}\.\d{1,9})\s?s?\]|(1\d{9}(?:\d{3}|\.\d{1,9})?)(?=[\s,;|:])")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_RULE = re.compile(r"[-=_*#~\s]*")


def split_stamp(text: str) -> tuple[Stamp | float, str] | None:
    """A line's time and the rest of it, if it starts with a time."""
    if seconds := _SECONDS.match(text):
        return float(seconds[1] or seconds[2]), _rest(text, seconds.end())
    before = _BEFORE.match(text)
    stamp = match_stamp(text[before.end() :]) if before else None
    if not before or not stamp or not (stamp.clock or (stamp.date and len(stamp.date.numbers) == 3)):
        return None
    rest = _rest(text, before.end() + len(stamp.text))
    return stamp, f"{before['level']} {rest}" if before["level"] else rest


def _rest(text: str, start: int) -> str:
    after = _AFTER.match(text, start)
    rest = text[after.end() if after else start :]
    inner = rest[1:-1]
    if text[start:].lstrip('"')[:1] in ",;\t" and rest == f'"{inner}"' and '"' not in inner.replace('""', ""):
        return inner.replace('""', '"')  # A table with no header.
    return rest


def is_sentence(text: str) -> bool:
    """It ends as one does, or else has too many words in lower case to be a heading."""
    return text.strip().rstrip('"').endswith(STOPS) or sum(word[0].islower() for word in text.split()) >= 5


def is_event(text: str) -> bool:
    """Whether a line can't be a mere title: it has a time, is a sentence, or is a signal."""
    return bool(split_stamp(text) or split_signal(text)) or is_sentence(text)


def read_title(line: Line, calendar: Calendar) -> Iterator[Found]:
    return read_line(line, calendar) if is_event(line.text.strip()) else iter([Title(*line)])


def read_line(line: Line, calendar: Calendar) -> Iterator[Found]:
    text = _COLOUR.sub("", line.text).strip()
    if _RULE.fullmatch(text) or is_marker(text):
        return
    try:
        found = calendar.settings.match(text)
        when, rest = (found["time"], text) if found.get("time") else split_stamp(text) or (None, text)
        if not rest:
            raise InputError("has a time but no text")
        time, clock, utc = (None, None, False) if when is None else calendar.read(when)
        at = Reading(time, rest, clock=clock, utc=utc)
        if found.get("values"):
            yield from [*device_values(at, found["entity"], load_object(found["values"]))] or [at]
        elif found.get("state"):
            yield signal(at, found["entity"], found["state"], found.get("device_class"))
        else:
            named = split_signal(rest)
            yield signal(at, *named) if named else at
    except InputError as error:
        yield bad_line(line.number, error)


@dataclass(slots=True)
class Lines(LogForm):
    """A line with no time is an event too: dropping it as a title or a comment could hide a hazard."""

    kind: Literal["lines"] = "lines"

    def feed(self, line: Line) -> Iterator[Found]:
        return read_line(line, self.calendar)
