"""What perception finds in a frame. Places are fractions of the picture, from its top left corner."""

from typing import Literal

from pydantic import BaseModel

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # Left, top, right, bottom.
Likeness = Literal["safe", "dangerous", "neither"]

# The flaws that a picture can have.
BLACK = "the picture is black: the camera is covered, or there is no light"
COVERED = "the picture shows nothing: the camera is covered, dazzled or in thick smoke"
FROZEN = "the picture is frozen: the camera keeps sending the same one"
# Why a zone is not looked at while the user is still setting it up. The stream is not blind for that.
UNTAUGHT = "it needs both safe and dangerous examples"


class Track(BaseModel, frozen=True):
    """One object, followed from frame to frame."""

    id: int
    label: str
    box: Box
    point: Point  # Where it stands, or its middle if its feet are out of view.
    velocity: Point = (0.0, 0.0)  # Of that point, in a second.
    steady: bool = False  # It has kept that course for a while.
    feet: bool = True  # False on a camera that shows people without their feet.
    new: bool = False  # It has just come, and nothing like it was about.


class ZoneFact(BaseModel, frozen=True):
    """How one zone stands. It brings the zone's words along, so a Watcher needs no list of zones."""

    name: str
    box: Box  # Around the zone.
    hazard: str
    reason: str = ""
    advice: str = ""
    severity: Literal["advisory", "warning", "critical"] = "warning"
    cause: str | None = None  # Set when the zone could not be looked at.
    occupied: bool | None = None  # None for a zone that watches for no object.
    likeness: Likeness | None = None  # Which of its examples it looks like, if it has any.
    # The best guess that its hazard is at hand, from 0 to 1, and what that rests on.
    confidence: float = 0.0
    track: int | None = None
    arrives_in: float | None = None  # Seconds; 0 once the track is inside.
    lasted: float = 0.0  # Seconds for which it has been occupied, or has had its likeness.

    @property
    def dangerous(self) -> bool:
        return self.confidence >= 0.5

    @property
    def signals(self) -> dict[str, str]:
        occupancy = "unavailable" if self.occupied is None else "on" if self.occupied else "off"
        return {f"zone.{self.name}": occupancy, f"zone.{self.name}.look": self.likeness or "unavailable"}
