"""What travels through the broker. A change that old readers would misread needs a new version."""

import math
import uuid
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError, model_validator

from monitor.core.effects import Effect
from monitor.core.errors import InputError, Problem, explain
from monitor.core.inputs import (
    Dismiss,
    End,
    Input,
    LookNow,
    Lost,
    Observed,
    Regained,
    Silence,
    Teach,
    Tune,
    Unreadable,
    WatchFor,
)
from monitor.core.readings import Reading
from monitor.sources.logs import parse_event

BROKER = "(broker)"  # The stream under which it is told what is wrong with no stream in particular.
MAX_FRAME_BYTES = 700_000  # In base64, with its observation, it still fits one message of 1 MiB.


class Message(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    monitor_version: Literal[1] = 1

    def encode(self) -> bytes:
        return self.model_dump_json().encode()


class Sent(Message, frozen=True):
    """What `monitor publish` read from a source."""

    type: Literal["sent"] = "sent"
    stream: str
    epoch: str
    number: int = Field(ge=0)  # From 0 within the stream and epoch, so that what is sent twice is seen once.
    publisher: str = Field(pattern=r"^[0-9a-f]{1,32}$")
    live: bool
    happened: Annotated[Observed | Lost | Regained | Unreadable | End, Field(discriminator="type")]
    jpeg: bytes | None = Field(default=None, max_length=MAX_FRAME_BYTES)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if not math.isfinite(self.happened.time):
            raise ValueError("its time is not a finite number")
        if isinstance(self.happened, Observed) and self.happened.observation.frame and not self.jpeg:
            raise ValueError("a frame needs its jpeg")
        return self


class Pushed(Message, frozen=True):
    """A log event that is pushed, and so is numbered by the worker."""

    type: Literal["event"] = "event"
    stream: str
    text: str
    time: FiniteFloat | None = None  # Seconds on any scale; None for the moment when the broker stored it.
    location: str | None = None
    clock: str | None = None
    entity: str | None = None
    state: str | None = None
    device_class: str | None = None
    entity_name: str | None = None
    recalled: bool = False
    utc: bool = False

    @classmethod
    def of(cls, reading: Reading, stream: str) -> Self:
        """`stream` is for a reading that names none."""
        fields = {name: getattr(reading, name) for name in cls.model_fields if hasattr(reading, name)}
        return cls.model_validate(fields | {"stream": reading.stream or stream, "text": reading.text or ""})

    def reading(self) -> Reading:
        return Reading(**self.model_dump(exclude={"monitor_version", "type"}))


class Control(Message, frozen=True):
    """A person's silence, threshold, dismissal, lessons, words to watch for, or request to look now."""

    type: Literal["control"] = "control"
    stream: str
    happened: Annotated[Silence | Tune | Dismiss | Teach | WatchFor | LookNow, Field(discriminator="type")]


class Wake(Message, frozen=True):
    """The time has come for which a live stream's Watcher asked to be woken."""

    type: Literal["wake"] = "wake"
    stream: str
    due: FiniteFloat  # Unix time.


class Gone(Message, frozen=True):
    """A publisher has stopped giving signs of life."""

    type: Literal["gone"] = "gone"
    stream: str
    epoch: str
    publisher: str = Field(pattern=r"^[0-9a-f]{1,32}$")


LaneMessage = Sent | Pushed | Control | Wake | Gone


class Delayed(Message, frozen=True):
    """Puts `then` in its lane after `seconds`; a Gone, only once its publisher is."""

    seconds: float = Field(ge=0, le=1e9)
    then: Annotated[Wake | Gone, Field(discriminator="type")]


class Reported(BaseModel, frozen=True):
    """One step of a stream's Watcher."""

    epoch: str
    happened: Input
    effects: tuple[Effect, ...]


class Outcome(Message, frozen=True, populate_by_name=True, serialize_by_alias=True):
    """All that came of one message of a lane."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    stream: str
    steps: tuple[Reported, ...] = ()
    problems: tuple[Problem, ...] = ()
    evidence: dict[str, bytes] = {}  # The JPEGs that its alerts cite, by frame key.
    # Where the frames that it shows can be found, for a while.
    frames: dict[str, int] = Field(default={}, alias="shelf")


_LANE_MESSAGE: TypeAdapter[LaneMessage] = TypeAdapter(Annotated[LaneMessage, Field(discriminator="type")])


def read_lane_message(data: bytes, lane: str) -> LaneMessage:
    """Read one of the above, or a log event as it would stand in a JSON Lines file. Raises InputError."""
    if b'"monitor_version"' not in data:
        return Pushed.of(parse_event(data), lane)
    try:
        return _LANE_MESSAGE.validate_json(data)
    except ValidationError as error:
        raise InputError(explain(error)) from None
