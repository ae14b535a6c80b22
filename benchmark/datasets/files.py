"""Reads the small files that hold labels, however they were saved."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from monitor.core.errors import InputError, explain
from monitor.encoding import encoding_of
from monitor.sources.logs.splitting import check_not_binary, check_text

T = TypeVar("T")

MAX_BYTES = 256 << 20
_SEPARATORS = ",;\t|"
_TITLE_LINES = 10
_NOTHING = frozenset({"", "-", "--", "na", "n/a", "#n/a", "nan", "none", "null"})


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB")
    data = path.read_bytes()
    check_not_binary(data[:4096], None, path)
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InputError(f"{path} is not valid {encoding}; save it as UTF-8") from None
    return re.sub(r"\r\n?", "\n", text.strip("\ufeff\x1a"))


def validate(adapter: TypeAdapter[T], value: object, place: str) -> T:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}") from None


def parse_json(text: str, place: str) -> Any:
    try:
        value = json.loads(text)
        check_text(json.dumps(value, ensure_ascii=False))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not valid JSON: {error}") from None
    return value


def read_json_list(path: Path, adapter: TypeAdapter[T]) -> list[T]:
    items = parse_json(read_text(path), str(path))
    if not isinstance(items, list):
        raise InputError(f"{path} must hold a JSON array of records")
    return [validate(adapter, item, f"{path}, record {number}") for number, item in enumerate(items, 1)]


def parse_json_lines(text: str, adapter: TypeAdapter[T], path: Path) -> list[T]:
    places = ((f"{path}, line {number}", line) for number, line in enumerate(text.split("\n"), 1))
    return [validate(adapter, parse_json(line, place), place) for place, line in places if line.strip()]


def inside(folder: Path, name: str, place: str) -> Path:
    """The file that a data set names. One from elsewhere must not get the user's files sent to a model."""
    relative = Path(name.replace("\\", "/"))
    if not relative.parts or relative.is_absolute() or ".." in relative.parts or "\0" in name:
        raise InputError(f"{place}: {name!r} must name a file inside {folder}")
    return folder / relative


class Row:
    """One row of a table, by column name."""

    def __init__(self, cells: dict[str, str], place: str) -> None:
        self._cells = cells
        self.place = place

    def text(self, column: str) -> str:
        cell = " ".join(self._cells.get(column, "").split())
        return "" if cell.lower() in _NOTHING else cell

    def name(self, column: str) -> str:
        """A file's name, whose inner spaces matter."""
        return self._cells.get(column, "").strip()

    def seconds(self, column: str) -> float | None:
        if not (cell := self.text(column)):
            return None
        try:
            value = _seconds(cell.replace(",", ".").replace("−", "-").removesuffix("s"))
        except ValueError:
            value = math.inf
        if not math.isfinite(value):
            raise InputError(f"{self.place}: {column} is {cell[:40]!r}, not a number of seconds such as 1.5")
        return value


def _seconds(text: str) -> float:
    """Plain seconds, or a player's time such as 1:05.5."""
    if re.fullmatch(r"\d{1,4}(:[0-5]\d){1,2}(\.\d+)?", text):
        return float(sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":")))))
    return float(text)


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    with path.open("rb") as file:
        start = file.read(1 << 16)
    lines = re.split(r"[\r\n]+", start.decode(encoding_of(start), "replace").lstrip("\ufeff"))[:_TITLE_LINES]
    return any(set(columns) <= set(_names(line.split(mark))) for line in lines for mark in _SEPARATORS)


def read_table(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The rows under the first line that names these columns, whichever separator it uses."""
    lines = read_text(path).split("\n")
    top, separator, names = _find_header(lines, columns, path)
    body = io.StringIO("\n".join(lines[top + 1 :]))
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            place = f"{path}, line {top + 1 + reader.line_num}"
            filled = [cell for cell in cells if cell.strip()]
            is_comment = len(filled) == 1 and cells[0].startswith("#")
            if not filled or is_comment or _names(cells) == names:
                continue
            # A row that is cut short would read as a harmless clip.
            if any(cell.strip() for cell in cells[len(names) :]) or len(cells) <= max(
                map(names.index, columns)
            ):
                raise InputError(f"{place} has {len(cells)} cells, but the header has {len(names)}")
            yield Row(dict(zip(names, cells, strict=False)), place)
    except csv.Error as error:
        raise InputError(f"{path}, line {top + 1 + reader.line_num}: check its quotes ({error})") from None


def _find_header(lines: list[str], columns: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    for top, line in enumerate(lines[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            names = _names(line.split(separator))
            if set(columns) <= set(names):
                if twice := next((name for name in columns if names.count(name) > 1), None):
                    raise InputError(f"{path} has two columns named {twice}")
                return top, separator, names
    raise InputError(f"{path} needs a header with the columns {', '.join(columns)}")


def _names(cells: list[str]) -> list[str]:
    bare = (
        re.sub(r"\s*[(\[](s|sec|seconds)[)\]]$", "", cell.strip().strip('"').strip().lower())
        for cell in cells
    )
    return [re.sub(r"[\s-]+", "_", name) for name in bare]
