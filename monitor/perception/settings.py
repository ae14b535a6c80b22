"""The [video], [detector] and [[zones]] sections of the config."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from monitor.core.scene import UNTAUGHT
from monitor.core.types import Settings, Severity

MAX_CORNERS = 64
MAX_EXAMPLES = 50  # Of each kind, for one zone.

Fraction = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Fraction, Fraction]  # From the left, and from the top.


class Region(Settings, frozen=True):
    """A part of a camera's picture."""

    rectangle: tuple[Fraction, Fraction, Fraction, Fraction] | None = None  # Left, top, right, bottom.
    polygon: Annotated[tuple[Point, ...], Field(min_length=3)] | None = None
    stream: str | None = None  # None means every stream.

    @model_validator(mode="after")
    def _has_an_area(self) -> Self:
        if (self.rectangle is None) == (self.polygon is None):
            raise ValueError(f"a {type(self).__name__.lower()} needs either a rectangle or a polygon")
        if self.rectangle is not None:
            left, top, right, bottom = self.rectangle
            if left >= right or top >= bottom:
                raise ValueError(
                    "a rectangle is [left, top, right, bottom], with left < right and top < bottom"
                )
        elif any(len(set(axis)) == 1 for axis in zip(*self.corners, strict=True)):
            raise ValueError("a polygon needs both width and height")
        return self

    @property
    def corners(self) -> tuple[Point, ...]:
        if self.rectangle is None:
            return self.polygon or ()
        left, top, right, bottom = self.rectangle
        return (left, top), (right, top), (right, bottom), (left, bottom)


def _fingerprint(text: str) -> str:
    """As we print it, or as browsers and OpenSSL do."""
    digits = re.sub(r"[:\s]", "", text).lower()
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise ValueError("must be a certificate's SHA-256 fingerprint; `monitor doctor URL` shows a camera's")
    return digits


class Mask(Region, frozen=True):
    """A region that is blacked out before a frame is measured, stored or sent."""


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
Wording = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Label = Annotated[Name, AfterValidator(str.casefold)]


class Zone(Region, frozen=True):
    """A region to guard, and what to say about it."""

    name: Name
    hazard: Wording = ""  # Each of these three has a plain default.
    reason: Wording = ""
    advice: Wording = ""
    severity: Severity = "warning"
    # The detector's labels. None means a person, or nothing if the zone has examples.
    objects: Annotated[tuple[Label, ...], Field(max_length=100)] | None = None
    when: Literal["heading", "inside", "never"] = "heading"  # The first includes the second.
    after: float = Field(default=0.0, ge=0)  # Seconds inside, or looking dangerous, before it is a hazard.
    ahead: float = Field(default=2.0, gt=0, le=10)  # Seconds for which a course is followed.
    by: Literal["auto", "feet", "body"] = "auto"  # What must be in the zone.
    safe: tuple[Path, ...] = ()  # Examples: pictures from this camera, or folders of them.
    dangerous: tuple[Path, ...] = ()

    @model_validator(mode="after")
    def _is_modest(self) -> Self:
        if len(self.corners) > MAX_CORNERS:
            raise ValueError(f"a zone may have {MAX_CORNERS} corners")
        return self

    @property
    def guarded(self) -> tuple[str, ...]:
        if self.objects is None:
            return () if self.safe or self.dangerous else ("person",)
        return self.objects

    @property
    def lacks(self) -> str | None:
        """Why it can't watch for anything yet."""
        taught = self.safe and self.dangerous
        return None if self.guarded or taught else UNTAUGHT


def _usable(zones: tuple[Zone, ...]) -> tuple[Zone, ...]:
    for place, zone in enumerate(zones):
        if zone.lacks or bool(zone.safe) != bool(zone.dangerous):
            raise ValueError(f"the zone {zone.name!r} needs objects, or both safe and dangerous examples")
        for other in zones[:place]:
            if zone.name == other.name and len({zone.stream, other.stream} - {None}) < 2:
                raise ValueError(f"two zones of one stream are named {zone.name!r}")
    return zones


Zones = Annotated[tuple[Zone, ...], Field(max_length=1000), AfterValidator(_usable)]


class DetectorSettings(Settings, frozen=True):
    name: str = "facebook/detr-resnet-50"  # Any transformers detection model, or its folder.
    # The width and height that it is given.
    size: tuple[Annotated[int, Field(ge=64, le=1344)], Annotated[int, Field(ge=64, le=1344)]] = (416, 288)
    threshold: float = Field(default=0.7, ge=0.3, le=1)  # The score from which a new thing is believed.


class VideoSettings(Settings, frozen=True):
    fps: float = Field(default=2.0, gt=0, le=60)  # Frames sampled a second.
    size: int = Field(default=640, ge=32, le=4096)  # The longest side, in pixels, after shrinking.
    quality: int = Field(default=80, ge=1, le=100)  # Of the JPEG.
    frozen_after: float = Field(default=10.0, ge=0)  # Seconds of one same picture that are blind; 0 is never.
    masks: tuple[Mask, ...] = ()
    trust: tuple[Annotated[str, AfterValidator(_fingerprint)], ...] = ()  # Cameras' own certificates.
