"""Reads the shipped rules, and applies the user's file to them."""

import codecs
import difflib
import functools
import json
import tomllib
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from monitor.assess.rules.rule import Rule
from monitor.core.errors import InputError, explain
from monitor.core.types import Settings

MAX_FILE_BYTES = 5_000_000
USER_TOPIC = "user"

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


class _UserFile(Settings, frozen=True):
    version: Literal[1]
    off: tuple[str, ...] = ()
    off_topics: tuple[str, ...] = ()
    rule: tuple[dict[str, Any], ...] = ()


def load_rules(user_file: Path | None = None) -> tuple[Rule, ...]:
    """The shipped rules, with those that the user's file adds, overrides or turns off."""
    if user_file is None:
        return _shipped()
    try:
        return _apply(_read(user_file.expanduser()), _shipped())
    except InputError as error:
        raise InputError(f"rules file {user_file}: {error}") from None


@functools.cache
def _shipped() -> tuple[Rule, ...]:
    folder = files("monitor.assess.rules") / "data"
    return tuple(
        Rule.model_validate({**json.loads(line), "topic": file.name.removesuffix(".jsonl")})
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".jsonl")
        for line in file.read_bytes().splitlines()
        if line.strip()
    )


def _read(path: Path) -> _UserFile:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"is larger than {MAX_FILE_BYTES:,} bytes")
    try:
        table = tomllib.loads(_decode(data))
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid TOML: {error}") from None
    if table.get("version") != 1:
        raise InputError("must begin with `version = 1`, the only version that this release reads")
    try:
        return _UserFile.model_validate(table)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def _decode(data: bytes) -> str:
    for encoding, marks in _MARKS.items():
        if data.startswith(marks):
            return data.decode(encoding)
    if b"\0" in data[:2]:  # UTF-16 with no mark: TOML begins with an ASCII character.
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        # A few accents fit many code pages equally well. Western Windows is then the likeliest.
        matches = from_bytes(data)
        best = matches.best()
        if best is None or any(
            "cp1252" in match.could_be_from_charset and match.chaos <= best.chaos + 0.05 for match in matches
        ):
            return data.decode("cp1252", errors="replace")
        return str(best)


def _apply(changes: _UserFile, shipped: tuple[Rule, ...]) -> tuple[Rule, ...]:
    rules = {rule.id: rule for rule in shipped}
    written: set[str] = set()
    for number, fields in enumerate(changes.rule, start=1):
        name = fields.get("id")
        if not isinstance(name, str):
            raise InputError(f"rule {number} needs an id, in quotes")
        if name in written:
            raise InputError(f"rule {name!r} is there twice")
        written.add(name)
        base = rules[name].model_dump() if name in rules else {"topic": USER_TOPIC}
        try:
            rules[name] = Rule.model_validate(base | fields)
        except ValidationError as error:
            kind = "rule" if name in rules else "new rule"
            raise InputError(f"{kind} {name!r}: {explain(error)}") from None

    _check_known("off", changes.off, rules)
    _check_known("off_topics", changes.off_topics, {rule.topic for rule in (*shipped, *rules.values())})
    return tuple(
        rule
        for rule in rules.values()
        # A rule that the user wrote out by id is wanted, even in a topic that is off.
        if rule.id not in changes.off and (rule.id in written or rule.topic not in changes.off_topics)
    )


def _check_known(key: str, names: tuple[str, ...], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name[:100], known, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise InputError(f"{key}: there is no {name[:100]!r}{hint}")
