"""What is seen, asked and found."""

import math
from dataclasses import dataclass, field
from typing import Literal, Self, TypeVar, cast

from pydantic import AliasChoices, BaseModel, Field, InstanceOf
from pydantic.fields import FieldInfo
from pydantic.json_schema import SkipJsonSchema

from monitor.core.readings import Image, is_bare
from monitor.core.scene import Track, ZoneFact

T = TypeVar("T")

Severity = Literal["advisory", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = ("advisory", "warning", "critical")

EMPTY_TOKENS = 6  # Of an observation's tag in a prompt.
PATCH = 32  # Pixels. Hosted models charge about one token for each such square of a picture.
USUAL_FRAME = (640, 360)  # The size of a frame that does not give one.
SMALL_FRAME = 320  # Pixels along the longest side of every frame in a request but the newest.
MAX_WATCH_FOR = 500  # Characters.
ZONE_RULE = "zone:"  # With the zone's name, the rule of its hazard.
SIGNAL_RULE = "signal:"  # With an entity, the rule of an alarm's or an appliance's hazard.
CONDITION_RULE = "condition:"
NO_QUERY = -1  # In place of a query's number, for a hazard that no model found.


def rank(severity: Severity) -> int:
    """Order severities: the worse, the higher."""
    return SEVERITIES.index(severity)


def sparse(default: T) -> T:
    """The default of a field that few have, and that the others leave out of their JSON."""
    return Field(default=default, exclude_if=lambda value: value == default)


def stored_as(name: str, earlier: str) -> FieldInfo:
    """Annotates a field that an earlier release stored under another key."""
    return cast(FieldInfo, Field(validation_alias=AliasChoices(name, earlier)))


def shrunk(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """A picture's width and height, once it fits that many pixels."""
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


class Settings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A section of the config. A misspelt key is an error, never a silent default."""


@dataclass(frozen=True, slots=True)
class SmallPicture:
    """Holds a frame's pixels. They follow from its JPEG, so they take no part in comparing observations."""

    pixels: Image | None = field(default=None, compare=False)


class Observation(BaseModel, frozen=True):
    """One frame or one log event."""

    stream: str
    index: int  # From 0, after sampling and before thinning.
    time: float  # Seconds since the stream's first observation.
    text: str | None = None
    location: str | None = None
    clock: str | None = None  # The time of day as the log gave it; night matters to some hazards.
    entity: str | None = None  # With `state`: the signal that this event sets.
    state: str | None = None
    device_class: str | None = None
    entity_name: str | None = sparse(None)
    recalled: bool = sparse(False)  # See Reading.
    # For the hours of a condition: seconds since 1970, in UTC if `utc`, and else by the local clock.
    date: float | None = sparse(None)
    utc: bool = sparse(False)
    frame: str | None = None  # The key of a JPEG that is kept outside the Watcher's state.
    size: tuple[int, int] = sparse(USUAL_FRAME)  # The width and height of that JPEG.
    # The same whenever its file is read again, however that has grown. None if it comes from no file.
    digest: str | None = None
    # Cheap measures from 0 to 1, for triggers and context policies. None means "not measured".
    motion: float | None = None  # Share of the picture that changed since the frame before.
    novelty: float | None = None  # How unlike the recent scene the picture is.
    drift: float = sparse(0.0)  # Share that changed too slowly to be motion, given once it has added up.
    risk: float | None = None  # How much a cheap look suggests an accident.
    flaw: str | None = sparse(None)  # Why the picture shows nothing, if it is black, covered or frozen.
    tracks: tuple[Track, ...] = sparse(())  # Only a camera with a zone has these.
    zones: tuple[ZoneFact, ...] = sparse(())
    # It is never serialised, so no checkpoint, journal or message grows by it.
    small: SkipJsonSchema[InstanceOf[SmallPicture]] = Field(default=SmallPicture(), exclude=True, repr=False)

    @property
    def pixels(self) -> Image | None:
        """The frame at 64 pixels along its longest side, for policies. None once it has been stored."""
        return self.small.pixels

    @property
    def bare(self) -> bool:
        """Whether it is a signal and nothing else, and so needs no model."""
        return self.frame is None and is_bare(self.text, self.entity, self.state)

    @property
    def signals(self) -> dict[str, str]:
        """The state of each entity that it speaks of."""
        own = {} if self.entity is None or self.state is None else {self.entity: self.state}
        for fact in self.zones:
            own |= fact.signals
        return own

    @property
    def eventful(self) -> bool:
        """Something new has come into view, or is heading for a zone, or has just got there."""
        closing = any(fact.confidence >= 0.25 and fact.lasted < 1 for fact in self.zones)
        return closing or any(track.new for track in self.tracks)

    @property
    def tokens(self) -> int:
        """A rough size in a prompt, the same for every model so that windows are too."""
        return self.tokens_at(self.size)

    def tokens_at(self, size: tuple[int, int]) -> int:
        written = len((self.text or "").encode()) + len((self.location or "").encode())
        patches = math.ceil(size[0] / PATCH) * math.ceil(size[1] / PATCH) if self.frame else 0
        return EMPTY_TOKENS + written // 4 + patches


class Hazard(BaseModel, frozen=True):
    """One thing that is about to go wrong."""

    hazard: str
    reason: str = ""
    advice: str = ""
    severity: Severity = "warning"
    confidence: float = Field(default=1.0, ge=0, le=1)
    evidence: tuple[int, ...] = ()  # Indexes of the observations that show it.
    rule: str | None = None  # The id of the rule that it breaks.
    repeats: int | None = None  # Its place in the query's open hazards, if the model says it is one of them.
    arrives_in: float | None = sparse(None)  # Seconds until a track reaches its zone; 0 if it is inside.

    @property
    def exact(self) -> bool:
        """Whether a zone or a signal raised it. Then its rule says which it is, and no model ends it."""
        return self.rule is not None and self.rule.startswith((ZONE_RULE, SIGNAL_RULE, CONDITION_RULE))


class Usage(BaseModel, frozen=True):
    """What model calls used. Cost is in the currency of the configured prices."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=self.cost + other.cost,
        )


class Exchange(BaseModel, frozen=True):
    """The text of one model call, for people who want to see what was sent and what came back."""

    sent: str
    received: str


class Assessment(BaseModel, frozen=True):
    """Hazards found, or clear, or unassessed with a cause."""

    hazards: tuple[Hazard, ...] = ()
    cause: str | None = None  # Set when, and only when, the window could not be assessed.
    final: bool = False  # Asking again at once can't help: a wrong key, a spent budget, a foreign language.
    outage: bool = False  # The model gave no answer, and would have given none to any other window.
    usage: Usage = Usage()
    latency: float = 0.0  # Seconds that the assessor took.
    exchanges: tuple[Exchange, ...] = ()
    # What a chat model adds about a camera:
    scene: str = sparse("")  # What it saw, in a sentence.
    notes: tuple[str, ...] | None = sparse(None)  # All that it wants kept. None leaves the notes as they are.
    look_again: float | None = sparse(None)  # Seconds after which it wants to see the scene, changed or not.

    @classmethod
    def unassessed(cls, cause: str, *, final: bool = False, outage: bool = False) -> Self:
        return cls(cause=cause, final=final, outage=outage)

    @property
    def status(self) -> Literal["hazard", "clear", "unassessed"]:
        if self.cause is not None:
            return "unassessed"
        return "hazard" if self.hazards else "clear"


class HeldSignal(BaseModel, frozen=True):
    """A signal, and for how long it has been so."""

    entity: str
    state: str
    seconds: float


class Note(BaseModel, frozen=True):
    """A lasting fact that the model wrote down about a scene."""

    text: str
    since: float  # When it was first seen.


class Query(BaseModel, frozen=True):
    """A window that was cut, and is to be assessed."""

    type: Literal["query"] = "query"
    stream: str
    number: int
    time: float
    window: tuple[Observation, ...]  # Oldest first.
    fresh: tuple[int, ...]  # Indexes of the observations in the window that are not yet assessed.
    open_hazards: tuple[str, ...] = ()  # What the person has already been told.
    signals: tuple[HeldSignal, ...] = sparse(())  # Those that matter most, as they are now.
    notes: tuple[Note, ...] = sparse(())
    watch_for: str = sparse("")  # What the person asked to be warned of, in their own words.

    @classmethod
    def about(cls, seen: Observation) -> Self:
        """No model is asked this. It tells a policy or an alert which observation a hazard was found in."""
        return cls(stream=seen.stream, number=NO_QUERY, time=seen.time, window=(seen,), fresh=())

    @property
    def fresh_observations(self) -> list[Observation]:
        return [o for o in self.window if o.index in self.fresh]

    def size_of(self, frame: Observation) -> tuple[int, int]:
        """The size at which a chat model is shown it: the newest frame whole, and the others small."""
        newest = next((o for o in reversed(self.window) if o.frame is not None), frame)
        return frame.size if frame.index == newest.index else shrunk(frame.size, SMALL_FRAME)

    @property
    def tokens(self) -> int:
        """The rough size of the window in a prompt."""
        return sum(o.tokens_at(self.size_of(o)) if o.frame else o.tokens for o in self.window)
