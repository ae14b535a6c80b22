"""Log events in JSON: one alone, one a line, or laid out over many lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.sources.logs.form import Found, Line, LogForm, Title, bad_line
from monitor.sources.logs.records import read_record
from monitor.sources.logs.settings import MAX_LINE, MAX_NESTING, TOO_LONG
from monitor.sources.logs.splitting import check_text
from monitor.sources.logs.times import Calendar

# A string needs no closing quote here, so the search never starts again inside one.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]')
_DECODER = json.JSONDecoder(strict=False)


def parse_events(raw: bytes | str) -> list[Reading]:
    """Read one JSON object, which may hold several signals, or raise InputError."""
    return read_record(load_object(text_of(raw)), Calendar())


def parse_event(raw: bytes | str) -> Reading:
    """Read one event, such as `{"time": 12.5, "text": "The pan smokes."}`, or raise InputError."""
    first, *others = parse_events(raw)
    if others:
        raise InputError(f"holds {len(others) + 1} events; send them one at a time")
    return first


def text_of(raw: bytes | str) -> str:
    if len(raw) > MAX_LINE:
        raise InputError(f"the event is {TOO_LONG}")
    try:
        return check_text(raw if isinstance(raw, str) else raw.decode(json.detect_encoding(raw))).lstrip(
            "\ufeff"
        )
    except UnicodeError:
        raise InputError("the event is not valid UTF-8") from None


def load_object(text: str) -> dict[str, Any]:
    depth = 0
    for token in _TOKEN.findall(text) if text.count("{") + text.count("[") > MAX_NESTING else ():
        if (depth := depth + (token in "{[") - (token in "}]")) > MAX_NESTING:
            raise InputError(f"nested deeper than the limit of {MAX_NESTING} levels")
    try:
        record = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from None
    except ValueError:
        raise InputError("holds a number with too many digits") from None
    if not isinstance(record, dict):
        raise InputError('not a JSON object such as {"time": 0, "text": "…"}')
    if "\\u" in text:
        check_text(json.dumps(record, ensure_ascii=False))
    return record


@dataclass(slots=True)
class Json(LogForm):
    """Events one a line, or in an array or one after another, however indented. Holds one at a time."""

    one_a_line: bool
    held: str = ""
    depth: int = 0
    opened: tuple[int, int] = (0, 0)  # The line and the column at which the held event starts.
    begun: bool = False
    entity: str | None = None  # Home Assistant's short history names it only in the first of its states.
    kind: Literal["json"] = "json"

    def feed(self, line: Line) -> Iterator[Found]:
        number, text = line
        if not self.depth and text.lstrip().startswith(("#", "//")):
            yield Reading(text=text.strip()) if self.begun else Title(*line)
        elif not self.one_a_line:
            yield from self._scan(number, text)
        elif text.strip():
            yield from self._read(number, text.strip().removesuffix(","))

    def end(self) -> Iterator[Found]:
        text, self.held, self.depth = self.held, "", 0
        if text:
            yield from self._read(self.opened[0], text)

    def _scan(self, number: int, text: str) -> Iterator[Found]:
        if text[: self.opened[1] + 1].strip() == "{" and self.depth == 1:
            yield from self.end()  # The next event starts, so this one lost its closing brace.
        start, between = 0, []
        for token in _TOKEN.finditer(text):
            if token[0] == "{":
                if not self.depth:
                    between.append(text[start : token.start()])
                    start, self.opened = token.start(), (number, token.start())
                self.depth += 1
            elif token[0] == "}" and self.depth:
                self.depth -= 1
                if not self.depth:
                    self.held += text[start : (start := token.end())]
                    yield from self.end()
        if not self.depth:
            between.append(text[start:])
        elif len(self.held) <= MAX_LINE:
            self.held += text[start:] + "\n"
        if "".join(between).strip("[], \t"):
            yield bad_line(number, "holds something that is not a JSON object")

    def _read(self, number: int, text: str) -> Iterator[Found]:
        self.begun = True
        try:
            record = load_object(text_of(text))
            if "last_changed" in record and not self.one_a_line:
                self.entity = str(record.setdefault("entity_id", self.entity) or "") or None
            yield from read_record(record, self.calendar)
        except InputError as error:
            yield bad_line(number, error, text)
