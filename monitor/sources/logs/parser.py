"""Reads a log's lines in whichever form they turn out to have."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, Item, Reading
from monitor.sources.logs.decoding import Splitter, checked
from monitor.sources.logs.detection import HEAD_LINES, HEAD_WIDTH, detect
from monitor.sources.logs.form import Form, Line, Parsed
from monitor.sources.logs.lines import Lines
from monitor.sources.logs.settings import LogSettings
from monitor.sources.logs.times import Calendar

CHUNK = 65_536  # How much of a log is taken at once.

_FENCE = re.compile(r"```\w*\s*")  # Around a log that was copied from a chat or a README.

AnyItem = TypeVar("AnyItem", bound=Item)


class Parser:
    """Judges the form by the lines at hand and never waits for more, so a live event is not delayed."""

    def __init__(self, settings: LogSettings) -> None:
        self._calendar = Calendar(settings)
        self._form: Form = Lines(self._calendar)
        self._head: list[Line] | None = []  # None once the form is settled.

    def feed(self, batch: list[Line | BadInput]) -> Iterator[Parsed]:
        batch = [line for line in batch if not (isinstance(line, Line) and _FENCE.fullmatch(line.text))]
        if self._head is None:
            return self._read(batch)
        lines = [line for line in batch if isinstance(line, Line)]
        for line in lines:
            self._calendar.preview(line.text)
        self._look_at(lines, self._head)
        return self._read_start(batch)

    def rest(self) -> Iterator[Parsed]:
        return self._form.rest()

    def end(self) -> Iterator[Parsed]:
        return self._form.end()

    def _look_at(self, lines: list[Line], head: list[Line]) -> None:
        filled = (line for line in lines if line.text.strip(' \t,;|"-=:'))
        fresh = [Line(number, text[:HEAD_WIDTH]) for number, text in islice(filled, HEAD_LINES - len(head))]
        head += fresh
        form = detect(head, self._calendar) if fresh else None
        if form or len(head) == HEAD_LINES:
            self._form, self._head = form or self._form, None

    def _read(self, batch: list[Line | BadInput]) -> Iterator[Parsed]:
        for line in batch:
            if isinstance(line, Line):
                yield from self._form.feed(line)
            else:
                yield line

    def _read_start(self, batch: list[Line | BadInput]) -> Iterator[Parsed]:
        """Give events above the first time that time, lest the log seem to start decades earlier."""
        items = list(self._read(batch))
        first = next((item for item in items if isinstance(item, Reading) and item.time is not None), None)
        for item in items:
            if item is first:
                first = None
            yield replace(item, time=first.time) if first and isinstance(item, Reading) else item


def parse_text(text: str, settings: LogSettings | None = None) -> Iterator[Parsed]:
    """Read a log that is held in memory. Raises InputError if none of it can be read."""
    return insist_on_readings(_parse_text(text, settings or LogSettings()), "the log")


def _parse_text(text: str, settings: LogSettings) -> Iterator[Parsed]:
    splitter, parser = Splitter(), Parser(settings)
    for start in range(0, len(text), CHUNK):
        lines = splitter.feed(text[start : start + CHUNK])
        if start + CHUNK >= len(text):
            lines += splitter.end()
        yield from parser.feed([checked(line) for line in lines])
    yield from parser.end()


def insist_on_readings(items: Iterable[AnyItem], name: object) -> Iterator[AnyItem]:
    """Pass items on, and raise InputError at their end if none was a reading."""
    read, problem = False, None
    for item in items:
        read = read or isinstance(item, Reading)
        if problem is None and isinstance(item, BadInput):
            problem = item
        yield item
    if not read:
        cause = f" that can be read ({problem.place}: {problem.cause})" if problem else ""
        raise InputError(f"{name} holds no events{cause}")
