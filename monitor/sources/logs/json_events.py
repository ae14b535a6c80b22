"""Log events in JSON: one alone, one a line, or laid out over many lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.sources.logs.fields import layout_of
from monitor.sources.logs.form import Form, Line, Parsed, bad_line
from monitor.sources.logs.settings import MAX_LINE, MAX_NESTING, TOO_LONG
from monitor.sources.logs.times import Calendar

# A string needs no closing quote here, so the search never starts again inside one.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]')


def parse_event(raw: bytes | str) -> Reading:
    """Read one event, such as `{"time": 12.5, "text": "The pan smokes."}`, or raise InputError."""
    if len(raw) > MAX_LINE:
        raise InputError(f"the event is {TOO_LONG}")
    try:
        text = raw if isinstance(raw, str) else raw.decode(json.detect_encoding(raw))
    except UnicodeError:
        raise InputError("the event is not valid UTF-8") from None
    return _event(text.removeprefix("\ufeff"), Calendar())


@dataclass(slots=True)
class JsonLines(Form):
    """One event a line."""

    kind: Literal["jsonl"] = "jsonl"

    def feed(self, line: Line) -> Iterator[Parsed]:
        text = line.text.strip()
        if text and not text.startswith(("#", "//")):
            yield _parsed(line.number, text.removesuffix(","), self.calendar)


@dataclass(slots=True)
class JsonObjects(Form):
    """Events in an array or one after another, however they are indented. Holds one event at a time."""

    kind: Literal["json"] = "json"
    parts: list[str] = field(default_factory=list)
    size: int = 0
    depth: int = 0
    opened: tuple[int, int] = (0, 0)  # The line and the column at which the held event starts.

    def feed(self, line: Line) -> Iterator[Parsed]:
        text = line.text
        if text[: self.opened[1] + 1].strip() == "{" and self.depth == 1:
            yield from self.end()  # The next event starts, so this one lost its closing brace.
        start, stray = 0, False
        for token in _TOKEN.finditer(text):
            if token[0] == "{":
                if not self.depth:
                    stray |= _is_stray(text[start : token.start()])
                    start, self.opened = token.start(), (line.number, token.start())
                self.depth += 1
            elif token[0] == "}" and self.depth:
                self.depth -= 1
                if not self.depth:
                    self._hold(text[start : token.end()])
                    start = token.end()
                    yield self._release()
        if self.depth:
            self._hold(text[start:])
        if stray or (not self.depth and _is_stray(text[start:])):
            yield bad_line(line.number, "holds something that is not a JSON object")

    def end(self) -> Iterator[Parsed]:
        if self.depth:
            self.depth = 0
            yield self._release()

    def _hold(self, part: str) -> None:
        self.size += len(part) + 1
        if self.size <= MAX_LINE:
            self.parts.append(part)

    def _release(self) -> Parsed:
        text, size = "\n".join(self.parts), self.size
        self.parts, self.size = [], 0
        number = self.opened[0]
        return bad_line(number, TOO_LONG) if size > MAX_LINE else _parsed(number, text, self.calendar)


def _is_stray(between: str) -> bool:
    return bool(between.strip("[], \t")) and not between.lstrip().startswith(("#", "//"))


def _parsed(number: int, text: str, calendar: Calendar) -> Parsed:
    try:
        return _event(text, calendar)
    except InputError as error:
        return bad_line(number, error)


def _event(text: str, calendar: Calendar) -> Reading:
    _check_nesting(text)
    try:
        record = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from None
    except ValueError:
        raise InputError("holds a number with too many digits") from None
    if not isinstance(record, dict):
        raise InputError('not a JSON object such as {"time": 0, "text": "…"}')
    layout = layout_of(list(record))
    return layout.reading(record, layout.text(record), calendar)


def _check_nesting(text: str) -> None:
    if text.count("{") + text.count("[") <= MAX_NESTING:
        return
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth > MAX_NESTING:
            raise InputError(f"nested deeper than the limit of {MAX_NESTING} levels")
