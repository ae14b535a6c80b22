"""Reads the shipped rules, and applies the user's file to them."""

import difflib
import functools
import json
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from monitor.core.errors import InputError, explain
from monitor.core.types import Settings
from monitor.rules.rule import Rule
from monitor.tomlfile import read_toml

USER_TOPIC = "user"


class _UserFile(Settings, frozen=True):
    version: Literal[1]
    off: tuple[str, ...] = ()
    off_topics: tuple[str, ...] = ()
    rule: tuple[dict[str, Any], ...] = ()


class _Merged(Settings, frozen=True):
    """A rule that once shipped, and is now part of another. Users' files may still name it."""

    id: str
    topic: str
    into: str


def load_rules(user_file: Path | None = None) -> tuple[Rule, ...]:
    """The shipped rules, with those that the user's file adds, overrides or turns off."""
    if user_file is None:
        return _shipped()
    table = read_toml(user_file.expanduser())
    try:
        return _apply(_validate(table), _shipped())
    except InputError as error:
        raise InputError(f"rules file {user_file}: {error}") from None


@functools.cache
def _merged() -> dict[str, _Merged]:
    lines = (files("monitor.rules") / "merged.jsonl").read_bytes().splitlines()
    return {old.id: old for old in map(_Merged.model_validate_json, lines)}


def current_id(name: str) -> str:
    """The id under which a rule ships today."""
    return _merged()[name].into if name in _merged() else name


@functools.cache
def _shipped() -> tuple[Rule, ...]:
    folder = files("monitor.rules") / "data"
    return tuple(
        Rule.model_validate({**json.loads(line), "topic": file.name.removesuffix(".jsonl")})
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith(".jsonl")
        for line in file.read_bytes().splitlines()
        if line.strip()
    )


def _validate(table: dict[str, Any]) -> _UserFile:
    if table.get("version") != 1:
        raise InputError("must begin with `version = 1`, the only version that this release reads")
    try:
        return _UserFile.model_validate(table)
    except ValidationError as error:
        raise InputError(explain(error)) from None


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
        now = current_id(name)
        base = rules[now].model_dump() if now in rules else {"topic": USER_TOPIC}
        try:
            rules[now] = Rule.model_validate(base | fields | {"id": now})
        except ValidationError as error:
            kind = "rule" if now in rules else "new rule"
            raise InputError(f"{kind} {name!r}: {explain(error)}") from None

    _check_known("off", changes.off, {*rules, *_merged()})
    _check_known("off_topics", changes.off_topics, {rule.topic for rule in (*shipped, *rules.values())})
    off = {current_id(name) for name in changes.off}
    # A rule that the user wrote out by id is wanted, even in a topic that is off.
    wanted = {current_id(name) for name in written if name not in changes.off}
    in_topics = {rule.id for rule in rules.values() if rule.topic not in changes.off_topics}
    in_topics |= {old.into for old in _merged().values() if old.topic not in changes.off_topics}
    on = wanted | (in_topics - off)
    return tuple(rule for rule in rules.values() if rule.id in on)


def _check_known(key: str, names: tuple[str, ...], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name[:100], known, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise InputError(f"{key}: there is no {name[:100]!r}{hint}")
