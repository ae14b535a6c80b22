"""The [video] section of the config."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from monitor.core.types import Settings

Fraction = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Fraction, Fraction]  # From the left, and from the top.


class Mask(Settings, frozen=True):
    """A region that is blacked out before a frame is measured, stored or sent."""

    rectangle: tuple[Fraction, Fraction, Fraction, Fraction] | None = None  # Left, top, right, bottom.
    polygon: Annotated[tuple[Point, ...], Field(min_length=3)] | None = None
    stream: str | None = None  # None means every stream.

    @model_validator(mode="after")
    def _hides_something(self) -> Self:
        if (self.rectangle is None) == (self.polygon is None):
            raise ValueError("a mask needs either a rectangle or a polygon")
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


class VideoSettings(Settings, frozen=True):
    fps: float = Field(default=2.0, gt=0, le=60)  # Frames sampled a second.
    size: int = Field(default=640, ge=32, le=4096)  # The longest side, in pixels, after shrinking.
    quality: int = Field(default=80, ge=1, le=100)  # Of the JPEG.
    masks: tuple[Mask, ...] = ()
    trust: tuple[Annotated[str, AfterValidator(_fingerprint)], ...] = ()  # Cameras' own certificates.
