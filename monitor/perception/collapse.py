"""A cheap cue that someone or something is falling.

Walking, turning and reaching leave the top of a body about where it was. A fall, in any direction, takes
it down by much of the body's height within a second or two. Drops are measured in heights of the moving
region, so the distance from the camera does not matter. Sitting down and bending also raise the cue: it
says that a look is worthwhile, never that there is a hazard.
"""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from monitor.perception.change import Cells

_SPAN = 1.6  # Seconds over which a drop adds up.
_FULL_DROP = 0.4  # The drop, in heights of the body, that gives a cue of 1.
_LEAST_BODY = 0.004  # Share of the picture. Smaller regions have no top worth measuring.
_REMAINING = 0.6  # Of the earlier region's area. The less still moves, the likelier it just stopped or left.
_HALF_LIFE = 0.6  # Seconds. A strong cue lingers, so that the next query shows how the fall ended.
_ABOVE_TOP = 0.05  # Share of a region's cells that may lie above its top, so that specks don't count.
_THIN = np.ones((3, 3), np.uint8)
_JOIN = np.ones((11, 7), np.uint8)  # Joins the head, hands and legs of one body.


@dataclass(frozen=True, slots=True)
class _Region:
    left: int
    right: int
    top: float
    bottom: int
    area: int

    def touches(self, other: "_Region") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.top <= other.bottom and other.top <= self.bottom


class CollapseCue:
    def __init__(self) -> None:
        self._earlier: deque[tuple[float, list[_Region]]] = deque()
        self._cue = 0.0

    def measure(self, moved: Cells, time: float) -> float:
        """From 0 to 1: how far the top of any moving region has lately dropped."""
        regions = _regions(moved)
        while len(self._earlier) > 1 and time - self._earlier[0][0] > _SPAN:
            self._earlier.popleft()
        # Each region is followed by itself, so that one person walking does not hide another's fall.
        bodies = (r for _, earlier in self._earlier for r in earlier if r.area >= _LEAST_BODY * moved.size)
        drop = max((_drop(body, regions) for body in bodies), default=0.0)
        elapsed = max(time - self._earlier[-1][0], 0.0) if self._earlier else 0.0
        self._cue = max(drop, self._cue * math.pow(0.5, elapsed / _HALF_LIFE))
        self._earlier.append((time, regions))
        return self._cue


def _drop(body: _Region, regions: list[_Region]) -> float:
    parts = [region for region in regions if region.touches(body)]
    if not parts:
        return 0.0
    remaining = min(sum(part.area for part in parts) / (_REMAINING * body.area), 1.0)
    # A flat region, such as a shadow on the floor, is not a body that could fall.
    height = max(body.bottom - body.top + 1, (body.right - body.left + 1) / 2)
    return remaining * min((min(part.top for part in parts) - body.top) / height / _FULL_DROP, 1.0)


def _regions(moved: Cells) -> list[_Region]:
    # A shaking camera or a fidgeting person draws thin outlines. Bodies in motion are thicker.
    solid = cv2.morphologyEx(moved.astype(np.uint8), cv2.MORPH_OPEN, _THIN)
    count, labels = cv2.connectedComponents(cv2.dilate(solid, _JOIN))
    labels = labels * solid
    regions = []
    for label in np.flatnonzero(np.bincount(labels.ravel(), minlength=count) >= _LEAST_BODY * moved.size / 4):
        if label:
            rows, columns = np.nonzero(labels == label)  # Sorted by row.
            top = float(rows[int(_ABOVE_TOP * rows.size)])
            regions.append(_Region(int(columns.min()), int(columns.max()), top, int(rows[-1]), rows.size))
    return regions
