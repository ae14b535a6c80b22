"""Takes a sensor's noise out of a dark picture, by averaging each part of it while it stays still."""

import cv2
import numpy as np
from numpy.typing import NDArray

from monitor.core.readings import Image
from monitor.perception.change import Thumbnail

_DIM = 130.0  # A picture whose brightest parts stay below this level, of 255.
_GRAINY = 2.0  # The median difference between two frames, in levels, from which averaging pays.
_MOST = 6.0  # Frames in an average. Whatever is too faint to count as motion fades within these.
_MOVED = 4.0  # Times the median difference, after blurring.


class GrainFilter:
    def __init__(self) -> None:
        self._average: NDArray[np.float32] | None = None
        self._frames: NDArray[np.float32] = np.ones((1, 1), np.float32)

    def filtered(self, picture: Image, thumbnail: Thumbnail) -> Image:
        """A bright or clean picture comes back as it is."""
        if np.quantile(thumbnail[::3, ::3], 0.99) >= _DIM:
            self._average = None
            return picture
        seen = picture.astype(np.float32)
        change = (
            seen - self._average if self._average is not None and self._average.shape == seen.shape else None
        )
        if change is None or np.median(np.abs(change[::4, ::4])) < _GRAINY:
            self._average, self._frames = seen, np.ones(seen.shape[:2], np.float32)
            return picture
        broad = np.abs(cv2.GaussianBlur(cv2.cvtColor(change, cv2.COLOR_BGR2GRAY), (0, 0), 2.5))
        moved = broad > min(_MOVED * float(np.median(broad[::4, ::4])) + 0.5, 8.0)
        near = cv2.dilate(moved.astype(np.uint8), np.ones((7, 7), np.uint8))
        self._frames = np.where(near, 1, np.minimum(self._frames + 1, _MOST)).astype(np.float32)
        self._average = seen - change * (1 - 1 / self._frames)[..., None]
        return np.asarray(self._average.round(), np.uint8)
