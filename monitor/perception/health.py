"""Notices a picture that shows nothing: black, covered or frozen."""

import statistics
from collections import deque

import cv2
import numpy as np

from monitor.core.readings import Image
from monitor.core.scene import BLACK, COVERED, FROZEN
from monitor.perception.change import Cells, Thumbnail

_BLACK = 12.0  # The grey level, of 255, that some part of a picture must pass.
_EDGE = 0.05  # The contrast that makes an edge, as a share of the brightness.
_LEAST_EDGE = 2.5  # And in grey levels, which compression alone does not reach.
_LEAST_EDGES = 0.004  # Share of the picture. Nothing on a lens is in focus, and a bare room has more.
_BLINK = 1.0  # Seconds that a flaw must last, since a sleeve may brush the lens.
# Mean differences between two frames, in levels. A sensor's noise keeps a still room above the first.
_SAME = 0.015
_RESENT = 1.5  # A key frame of the same picture stays below this.
_MOVED = 40  # The difference of one pixel that no compression makes: a clock's digit is a sign of life.


class PictureHealth:
    def __init__(self, frozen_after: float) -> None:
        self._frozen_after = frozen_after
        self._previous: Image | None = None
        self._differences: deque[tuple[float, float]] = deque()
        self._lively_at = 0.0
        self._clear_at = -np.inf

    def flaw(
        self, picture: Image, thumbnail: Thumbnail, unmasked: Cells, time: float, live: bool
    ) -> str | None:
        if live and self._previous is None:  # A camera that has just been turned on is dark for a moment.
            self._clear_at = time
        frozen = self._is_frozen(picture, time)
        blank = _blank(thumbnail, unmasked)
        if blank is None:
            self._clear_at = time
        elif time - self._clear_at > _BLINK:
            return blank
        return FROZEN if frozen else None

    def _is_frozen(self, picture: Image, time: float) -> bool:
        previous, self._previous = self._previous, picture
        if previous is None or previous.shape != picture.shape:
            self._lively_at = time
            return False
        difference = cv2.norm(picture, previous, cv2.NORM_L1) / picture.size
        if difference > _RESENT or cv2.norm(picture, previous, cv2.NORM_INF) > _MOVED:
            self._lively_at = time
        self._differences.append((time, difference))
        while time - self._differences[0][0] > self._frozen_after:
            self._differences.popleft()
        if not 0 < self._frozen_after <= time - self._lively_at:
            return False
        return statistics.median_low(difference for _, difference in self._differences) <= _SAME


def _blank(thumbnail: Thumbnail, unmasked: Cells) -> str | None:
    grey = cv2.GaussianBlur(thumbnail.mean(axis=2), (0, 0), 0.8)
    # Away from the masks' own edges.
    shown = cv2.erode(unmasked.astype(np.uint8), np.ones((11, 11), np.uint8)).astype(bool)
    shown = shown if shown.any() else unmasked
    if not shown.any():
        return "the privacy masks cover the whole picture"
    # A camera's own clock or name is still drawn on a dead picture, along its top or bottom.
    margin = len(grey) // 8
    middle = shown.copy()
    middle[:margin] = middle[len(grey) - margin :] = False
    shown = middle if middle.any() else shown
    if np.quantile(grey[shown], 0.998) <= _BLACK:
        return BLACK
    detail = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 2.0))[shown]
    # Most of any picture is smooth, so the median is its noise.
    bar = max(
        _EDGE * float(grey[shown].mean()), _LEAST_EDGE, min(5 * float(np.median(detail)), 2 * _LEAST_EDGE)
    )
    return COVERED if (detail > bar).mean() < _LEAST_EDGES else None
