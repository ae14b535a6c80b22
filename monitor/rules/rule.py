"""One piece of safety knowledge."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from monitor.core.types import Hazard, Severity

Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=600)]


class Rule(BaseModel, frozen=True, extra="forbid"):
    id: str = Field(pattern=r"^[\w.-]{1,100}$")
    topic: Sentence
    hazard: Sentence  # A short name for what goes wrong.
    situation: Sentence  # When the rule applies.
    act: Sentence  # What is dangerous in that situation.
    reason: Sentence
    advice: Sentence
    severity: Severity = "warning"
    caption: Sentence | None = None  # What a camera would see, where it could.
    common: int = Field(default=3, ge=1, le=3)  # From niche to taught everywhere. A user's own rule matters.
    # Lists of alternatives, such as "beer, wine"; a log that breaks the rule has one from each list.
    # A list that begins with "~" is a lasting condition, which an earlier event may have shown.
    cues: tuple[Sentence, ...] = Field(default=(), max_length=12)

    def as_hazard(self) -> Hazard:
        """What to tell someone who breaks this rule."""
        return Hazard(rule=self.id, **self.model_dump(include={"hazard", "reason", "advice", "severity"}))
