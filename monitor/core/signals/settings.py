"""The [signals] section of the config, and its [[conditions]]."""

import hashlib
import re
from datetime import time
from functools import cached_property, lru_cache
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat, model_validator

from monitor.core.signals.kinds import ROOM_MARK, Kind, is_meant_by
from monitor.core.signals.states import Meaning, meaning
from monitor.core.types import Settings, Severity

THERMOSTAT_GAP = 600.0  # Seconds without power after which a heater is off, and not just between two bursts.
_YEAR = 366 * 86_400
_GENERAL = ("on", "off", "true", "false", "open", "opened", "closed")  # Each stands for all of its sense.

Name = Annotated[str, Field(min_length=1, max_length=500)]
Seconds = Annotated[StrictFloat, Field(ge=0, le=_YEAR)]


def _time_of_day(value: object) -> time:
    written = value.isoformat() if isinstance(value, time) else value
    if not isinstance(written, str) or not re.fullmatch(r"([01]?\d|2[0-3])(:[0-5]\d){1,2}|24:00", written):
        raise ValueError('a time of day is written like "22:00"')
    hour, minute, *second = map(int, written.split(":"))
    return time(hour % 24, minute, second[0] if second else 0)


def _states(value: object) -> object:
    listed = value if isinstance(value, list | tuple) else [value]
    return [str(one).lower() if isinstance(one, bool | int | float) else one for one in listed]


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError('no such time zone: write one like "Europe/Lisbon"') from None
    return name


TimeOfDay = Annotated[time, BeforeValidator(_time_of_day)]


@lru_cache(maxsize=4096)
def _choices(pattern: str) -> list[list[str]]:
    return [choice.strip().casefold().split("*") for choice in pattern.split("|")]


def is_pattern(name: str) -> bool:
    return "*" in name or "|" in name


def matches(pattern: str, entity: str) -> bool:
    """In any letter case. A star stands for any run of characters, and a bar separates choices.

    >>> matches("door.*|*_door", "binary_sensor.Front_Door")
    True
    """
    name = entity.partition(ROOM_MARK)[0].casefold()
    return any(pieces[-1] in name and _fits(name, *pieces) for pieces in _choices(pattern))


@lru_cache(maxsize=32_768)
def reads(pattern: str, entity: str, device_class: str | None = None) -> bool:
    """Whether a condition's pattern stands for an entity."""
    choices = (choice for choice in pattern.split("|") if matches(choice, entity))
    return any("*" not in choice or is_meant_by(choice, entity, device_class) for choice in choices)


def _fits(name: str, first: str, *others: str) -> bool:
    if not others or not name.startswith(first):
        return name == first
    place = len(first)
    for piece in others[:-1]:
        if (place := name.find(piece, place)) < 0:
            return False
        place += len(piece)
    return name[place:].endswith(others[-1])


class Clause(Settings, frozen=True, serialize_by_alias=True):
    """One test of a condition."""

    entity: Name
    states: Annotated[tuple[Name, ...], BeforeValidator(_states)] = Field(default=(), alias="is")
    above: StrictFloat | None = None
    below: StrictFloat | None = None
    every: bool = False  # All the entities that the pattern matches must pass.
    # Seconds for which it may fail while `for` runs on. None: a thermostat's gaps for watts, and else none.
    gap: Seconds | None = None

    @cached_property
    def choices(self) -> list[str]:
        return [choice.strip() for choice in self.entity.split("|")]

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if bool(self.states) == (self.above is not None or self.below is not None):
            raise ValueError("a test needs either `is`, or `above` or `below`")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("no number is both above and below these: write two conditions")
        return self

    def passes(self, state: Meaning) -> bool:
        if self.states:
            return any(_is(state, meaning(wanted)) for wanted in self.states)
        number, above, below = state.number, self.above, self.below
        return number is not None and (above is None or number > above) and (below is None or number < below)


def _is(state: Meaning, wanted: Meaning) -> bool:
    if wanted.word in _GENERAL:
        return state.on == wanted.on
    return state.word == wanted.word or (wanted.number is not None and state.number == wanted.number)


class Condition(Settings, frozen=True, serialize_by_alias=True):
    hazard: Name
    reason: str = ""
    advice: str = "Check on it now."
    severity: Severity = "warning"
    stream: str | None = None  # The one that it is raised on. None: each that has its first entity.
    clauses: tuple[Clause, ...] = Field(alias="all", min_length=1)
    lasting: Seconds = Field(default=0.0, alias="for")
    between: tuple[TimeOfDay, TimeOfDay] | None = None
    times: int = Field(default=1, ge=1, le=1000)
    within: Seconds | None = None
    apart: Seconds = 0.0  # Times that are closer together count as one.
    absent: bool = False  # The hazard is that the tests are not passed.
    unless: tuple[Clause, ...] = ()  # It is suspended while any of these is passed.

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.times > 1) != bool(self.within):
            raise ValueError("a count needs both `times`, of 2 or more, and `within`")
        if self.absent and (self.times > 1 or not (self.lasting or self.between)):
            raise ValueError("an absence needs `for` or `between`, and takes no `times`")
        if any(clause.gap for clause in (self.tests if self.absent else self.unless)):
            raise ValueError("`gap` is for a test in `all`, and not for an absence")
        if self.between is not None:
            if self.between[0] == self.between[1]:
                raise ValueError("`between` needs two different times; leave it out for the whole day")
            if self.lasting >= self.hours:
                raise ValueError("`for` counts only within `between`, and so must be shorter than that")
        return self

    @property
    def tests(self) -> tuple[Clause, ...]:
        return (*self.clauses, *self.unless)

    @property
    def joins(self) -> bool:
        """Whether it may read several streams."""
        return len(self.tests) > 1 or self.absent or self.clauses[0].every

    @cached_property
    def hours(self) -> float:
        """The seconds of a day that lie in `between`."""
        start, end = (3600 * t.hour + 60 * t.minute + t.second for t in self.between or (time(), time()))
        return (end - start) % 86_400 or 86_400

    @cached_property
    def key(self) -> str:
        """Stays the same across restarts, while the condition means the same."""
        said = self.model_dump_json(exclude={"reason", "advice", "severity"}, exclude_defaults=True)
        return hashlib.sha256(said.encode()).hexdigest()[:8]

    @cached_property
    def subject(self) -> Clause | None:
        """The test whose pattern has each of its entities watched apart."""
        return next(
            (c for c in self.clauses if is_pattern(c.entity) and not c.every and not self.absent), None
        )


class SignalSettings(Settings, frozen=True):
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None  # The home's. None: this machine's.
    # What each is, by name or pattern, where the guess is wrong.
    entities: dict[Name, Literal[Kind, "nothing"]] = Field(default_factory=dict)
    # Quiet seconds after which the model is asked about the signals. None: ASK_AFTER for a chat model only.
    ask_after: Annotated[StrictFloat, Field(gt=0, le=_YEAR)] | Literal[False] | None = None


ASK_AFTER = 600.0
