"""Whether a track is in a zone, or is heading into it, and how soon."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from monitor.core.scene import Point, Track
from monitor.perception.settings import Zone

_CELLS = 256  # Along each side of the picture.
_STEPS = 40  # Along a course.
_STANDING = 0.22  # Sizes of the thing in a second. A slower one is swaying, or its box is.
_CREEPING = 0.04  # The same for one on a steady course, such as a frail walker.
_TURNS = np.radians([-14, -7, 0, 7, 14])
_PACES = np.array([0.7, 0.85, 1.0, 1.15, 1.3])
_CAMERA = 1.3  # About how high a room camera is, in heights of a person.
_TRIM = 0.02  # Of a box's width and height, since the thing does not fill its corners.


@dataclass(frozen=True, slots=True)
class Course:
    chance: float  # The share of the likely ways on that lead into the zone in time.
    seconds: float  # Until it gets there; 0 if it is inside.


class Area:
    """A zone's shape, on a picture whose width is `aspect` times its height."""

    def __init__(self, zone: Zone, aspect: float) -> None:
        self._zone = zone
        self._stretch = np.array([aspect, 1.0])
        self._sums = cv2.integral(filled(zone.corners, (_CELLS, _CELLS)))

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


def filled(corners: Sequence[Point], size: tuple[int, int]) -> NDArray[np.uint8]:
    """1 inside the polygon and 0 outside it, on a grid of this width and height."""
    grid = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(grid, [np.floor(np.array(corners) * np.subtract(size, 1e-6)).astype(np.int32)], 1)
    return grid
