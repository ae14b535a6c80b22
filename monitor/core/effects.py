"""Everything that a Watcher can ask for or report."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from monitor.core.types import Assessment, Hazard, Observation, Query, Severity


class Assessed(BaseModel, frozen=True):
    """A query and its answer. It comes before the alerts that it raised."""

    type: Literal["assessed"] = "assessed"
    stream: str
    time: float
    query: Query
    assessment: Assessment


class Alert(BaseModel, frozen=True):
    """A hazard that is told to the person. Times are seconds since the stream's first observation."""

    type: Literal["alert"] = "alert"
    id: str
    stream: str
    index: int  # Of the window's newest observation.
    observed_at: float  # Likewise.
    time: float
    severity: Severity
    hazard: str
    reason: str
    advice: str
    confidence: float
    rule: str | None = None
    query: int = 0
    evidence: tuple[Observation, ...] = ()

    def brief(self) -> dict[str, Any]:
        """The documented JSON form: all but the evidence."""
        return self.model_dump(mode="json", exclude={"evidence"})


class Suppressed(BaseModel, frozen=True):
    """A hazard that the alerting policy held back."""

    type: Literal["suppressed"] = "suppressed"
    stream: str
    time: float
    query: int
    hazard: Hazard
    why: Literal["threshold", "silence", "repeat", "budget"]


class Blind(BaseModel, frozen=True):
    """The monitor can't look at this stream, or can't for a new cause."""

    type: Literal["blind"] = "blind"
    stream: str
    time: float
    cause: str


class Recovered(BaseModel, frozen=True):
    """The blind stretch that began at `since` is over."""

    type: Literal["recovered"] = "recovered"
    stream: str
    time: float
    since: float


class Missed(BaseModel, frozen=True):
    """These observations will never be assessed."""

    type: Literal["missed"] = "missed"
    stream: str
    time: float
    indexes: tuple[int, ...]
    cause: str


class Skipped(BaseModel, frozen=True):
    """Frames that came while the model was busy, and gave way to newer ones."""

    type: Literal["skipped"] = "skipped"
    stream: str
    time: float
    count: int


Effect = Annotated[
    Query | Assessed | Alert | Suppressed | Blind | Recovered | Missed | Skipped, Field(discriminator="type")
]
