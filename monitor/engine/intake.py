"""Turns one stream's readings into observations: numbered, timed, masked and measured."""

import hashlib
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from monitor.core.inputs import Observed
from monitor.core.readings import Image, Reading
from monitor.core.types import Observation
from monitor.perception.settings import VideoSettings

if TYPE_CHECKING:
    from monitor.perception.frames import FramePreparer

RiskScorer = Callable[[Observation, bytes | None], float | None]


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

    def admit(self, reading: Reading) -> Observed:
        observation = Observation(
            stream=self.stream,
            index=self._count,
            time=self._stream_time(reading.time),
            text=reading.text,
            location=reading.location,
            clock=reading.clock,
            entity=reading.entity,
            state=reading.state,
            device_class=reading.device_class,
        )
        self._count += 1
        observed = (
            Observed(observation=observation)
            if reading.image is None
            else self._prepare(observation, reading.image)
        )
        if self._risk is None:
            return observed
        risk = self._risk(observed.observation, observed.jpeg)
        return Observed(
            observation=observed.observation.model_copy(update={"risk": risk}), jpeg=observed.jpeg
        )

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

    def _prepare(self, observation: Observation, image: Image) -> Observed:
        if self._preparer is None:
            from monitor.perception.frames import FramePreparer  # OpenCV is slow to load, and logs need none.

            self._preparer = FramePreparer(self._video, self.stream)
        frame = self._preparer.prepare(image, observation.time)
        measured = {
            "frame": hashlib.sha256(frame.jpeg).hexdigest()[:24],
            "motion": frame.motion,
            "novelty": frame.novelty,
            "risk": frame.risk,
        }
        return Observed(observation=observation.model_copy(update=measured), jpeg=frame.jpeg)
