"""Turns one stream's readings into observations: numbered, timed, masked and measured."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from monitor.core.inputs import Observed
from monitor.core.readings import Image, Reading
from monitor.core.types import Observation
from monitor.engine.clock import DATED, Cursor
from monitor.perception.settings import VideoSettings
from monitor.perception.zoning import Zoning
from monitor.steady import steady

if TYPE_CHECKING:
    from monitor.perception.frames import FramePreparer

RiskScorer = Callable[[Observation, bytes | None], float | None]


def _date(reading: Reading, cursor: Cursor, wall: float | None) -> tuple[float | None, bool]:
    """An observation's `date` and `utc`. Only what may carry a signal has a use for them."""
    if reading.entity is not None and (reading.clock or reading.utc) and cursor.origin is not None:
        return round(cursor.origin + cursor.time, 6), reading.utc
    if wall is None or (reading.image is None and (reading.entity is None or reading.time is not None)):
        return None, False
    return (wall if wall > DATED else steady()), True  # A pipe's wall counts only its quiet.


class Intake:
    """Frames take milliseconds of work, so call `admit` off the event loop where delay matters."""

    def __init__(
        self,
        stream: str,
        video: VideoSettings,
        *,
        risk: RiskScorer | None = None,
        zoning: Zoning | None = None,
        cursor: Cursor | None = None,
        wanted: str | None = None,
    ) -> None:
        self.stream = stream
        self.wanted = wanted or stream  # The name that it asked for, which another may have had.
        self.cursor = cursor or Cursor()
        self._video = video
        self._risk = risk
        self.zoning = zoning
        self._preparer: FramePreparer | None = None

    def admit(self, reading: Reading, wall: float | None = None) -> Observed:
        """`wall` is when a live reading came."""
        cursor = self.cursor
        if reading.image is not None and self._preparer is None:
            cursor = replace(cursor, origin=None)  # After a restart a camera counts from somewhere else.
        cursor = self.cursor = cursor.after(reading, wall)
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
