"""Everything that can happen to a Watcher. Each input carries the stream time at which it happens."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from monitor.core.policies.lessons import Lesson
from monitor.core.signals.tracked import Signal
from monitor.core.types import MAX_WATCH_FOR, Assessment, Observation, sparse


class _Timed(BaseModel, frozen=True):
    # Time never runs backwards, so an input that is given none happens at the stream's present.
    time: float = 0.0


class Observed(BaseModel, frozen=True):
    type: Literal["observed"] = "observed"
    observation: Observation
    # The picture that a frame refers to. The Watcher never reads it, and it is never serialised.
    jpeg: SkipJsonSchema[bytes | None] = Field(default=None, exclude=True, repr=False)

    @property
    def time(self) -> float:
        return self.observation.time


class Shared(_Timed, frozen=True):
    """How some signals of the home's other streams now stand. Each one's `since` counts from `time`."""

    type: Literal["shared"] = "shared"
    signals: dict[str, Signal] = {}
    recalled: bool = False  # They are states, and no new acts.


class Replied(_Timed, frozen=True):
    """The assessment of query `number` has arrived."""

    type: Literal["replied"] = "replied"
    number: int
    assessment: Assessment


class Tick(_Timed, frozen=True):
    type: Literal["tick"] = "tick"
    date: float | None = sparse(None)  # Unix time, if the system's clock has just been set.


class Lost(_Timed, frozen=True):
    """The source stopped giving observations. The next one ends the blind stretch."""

    type: Literal["lost"] = "lost"
    cause: str


class Regained(_Timed, frozen=True):
    """The source can be read, and has given all that it holds."""

    type: Literal["regained"] = "regained"


class Unreadable(_Timed, frozen=True):
    """A part of the source, such as a bad line, never became an observation."""

    type: Literal["unreadable"] = "unreadable"
    cause: str


class Stalled(_Timed, frozen=True):
    """The model has not answered, and the driver goes on waiting for it."""

    type: Literal["stalled"] = "stalled"
    cause: str


class Lagging(_Timed, frozen=True):
    """Events come faster than the model takes them. With no cause, it has caught up."""

    type: Literal["lagging"] = "lagging"
    cause: str | None


class Behind(_Timed, frozen=True):
    """Frames up to `until` are on their way already, so ask about none before then."""

    type: Literal["behind"] = "behind"
    until: float


class Restarted(_Timed, frozen=True):
    """The monitor stopped at `time`, and is back after `down` seconds, without its frames or its query."""

    type: Literal["restarted"] = "restarted"
    down: float
    stream: str  # Its name in this run.
    backlog: bool = False  # The source will give what happened meanwhile, each thing with its own time.


class Dismiss(_Timed, frozen=True):
    """A person has seen what was missed, and gives up on the source if that is lost."""

    type: Literal["dismiss"] = "dismiss"


class Silence(_Timed, frozen=True):
    """Hold alerts for some seconds: all of them, or those like `hazard`. Zero lifts every silence."""

    type: Literal["silence"] = "silence"
    seconds: float = Field(ge=0)
    hazard: str | None = None
    only: bool = False  # With zero seconds, lift just the silence that `hazard` names.


class Tune(_Timed, frozen=True):
    """Change the confidence that an alert needs. None goes back to the config's."""

    type: Literal["tune"] = "tune"
    threshold: float | None = Field(ge=0, le=1)


class WatchFor(_Timed, frozen=True):
    """What the person wants a chat model to warn of, in their own words. An empty text clears it."""

    type: Literal["watch_for"] = "watch_for"
    text: str = Field(max_length=MAX_WATCH_FOR)


class LookNow(_Timed, frozen=True):
    """Ask about the newest frame, or else the next one, whatever the trigger says."""

    type: Literal["look_now"] = "look_now"


class Teach(_Timed, frozen=True):
    """All that the stream's false-alarm marks now teach, in place of what they taught before."""

    type: Literal["teach"] = "teach"
    lessons: tuple[Lesson, ...]


class End(_Timed, frozen=True):
    """No observation will follow. What is unseen is asked about at once."""

    type: Literal["end"] = "end"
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
    | Lagging
    | Behind
    | Restarted
    | Control
    | End,
    Field(discriminator="type"),
]
