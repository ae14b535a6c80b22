"""Logs saved as tables: CSV, TSV and their kin."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from monitor.core.errors import InputError
from monitor.sources.logs.fields import INEXACT, MAX_NAME, Layout, layout_of, role_of
from monitor.sources.logs.form import Form, Line, Parsed, bad_line
from monitor.sources.logs.settings import MAX_ROW_LINES
from monitor.sources.logs.stamps import whole_stamp

_SEPARATORS = ",;\t|"
_NO_CONTENT = re.compile(r"[-=:|,;\"\s]*")  # Blank rows, and the rule under a Markdown header.


@dataclass(frozen=True, slots=True)
class Header:
    number: int  # Of its line.
    separator: str
    names: tuple[str, ...]


def match_header(line: Line, following: Line | None) -> Header | None:
    """The header that a line is, judged by its names or else by the row under it."""
    for separator in sorted(_SEPARATORS, key=line.text.count, reverse=True):
        names = _cells(line.text.lstrip("# "), separator)
        if _is_header(names, _cells(following.text, separator) if following else None):
            return Header(line.number, separator, tuple(names))
    return None


def _is_header(names: list[str], row: list[str] | None) -> bool:
    filled = [name for name in names if name]
    if len(filled) < 2 or any(whole_stamp(name) or name.endswith((":", "!")) for name in filled):
        return False
    known = [role for name in filled if (role := role_of(name))]
    roles = {role for role, _ in known}
    if roles & {"time", "date"} and roles & {"text", "detail"}:
        return True
    # Anything less could be a sentence with a comma, such as "Dinner time, living room".
    if any(len(name) > MAX_NAME or len(name.split()) > 4 or name[0].isdigit() for name in filled):
        return False
    if any(role in ("time", "text") and rank < INEXACT for role, rank in known):
        return row is None or len(row) > 1 or len(roles) > 1
    if row is None or len(row) != len(names):
        return False
    return any(map(whole_stamp, row)) or ("time" in roles and any(cell[:1].isdigit() for cell in row))


def match_lone_header(line: Line) -> Header | None:
    """The header of a table whose only column is the text."""
    name = line.text.strip(' "')
    return Header(line.number, ",", (name,)) if name.lower() in ("text", "message") else None


@dataclass(slots=True)
class Table(Form):
    """One event a row. What stands above the header is a title."""

    header: Header
    names: list[str] = field(default_factory=list)
    layout: Layout = field(default_factory=lambda: Layout(()))
    kind: Literal["table"] = "table"
    held: list[Line] = field(default_factory=list)  # A row whose quoted cell is still open.
    above_header: bool = True

    def __post_init__(self) -> None:
        if not self.names:
            self._name_columns(self.header.names)

    def feed(self, line: Line) -> Iterator[Parsed]:
        if self.above_header and line.number <= self.header.number:
            self.above_header = line.number < self.header.number
            return
        self.above_header = False
        yield from self._take(deque([line]))

    def end(self) -> Iterator[Parsed]:
        while self.held:
            waiting: deque[Line] = deque()
            yield self._give_up(waiting)
            yield from self._take(waiting)

    def _name_columns(self, names: tuple[str, ...]) -> None:
        self.names = [name if name not in names[:at] else f"{name} {at + 1}" for at, name in enumerate(names)]
        self.layout = layout_of(self.names)

    def _take(self, waiting: deque[Line]) -> Iterator[Parsed]:
        separator = self.header.separator
        while waiting:
            line = waiting.popleft()
            if not self.held and _NO_CONTENT.fullmatch(line.text):
                continue
            self.held.append(line)
            if len(self.held) > 1 and (len(self.held) > MAX_ROW_LINES or self._starts_row(line)):
                yield self._give_up(waiting)
                continue
            try:
                cells = _split([held.text for held in self.held], separator, strict=True)
            except csv.Error as error:
                if "end of data" in str(error):
                    continue
                if len(self.held) > 1:
                    yield self._give_up(waiting)
                    continue
                cells = line.text.split(separator)  # Its quotes are only part of the text.
            number, self.held = self.held[0].number, []
            try:
                yield from self._row(cells)
            except InputError as error:
                yield bad_line(number, error)

    def _starts_row(self, line: Line) -> bool:
        """Whether a line is plainly a row of its own, and so not the rest of a quoted cell."""
        cells = _cells(line.text, self.header.separator)
        dated = dict(zip(self.names, cells, strict=False)).get(self.layout.time or "", "")
        return len(cells) == len(self.names) > 1 and bool(whole_stamp(dated)) and '"' not in line.text

    def _give_up(self, waiting: deque[Line]) -> Parsed:
        """Blame the first held line, and put the others back to be read as rows."""
        first, *others = self.held
        self.held = []
        waiting.extendleft(reversed(others))
        return bad_line(first.number, "a quoted cell is never closed")

    def _row(self, cells: list[str]) -> Iterator[Parsed]:
        width = len(self.names)
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if {cell.strip() for cell in cells} == set(self.header.names):
            self._name_columns(tuple(cell.strip() for cell in cells))  # Joined or rotated files repeat it.
            return
        if cells[0].startswith("#") and len([cell for cell in cells if cell]) == 1 < width:
            return
        if len(cells) > width:
            if self.names[-1] not in self.layout.texts:
                raise InputError(f"has {len(cells)} cells, but the header has {width}")
            cells[width - 1 :] = [self.header.separator.join(cells[width - 1 :])]  # Typed without quotes.
        record = {name: cell.strip() for name, cell in zip(self.names, cells, strict=False)}
        if not self.layout.time:
            self._find_time(record)
        text = self.layout.text(record) if self.layout.texts else self._other_cells(record)
        yield self.layout.reading(record, text, self.calendar, decimal_comma=self.header.separator == ";")

    def _find_time(self, record: dict[str, str]) -> None:
        """Know columns of times and dates by their content, whatever they are called."""
        for name, cell in record.items():
            if name not in self.layout.texts and (stamp := whole_stamp(cell)):
                if stamp.clock:
                    self.layout = replace(self.layout, time=self.layout.time or name)
                else:
                    self.layout = replace(self.layout, date=self.layout.date or name)

    def _other_cells(self, record: dict[str, str]) -> str:
        """The text of a table with no column for it, such as a sensor's."""
        used = (self.layout.time, self.layout.date, self.layout.stream, self.layout.location)
        names = [name for name in self.names if name and name not in used]
        if len(names) == 1 and any(letter.isalpha() for letter in record.get(names[0], "")):
            return record[names[0]]
        return "; ".join(f"{name}: {record[name]}" for name in names if record.get(name))


def _split(lines: list[str], separator: str, *, strict: bool) -> list[str]:
    text = "\n".join(lines)
    if '"' not in text:
        return text.split(separator)
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=strict))


def _cells(text: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in _split([text], separator, strict=False)]
    except csv.Error:  # A cell past the library's limit.
        return []
