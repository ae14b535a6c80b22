"""Everything that can happen to a Watcher. Each input carries the stream time at which it happens."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from monitor.core.policies.lessons import Lesson
from monitor.core.signals.tracked import Signal
from monitor.core.types import MAX_WATCH_FOR, Assessment, Observation


class Observed(BaseModel, frozen=True):
    type: Literal["observed"] = "observed"
    observation: Observation
    # The picture that a frame refers to. The Watcher never reads it, and it is never serialised.
    jpeg: SkipJsonSchema[bytes | None] = Field(default=None, exclude=True, repr=False)

    @property
    def time(self) -> float:
        return self.observation.time


class Shared(BaseModel, frozen=True):
    """How some signals of the home's other streams now stand. Each one's `since` counts from `time`."""

    type: Literal["shared"] = "shared"
    time: float
    signals: dict[str, Signal] = {}
    recalled: bool = False  # They are states, and no new acts.


class Replied(BaseModel, frozen=True):
    """The assessment of query `number` has arrived."""

    type: Literal["replied"] = "replied"
    time: float
    number: int
    assessment: Assessment


class Tick(BaseModel, frozen=True):
    type: Literal["tick"] = "tick"
    time: float


class Lost(BaseModel, frozen=True):
    """The source stopped giving observations. The next one ends the blind stretch."""

    type: Literal["lost"] = "lost"
    time: float
    cause: str


class Regained(BaseModel, frozen=True):
    """The source can be read, and has given all that it holds."""

    type: Literal["regained"] = "regained"
    time: float


class Unreadable(BaseModel, frozen=True):
    """A part of the source, such as a bad line, never became an observation."""

    type: Literal["unreadable"] = "unreadable"
    time: float
    cause: str


class Stalled(BaseModel, frozen=True):
    """The model has not answered, and the driver goes on waiting for it."""

    type: Literal["stalled"] = "stalled"
    time: float
    cause: str


class Behind(BaseModel, frozen=True):
    """Frames up to `until` are on their way already, so ask about none before then."""

    type: Literal["behind"] = "behind"
    time: float
    until: float


class Restarted(BaseModel, frozen=True):
    """The monitor stopped at `time`, and is back after `down` seconds, without its frames or its query."""

    type: Literal["restarted"] = "restarted"
    time: float
    down: float
    stream: str  # Its name in this run.
    backlog: bool = False  # The source will give what happened meanwhile, each thing with its own time.


class Dismiss(BaseModel, frozen=True):
    """A person has seen what was missed, and gives up on the source if that is lost."""

    type: Literal["dismiss"] = "dismiss"
    time: float


class Silence(BaseModel, frozen=True):
    """Hold alerts for some seconds: all of them, or those like `hazard`. Zero lifts every silence."""

    type: Literal["silence"] = "silence"
    time: float
    seconds: float = Field(ge=0)
    hazard: str | None = None
    only: bool = False  # With zero seconds, lift just the silence that `hazard` names.


class Tune(BaseModel, frozen=True):
    """Change the confidence that an alert needs. None goes back to the config's."""

    type: Literal["tune"] = "tune"
    time: float
    threshold: float | None = Field(ge=0, le=1)


class WatchFor(BaseModel, frozen=True):
    """What the person wants a chat model to warn of, in their own words. An empty text clears it."""

    type: Literal["watch_for"] = "watch_for"
    time: float
    text: str = Field(max_length=MAX_WATCH_FOR)


class LookNow(BaseModel, frozen=True):
    """Ask about the newest frame, or else the next one, whatever the trigger says."""

    type: Literal["look_now"] = "look_now"
    time: float


class Teach(BaseModel, frozen=True):
    """All that the stream's false-alarm marks now teach, in place of what they taught before."""

    type: Literal["teach"] = "teach"
    time: float
    lessons: tuple[Lesson, ...]


class End(BaseModel, frozen=True):
    """No observation will follow. What is unseen is asked about at once."""

    type: Literal["end"] = "end"
    time: float
    stopped: bool = False  # The monitor is closing: ask no more, and report waiting log events as missed.
    kept: bool = False  # But a checkpoint keeps them for the next run.


Control = Silence | Tune | Dismiss | Teach | WatchFor | LookNow  # What a person can tell a stream.
Input = Annotated[
    Observed
    | Shared
    | Replied
    | Tick
    | Lost
    | Regained
    | Unreadable
    | Stalled
    | Behind
    | Restarted
    | Control
    | End,
    Field(discriminator="type"),
]
