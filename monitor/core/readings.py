"""What a source gives, before it is numbered, measured and made an observation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # Height by width by BGR, upright.


@dataclass(frozen=True, slots=True)
class Reading:
    """One log event or one sampled frame."""

    # Seconds on any scale that is the same for the whole stream; None for a line with no time.
    time: float | None = None
    text: str | None = None
    image: Image | None = None
    stream: str | None = None  # Set when the event names its own.
    location: str | None = None
    clock: str | None = None  # The time of day, as HH:MM, where the log gave one.


@dataclass(frozen=True, slots=True)
class BadInput:
    """A part of a source that could not be read. The rest still is."""

    place: str  # Such as "line 12", or a picture's file name.
    cause: str


@dataclass(frozen=True, slots=True)
class Outage:
    """A live source can't be read for now. It keeps trying, and its next reading ends the outage."""

    cause: str


Item = Reading | BadInput | Outage
