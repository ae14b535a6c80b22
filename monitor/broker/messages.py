"""What travels through the broker. A change that old readers would misread needs a new version."""

import math
import uuid
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError, model_validator

from monitor.core.batch import Problem
from monitor.core.effects import Effect
from monitor.core.errors import InputError, explain
from monitor.core.inputs import End, Input, Lost, Observed, Silence, Tune
from monitor.core.readings import Reading
from monitor.sources.logs import parse_event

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
    happened: Annotated[Observed | Lost | End, Field(discriminator="type")]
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

    @classmethod
    def of(cls, reading: Reading, stream: str) -> Self:
        """`stream` is for a reading that names none."""
        return cls(
            stream=reading.stream or stream,
            text=reading.text or "",
            time=reading.time,
            location=reading.location,
            clock=reading.clock,
        )


class Control(Message, frozen=True):
    """A person's silence or threshold."""

    type: Literal["control"] = "control"
    stream: str
    happened: Annotated[Silence | Tune, Field(discriminator="type")]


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


class Timer(Message, frozen=True):
    """Puts `then` in its lane after `seconds`; a Gone, only once its publisher is."""

    seconds: float = Field(ge=0, le=1e9)
    then: Annotated[Wake | Gone, Field(discriminator="type")]


class Step(BaseModel, frozen=True):
    """One step of a stream's Watcher."""

    epoch: str
    happened: Input
    effects: tuple[Effect, ...]


class Outcome(Message, frozen=True):
    """All that came of one message of a lane."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    stream: str
    steps: tuple[Step, ...] = ()
    problems: tuple[Problem, ...] = ()
    evidence: dict[str, bytes] = {}  # The JPEGs that its alerts cite, by frame key.
    shelf: dict[str, int] = {}  # Where the frames that it shows can be found, for a while.


_LANE_MESSAGE: TypeAdapter[LaneMessage] = TypeAdapter(Annotated[LaneMessage, Field(discriminator="type")])


def read_lane_message(data: bytes, lane: str) -> LaneMessage:
    """Read one of the above, or a log event as it would stand in a JSON Lines file. Raises InputError."""
    if b'"monitor_version"' not in data:
        return Pushed.of(parse_event(data), lane)
    try:
        return _LANE_MESSAGE.validate_json(data)
    except ValidationError as error:
        raise InputError(explain(error)) from None
