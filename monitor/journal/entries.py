"""What the journal holds of a step: its effects, with no more of what was seen than an alert's evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from monitor.core.effects import Assessed, Effect, Plain
from monitor.core.types import Query, Usage, sparse

Mark = Literal["acknowledged", "false_alarm"]
HISTORY = ("assessed", "suppressed", "skipped")  # The many entries that are soon forgotten.


class AssessmentOutline(BaseModel, frozen=True):
    """An assessment in outline."""

    type: Literal["assessed"] = "assessed"
    stream: str
    time: float
    query: int
    asked_at: float
    window: tuple[int, ...]
    status: str
    cause: str | None
    latency: float
    usage: Usage
    zone_hazard: str | None = sparse(
        None
    )  # One that the window's new frames showed, whatever the model found.


Fact = AssessmentOutline | Plain
FACT: TypeAdapter[Fact] = TypeAdapter(Annotated[Fact, Field(discriminator="type")])


@dataclass(slots=True)
class Entry:
    id: str
    epoch: str
    stored_at: float  # Unix time.
    fact: Fact
    mark: Mark | None = None
    pictures: Mapping[str, bytes] = field(default_factory=dict)  # An alert's evidence, until it is stored.
    owed: dict[str, float] = field(default_factory=dict)  # When each target is to hear of it; 0 for at once.
    source: str | None = None  # The key of its live source, which another monitor may be watching too.

    @property
    def type(self) -> str:
        return self.fact.type

    @property
    def stream(self) -> str:
        return self.fact.stream

    @property
    def shows_sight(self) -> bool:
        """Whether a cause of blindness may have ended. In a new run, an answered query is the only sign."""
        answered = isinstance(self.fact, AssessmentOutline) and self.fact.cause is None
        return answered or self.type in ("recovered", "partly_recovered", "dismissed")

    @property
    def body(self) -> dict[str, Any]:
        return self.fact.model_dump(mode="json")


def fact_of(effect: Effect) -> Fact | None:
    if not isinstance(effect, Assessed):
        return None if isinstance(effect, Query) else effect
    query, assessment = effect.query, effect.assessment
    zones = (fact for seen in query.fresh_observations for fact in seen.zones)
    return AssessmentOutline(
        stream=effect.stream,
        time=effect.time,
        query=query.number,
        asked_at=query.time,
        window=tuple(o.index for o in query.window),
        status=assessment.status,
        cause=assessment.cause,
        latency=assessment.latency,
        usage=assessment.usage,
        zone_hazard=next((fact.hazard for fact in zones if fact.dangerous), None),
    )
