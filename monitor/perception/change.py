"""Finds where two pictures differ by more than noise and exposure explain."""

import math

import numpy as np
from numpy.typing import NDArray

Thumbnail = NDArray[np.float32]  # Rows by columns by BGR, from 0 to 255.
Cells = NDArray[np.bool_]  # Rows by columns.

_LEAST_CHANGE = 12.0  # Levels, in any one channel. Compression alone stays below this.
# In a dim room a whole body differs by less than that, so there a share of the brightness is enough.
_DIM_SHARE = 0.15
_LEAST_DIM_CHANGE = 5.0
_NOISE_MARGIN = 4.5  # Times the median difference, which is noise unless most of the picture changed.
_SURE_CHANGE = 40.0  # So that a change of the whole picture is not taken for noise.
# Automatic exposure and flicker stay within these. A light that goes out does not, and counts as a change.
_MOST_GAIN = 1.3
_MOST_OFFSET = 20.0
_DRIFT_STEP = 0.005  # Share of the picture. A clock in its corner stays below this.
_MEMORY = 30.0  # Seconds in which the background takes in two thirds of a lasting change.


def changed_cells(before: Thumbnail, after: Thumbnail) -> Cells:
    # Lamps and deep shadows don't follow the exposure, so all between the two predictions is no change.
    exposed = match_exposure(before, after)
    low, high = np.minimum(before, exposed), np.maximum(before, exposed)
    excess = _strongest_channel(np.maximum(low - after, after - high))
    noise = float(np.median(_strongest_channel(np.abs(after - exposed))[::3, ::3]))
    least = min(max(_DIM_SHARE * float(after.mean()), _LEAST_DIM_CHANGE), _LEAST_CHANGE)
    return excess > min(max(least, _NOISE_MARGIN * noise), _SURE_CHANGE)


def match_exposure(before: Thumbnail, after: Thumbnail) -> Thumbnail:
    """Predict `after` from `before` by one gain and offset. Channels share them, so colour counts."""
    x, y = before[::3, ::3].ravel(), after[::3, ::3].ravel()
    gain, offset = 1.0, float(np.median(y - x))
    for _ in range(2):
        # Fitting the better half leaves out whatever moved.
        error = np.abs(gain * x + offset - y)
        kept = error <= np.median(error)
        xs, ys = x[kept] - x[kept].mean(), y[kept] - y[kept].mean()
        # The added term holds the gain at 1 on a blank wall, which says nothing about it.
        gain = float((xs @ ys + xs.size) / (xs @ xs + xs.size))
        gain = min(max(gain, 1 / _MOST_GAIN), _MOST_GAIN)
        offset = float(np.median(y - gain * x))
    brightness = float(x.mean())
    shift = (gain - 1) * brightness + offset
    most = max(_MOST_OFFSET, (_MOST_GAIN - 1) * brightness)
    offset += min(max(shift, -most), most) - shift
    return (before * gain + offset).clip(0, 255)


def _strongest_channel(values: Thumbnail) -> NDArray[np.float32]:
    blue, green, red = values.transpose(2, 0, 1)
    strongest: NDArray[np.float32] = np.maximum(np.maximum(blue, green), red)  # Far faster than max(axis=2).
    return strongest


class Background:
    """A slow average of the scene. Smoke or a puddle outruns it, though no two frames differ much."""

    def __init__(self, first: Thumbnail, time: float) -> None:
        self._average = first.copy()
        self._time = time

    def compare_and_learn(self, thumbnail: Thumbnail, time: float) -> Cells:
        novel = changed_cells(self._average, thumbnail)
        self._average += (1 - math.exp(-max(time - self._time, 0) / _MEMORY)) * (thumbnail - self._average)
        self._time = time
        return novel


class Drift:
    """Adds up change that is too slow to be motion, however long it takes, against one fixed picture.

    That picture is replaced only when the gate is about to ask, so it is as the model last saw the scene.
    """

    def __init__(self, first: Thumbnail) -> None:
        self._picture = first

    def measure(self, thumbnail: Thumbnail, motion: float) -> float:
        """The share that has changed, once that is worth a look, and 0 until then."""
        changed = 0.0 if motion >= _DRIFT_STEP else float(changed_cells(self._picture, thumbnail).mean())
        if max(motion, changed) < _DRIFT_STEP:
            return 0.0
        self._picture = thumbnail
        return changed
