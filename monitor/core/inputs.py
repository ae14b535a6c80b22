"""Everything that can happen to a Watcher. Each input carries the stream time at which it happens."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from monitor.core.types import Assessment, Observation


class Observed(BaseModel, frozen=True):
    type: Literal["observed"] = "observed"
    observation: Observation
    # The picture that a frame refers to. The Watcher never reads it, and it is never serialised.
    jpeg: SkipJsonSchema[bytes | None] = Field(default=None, exclude=True, repr=False)

    @property
    def time(self) -> float:
        return self.observation.time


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


class Silence(BaseModel, frozen=True):
    """Hold alerts for some seconds: all of them, or those like `hazard`. Zero lifts every silence."""

    type: Literal["silence"] = "silence"
    time: float
    seconds: float = Field(ge=0)
    hazard: str | None = None


class Tune(BaseModel, frozen=True):
    """Change the confidence that an alert needs. None goes back to the config's."""

    type: Literal["tune"] = "tune"
    time: float
    threshold: float | None = Field(ge=0, le=1)


class End(BaseModel, frozen=True):
    """No observation will follow. What is unseen is asked about at once."""

    type: Literal["end"] = "end"
    time: float
    stopped: bool = False  # The monitor is closing: ask no more, and report waiting log events as missed.


Input = Annotated[Observed | Replied | Tick | Lost | Silence | Tune | End, Field(discriminator="type")]
