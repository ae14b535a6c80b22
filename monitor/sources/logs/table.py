"""Logs saved as tables: CSV, TSV and their kin."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from monitor.core.errors import InputError
from monitor.sources.logs.form import Found, Line, LogForm, Title, bad_line
from monitor.sources.logs.lines import read_line, read_title
from monitor.sources.logs.records import INEXACT, MAX_NAME, read_record, role_of, roles_in
from monitor.sources.logs.settings import HEAD_WIDTH, MAX_LINE, MAX_ROW_LINES
from monitor.sources.logs.stamps import whole_stamp

_NO_CONTENT = re.compile(r"[-=:|,;\"\s]*|sep=.")  # Blank rows, Markdown's rule, and Excel's hint.
_BOUNDS = re.compile(r"(start|begin|from|end|stop|to|until)(?:s|ed)?(?:[ _]?(?:time|date|at))?", re.I)
csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))


def match_header(text: str, under: str | None, *, in_prose: bool) -> tuple[str, list[str]] | None:
    """The separator and the names of a header, judged by those names or else by the row under it."""
    for separator in sorted(",;\t|", key=text.count, reverse=True):
        names, row = _cells(text.lstrip("# "), separator), _cells(under or "", separator)
        filled = [name for name in names if name]
        if len(filled) < 2 or any(whole_stamp(name) or name.endswith((":", "!")) for name in filled):
            continue
        known = [role for name in filled if (role := role_of(name))]
        roles = {role for role, _ in known}
        if (roles & {"time", "date"} and roles & {"text", "detail", "state"}) or _intervals(tuple(filled)):
            return separator, names
        # Anything less could be a sentence with a comma, such as "Dinner time, living room".
        if any(len(name) > MAX_NAME or len(name.split()) > 4 or name[0].isdigit() for name in filled):
            continue
        if any(role in ("time", "text", "entity") and rank < INEXACT for role, rank in known):
            fits = under is None or len(row) > 1 or len(roles) > 1
        else:
            timed = any(map(whole_stamp, row[:1] if ", " in text else row))
            counted = "time" in roles and any(cell[:1].isdigit() for cell in row)
            fits = len(row) == len(names) and (counted or (timed and not in_prose))
        if fits:
            return separator, names
    return None


@dataclass(slots=True)
class TableForm(LogForm):
    """One event a row."""

    separator: str
    names: list[str]
    above: bool = True  # The header is yet to come.
    roles: dict[str, str] = field(default_factory=dict)
    held: list[Line] = field(default_factory=list)  # A row whose quoted cell is still open.
    kind: Literal["table"] = "table"

    def feed(self, line: Line) -> Iterator[Found]:
        if not self.held and _NO_CONTENT.fullmatch(line.text):
            return
        if self.above:
            self.above = not self.is_header(line.text)
            if self.above:
                yield from read_title(line._replace(text=line.text.rstrip(self.separator)), self.calendar)
            elif not any(map(role_of, self.names)):
                yield Title(*line)
            return
        self.held.append(line)
        if len(self.held) > 1 and (len(self.held) > MAX_ROW_LINES or self._starts_row(line.text)):
            yield from self._give_up()
            return
        try:
            text = "\n".join([held.text for held in self.held]) if len(self.held) > 1 else line.text
            cells = _cells(text, self.separator, strict=True)
        except csv.Error as error:
            if "end of data" in str(error):
                return
            if len(self.held) > 1:
                yield from self._give_up()
                return
            cells = line.text.split(self.separator)  # Its quotes are only part of the text.
        first, self.held = self.held[0], []
        try:
            yield from self._row(first, cells)
        except InputError as error:
            yield bad_line(first.number, error, "".join(cells) + ".")

    def end(self) -> Iterator[Found]:
        while self.held:
            yield from self._give_up()

    def is_header(self, text: str) -> bool:
        return _cells(text[:HEAD_WIDTH].lstrip("# "), self.separator) == self.names

    def _starts_row(self, text: str) -> bool:
        """Whether a line is plainly a row of its own, and so not the rest of a quoted cell."""
        cells = text.split(self.separator)
        return len(cells) == len(self.names) > 1 and '"' not in text and any(map(whole_stamp, cells))

    def _give_up(self) -> Iterator[Found]:
        """Blame the first held line, and read the others as rows."""
        (first, *others), self.held = self.held, []
        yield bad_line(first.number, "a quoted cell is never closed")
        for line in others:
            yield from self.feed(line)

    def _row(self, line: Line, cells: list[str]) -> Iterator[Found]:
        width = len(self.names)
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        # Joined or rotated files repeat the header.
        if cells and cells[0].strip() in self.names and {cell.strip() for cell in cells} == set(self.names):
            self.names = [cell.strip() for cell in cells]
            return
        if line.text.startswith("#") and sum(map(bool, cells)) == 1 < width:
            yield from read_line(line._replace(text=max(cells).strip()), self.calendar)
            return
        if (columns := _intervals(tuple(self.names))) is not None:
            # Such tables are often lined up with extra tabs.
            row = dict(zip(self.names, cells, strict=False))
            if len(cells) != width:
                row = dict(zip(filter(None, self.names), filter(str.strip, cells), strict=False))
            start, end, entity, room = (row.get(name, "").strip() for name in columns)
            for time, state in [(start, "on"), (end, "off")][: 1 + bool(end)]:
                yield from read_record(
                    {"time": time, "entity": entity, "state": state, "room": room}, self.calendar
                )
            return
        if len(cells) > width:
            if (role_of(self.names[-1]) or ("",))[0] not in ("text", "detail"):
                raise InputError(f"has {len(cells)} cells, but the header has {width}")
            cells[width - 1 :] = [self.separator.join(cells[width - 1 :])]  # Typed without quotes.
        record = dict(zip(self.names, map(str.strip, cells), strict=False))
        if len(record) < width:  # The row is short, or two columns have one name.
            record = dict.fromkeys(self.names, "")
            for at, (name, cell) in enumerate(zip(self.names, cells, strict=False)):
                record[f"{name} {at + 1}" if record[name] else name] = cell.strip()
        self.roles = self.roles or dict(roles_in(record))
        if "time" not in self.roles:  # Columns of times and dates are also known by their content.
            for name, cell in record.items():
                if name not in (self.roles.get("text"), self.roles.get("detail")) and (
                    at_ := whole_stamp(cell)
                ):
                    self.roles.setdefault("time" if at_.clock else "date", name)
        yield from read_record(record, self.calendar, self.roles, comma=self.separator == ";")


@lru_cache(maxsize=32)
def _intervals(names: tuple[str, ...]) -> tuple[str, str, str, str] | None:
    """The columns of a table of the times for which sensors were on: start, end, sensor and room."""
    if len(bounds := [name for name in names if _BOUNDS.fullmatch(name)]) != 2:
        return None
    roles = {name: role[0] for name in names if (role := role_of(name))}
    places = [name for name, role in roles.items() if role == "location"]
    # With two places, the first says what the sensor is fixed to.
    sensors = [name for name, role in roles.items() if role in ("entity", "device")] or places[:-1]
    if not sensors or {"text", "detail", "state"} & {*roles.values()}:
        return None
    return bounds[0], bounds[1], sensors[0], places[-1] if places else "-"


def _cells(text: str, separator: str, *, strict: bool = False) -> list[str]:
    """Strictly, they are as written, and bad quotes raise csv.Error."""
    cells = text.split(separator)
    if '"' in text:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=strict))
    return cells if strict else [cell.strip() for cell in cells]
