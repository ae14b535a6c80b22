"""Says how one zone stands in each frame: who is in it, who is heading into it, and how soon."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from monitor.core.scene import Likeness, Track, ZoneFact
from monitor.perception.boxes import around
from monitor.perception.settings import Zone

_CELLS = 256  # Along each side of the picture.
_STEPS = 40  # Along a course.
_STANDING = 0.22  # Sizes of the thing in a second. A slower one is swaying, or its box is.
_CREEPING = 0.04  # The same for one on a steady course, such as a frail walker.
_TURNS = np.radians([-10, -5, 0, 5, 10])
_PACES = np.array([0.7, 0.85, 1.0, 1.15, 1.3])
_CAMERA = 1.3  # About how high a room camera is, in heights of a person.
_TRIM = 0.02  # Of a box's width and height, since the thing does not fill its corners.
_STEP_OUT = 1.5  # Seconds outside that end a stay. A foot on the border goes in and out.
_LATELY = 0.8  # Seconds.
_UNTIL_DUE = 0.45  # The best guess rises to this while a stay is still too short.


@dataclass(frozen=True, slots=True)
class Course:
    chance: float  # The share of the likely ways on that lead into the zone in time.
    seconds: float  # Until it gets there; 0 if it is inside.


class ZoneArea:
    """A zone's shape, on a picture whose width is `aspect` times its height."""

    def __init__(self, zone: Zone, aspect: float) -> None:
        self._zone = zone
        self._stretch = np.array([aspect, 1.0])
        inside = np.zeros((_CELLS, _CELLS), np.uint8)
        cv2.fillPoly(inside, [np.floor(np.array(zone.corners) * (_CELLS - 1e-6)).astype(np.int32)], 1)
        self._sums = cv2.integral(inside)

    def course(self, track: Track) -> Course | None:
        """None if the track is outside, and none of its likely ways on leads in."""
        part = self._part(track)
        if self._touches(part):
            return Course(1.0, 0.0)
        if self._zone.when != "heading" or (velocities := self._ways(track)) is None:
            return None
        times = np.linspace(0, self._zone.ahead, _STEPS + 1)[1:]
        inside = self._touches(part + velocities[:, None] * _in_perspective(times, track)[:, None])
        if not (arrives := inside.any(axis=1)).any():
            return None
        return Course(float(arrives.mean()), float(np.median(times[inside.argmax(axis=1)][arrives])))

    def _ways(self, track: Track) -> NDArray[np.float64] | None:
        """The velocities of its box's sides, for each likely way on. None if it is standing."""
        across, down = track.velocity * self._stretch
        size = max(np.subtract(track.box[2:], track.box[:2]) * self._stretch)
        if math.hypot(across, down) < (_CREEPING if track.steady else _STANDING) * min(size, 0.6):
            return None
        ways = (complex(across, down) * np.outer(_PACES, np.exp(1j * _TURNS))).ravel()
        return np.tile(np.stack([ways.real, ways.imag], axis=-1) / self._stretch, 2)

    def _part(self, track: Track) -> NDArray[np.float64]:
        """The box of what counts."""
        box = np.array(track.box)
        if self._zone.by == "body" or (self._zone.by == "auto" and not track.feet):
            return np.asarray(box + _TRIM * np.tile(box[2:] - box[:2], 2) * (1, 1, -1, -1))
        across, down = track.point[0], track.point[1] if track.feet else box[3]
        # A zone drawn closely around a cup may leave out its very foot.
        top = down if track.label == "person" else down - (box[3] - box[1]) / 4
        return np.array([across, top, across, down])

    def _touches(self, boxes: NDArray[np.float64]) -> NDArray[np.bool_]:
        cells = np.floor(boxes * (_CELLS - 1e-6)).astype(int) + np.array([0, 0, 1, 1])
        left, top, right, bottom = np.moveaxis(cells.clip(0, _CELLS), -1, 0)
        sums = self._sums
        return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left] > 0)


def _in_perspective(times: NDArray[np.float64], track: Track) -> NDArray[np.float64]:
    """Feet that go up the picture are going away, and so seem to slow down."""
    receding = -track.velocity[1] / (_CAMERA * (track.box[3] - track.box[1] + 0.01)) if track.feet else 0.0
    return np.asarray(times / (1 + max(receding, 0.0) * times))


class ZoneJudge:
    """Takes the frames of one camera, in order."""

    def __init__(self, zone: Zone, aspect: float) -> None:
        self.zone = zone
        self._area = ZoneArea(zone, aspect)
        self._entered_at = self._inside_at = self._heading_at = -math.inf
        self._chance = 0.0
        self._likeness: Likeness | None = None
        self._alike_since = 0.0
        self._known = ZoneFact(
            name=zone.name,
            box=around(zone.corners),
            hazard=zone.hazard or _title(zone),
            reason=zone.reason,
            advice=zone.advice,
            severity=zone.severity,
        )

    def unseen(self, cause: str) -> ZoneFact:
        return self._known.model_copy(update={"cause": cause})

    def fact(self, tracks: Sequence[Track], likeness: Likeness | None, time: float) -> ZoneFact:
        if likeness != self._likeness:
            self._likeness, self._alike_since = likeness, time
        found: dict[str, object] = {
            "likeness": likeness,
            "lasted": time - self._alike_since if likeness else 0.0,
        }
        confidence = self._after(time - self._alike_since) if likeness == "dangerous" else 0.0
        courses = [
            (course, t) for t in tracks if t.label in self.zone.guarded and (course := self._area.course(t))
        ]
        course, track = max(
            courses, key=lambda pair: (pair[0].chance, -pair[0].seconds), default=(None, None)
        )
        if course is not None and track is not None and (guess := self._guess(course, time)) >= confidence:
            confidence = guess
            lasted = 0.0 if course.seconds else time - self._entered_at
            found |= {"track": track.id, "arrives_in": math.ceil(10 * course.seconds) / 10, "lasted": lasted}
        if likeness == "dangerous" and "track" not in found:  # The hazard comes from nobody's course.
            found["hazard"] = self.zone.hazard or f"{self.zone.name} looks dangerous"
        if self.zone.guarded:
            found["occupied"] = time - self._inside_at < _STEP_OUT
        found["confidence"] = 0.0 if self.zone.when == "never" else round(confidence, 2)
        return self._known.model_copy(update=found)

    def _guess(self, course: Course, time: float) -> float:
        if course.seconds:
            # People bend their way toward where they are going, so a near miss that lasts is more than one.
            earlier = self._chance if time - self._heading_at <= _LATELY else 0.0
            if time - self._heading_at >= _LATELY / 2:
                self._chance, self._heading_at = course.chance, time
            return 0.0 if self.zone.after else min(course.chance + min(earlier, course.chance) / 2, 1.0)
        if time - self._inside_at > _STEP_OUT:
            self._entered_at = time
        self._inside_at = time
        return self._after(time - self._entered_at)

    def _after(self, lasted: float) -> float:
        return 1.0 if lasted >= self.zone.after else _UNTIL_DUE * lasted / self.zone.after


def _title(zone: Zone) -> str:
    return f"{'Heading for' if zone.when == 'heading' and not zone.after else 'Danger at'} {zone.name}"
