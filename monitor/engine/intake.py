"""Turns one stream's readings into observations: numbered, timed, masked and measured."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from monitor.core.inputs import Observed
from monitor.core.readings import Image, Reading
from monitor.core.types import Observation
from monitor.engine.clock import LIVE_LEAP, MAX_LEAP, StreamPosition
from monitor.perception.settings import VideoSettings
from monitor.perception.zone_models import Zoning
from monitor.steady import clock_correction

if TYPE_CHECKING:
    from monitor.perception.frames import FramePreparer

RiskScorer = Callable[[Observation, bytes | None], float | None]


def _date(reading: Reading, cursor: StreamPosition, wall: float | None) -> tuple[float | None, bool]:
    """An observation's `date` and `utc`. Only what may carry a signal has a use for them."""
    if cursor.leapt:
        return None, False
    if reading.entity is not None and (reading.clock or reading.utc) and cursor.origin is not None:
        return round(cursor.origin + cursor.time, 6), reading.utc
    if wall is None or (reading.image is None and (reading.entity is None or reading.time is not None)):
        return None, False
    return time.time(), True  # The system's clock as it is now, even if it was wrong at the start.


class Intake:
    """Frames take milliseconds of work, so call `admit` off the event loop where delay matters."""

    def __init__(
        self,
        stream: str,
        video: VideoSettings,
        *,
        risk: RiskScorer | None = None,
        zoning: Zoning | None = None,
        cursor: StreamPosition | None = None,
        wanted: str | None = None,
    ) -> None:
        self.stream = stream
        self.wanted = wanted or stream  # The name that it asked for, which another may have had.
        self.cursor = cursor or StreamPosition()
        self.caught_up = False  # Its log is followed, and has no backlog.
        self._correction = clock_correction()
        self._video = video
        self._risk = risk
        self.zoning = zoning
        self._preparer: FramePreparer | None = None

    def admit(self, reading: Reading, wall: float | None = None) -> Observed:
        """`wall` is when a live reading came."""
        cursor = self.cursor
        if reading.image is not None and self._preparer is None:
            cursor = replace(cursor, origin=None)  # After a restart a camera counts from somewhere else.
        if wall is not None and reading.time is not None and reading.image is None:
            cursor = self._corrected(cursor, reading.time, wall).after(
                reading, wall, leap=self._leap(reading)
            )
        else:
            cursor = cursor.after(reading, wall)
        self.cursor = cursor
        date, utc = _date(reading, cursor, wall)
        observation = Observation(
            stream=self.stream,
            index=cursor.count - 1,
            time=cursor.time,
            digest=cursor.digest,
            text=reading.text,
            location=reading.location,
            clock=reading.clock,
            entity=reading.entity,
            state=reading.state,
            device_class=reading.device_class,
            entity_name=reading.entity_name,
            recalled=reading.recalled,
            date=date,
            utc=utc,
        )
        observed = (
            Observed(observation=observation)
            if reading.image is None
            else self._prepare(observation, reading.image, live=wall is not None)
        )
        if self._risk is None:
            return observed
        risk = self._risk(observed.observation, observed.jpeg)
        if (cue := observed.observation.risk) is not None:  # Either may open the gate, and so does no score.
            risk = max(cue, 1.0 if risk is None else risk)
        return Observed(
            observation=observed.observation.model_copy(update={"risk": risk}), jpeg=observed.jpeg
        )

    def _corrected(self, cursor: StreamPosition, given: float, wall: float) -> StreamPosition:
        """A log that leaps just as this machine's clock was set is written by that clock: no time passed."""
        step = clock_correction() - self._correction
        if cursor.origin is None or abs(step) < 120:
            return cursor
        if abs(given - (cursor.origin + cursor.time + wall - cursor.arrived + step)) > abs(step) / 2:
            return cursor
        self._correction += step
        return replace(cursor, origin=cursor.origin + step)

    def _leap(self, reading: Reading) -> float:
        """How far ahead a live line may lie. A backlog leaps freely, but not into the future."""
        ahead = (reading.time or 0.0) - time.time() - (0 if reading.utc else time.localtime().tm_gmtoff)
        return LIVE_LEAP if ahead > LIVE_LEAP or (self.caught_up and ahead < -LIVE_LEAP) else MAX_LEAP

    def _prepare(self, observation: Observation, image: Image, *, live: bool) -> Observed:
        if self._preparer is None:
            from monitor.perception.frames import FramePreparer  # OpenCV is slow to load, and logs need none.

            self._preparer = FramePreparer(self._video, self.stream, self.zoning)
        frame = self._preparer.prepare(image, observation.time, live=live)
        measured = {
            "frame": hashlib.sha256(frame.jpeg).hexdigest()[:24],
            "size": frame.size,
            "drift": frame.drift,
            "motion": frame.motion,
            "novelty": frame.novelty,
            "risk": frame.risk,
            "flaw": frame.flaw,
            "tracks": frame.tracks,
            "zones": frame.zones,
        }
        return Observed(observation=observation.model_copy(update=measured), jpeg=frame.jpeg)
