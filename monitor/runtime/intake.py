"""Turns one stream's readings into observations: numbered, timed, masked and measured."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from monitor.core.readings import Image, Reading
from monitor.core.types import Observation
from monitor.features.settings import VideoSettings

if TYPE_CHECKING:
    from monitor.features.frames import FramePreparer

RiskScorer = Callable[[Observation, bytes | None], float | None]


@dataclass(frozen=True)
class Sighting:
    """An observation, with the picture that its `frame` refers to."""

    observation: Observation
    jpeg: bytes | None = None


class Intake:
    """Frames take milliseconds of work, so call `admit` off the event loop where delay matters."""

    def __init__(
        self, stream: str, video: VideoSettings, *, live: bool = False, risk: RiskScorer | None = None
    ) -> None:
        self.stream = stream
        self._video = video
        self._live = live
        self._risk = risk
        self._preparer: FramePreparer | None = None
        self._count = 0
        self._origin: float | None = None
        self._time = 0.0
        self._arrived = 0.0

    def admit(self, reading: Reading) -> Sighting:
        observation = Observation(
            stream=self.stream,
            index=self._count,
            time=self._stream_time(reading.time),
            text=reading.text,
            location=reading.location,
            clock=reading.clock,
        )
        self._count += 1
        sighting = (
            Sighting(observation) if reading.image is None else self._prepare(observation, reading.image)
        )
        if self._risk is None:
            return sighting
        risk = self._risk(sighting.observation, sighting.jpeg)
        return Sighting(sighting.observation.model_copy(update={"risk": risk}), sighting.jpeg)

    def _stream_time(self, given: float | None) -> float:
        arrived = time.monotonic()
        # A line with no time comes 1 s after the last, or when it really came if that is later.
        gap = max(1.0, arrived - self._arrived) if self._live else 1.0
        assumed = self._time + gap if self._count else 0.0
        if given is not None and self._origin is None:
            self._origin = given - assumed
        own = assumed if given is None or self._origin is None else given - self._origin
        self._time, self._arrived = max(self._time, round(own, 6)), arrived
        return self._time

    def _prepare(self, observation: Observation, image: Image) -> Sighting:
        if self._preparer is None:
            from monitor.features.frames import FramePreparer  # OpenCV is slow to load, and logs need none.

            self._preparer = FramePreparer(self._video, self.stream)
        frame = self._preparer.prepare(image, observation.time)
        measured = {
            "frame": hashlib.sha256(frame.jpeg).hexdigest()[:24],
            "motion": frame.motion,
            "novelty": frame.novelty,
            "risk": frame.risk,
        }
        return Sighting(observation.model_copy(update=measured), frame.jpeg)
