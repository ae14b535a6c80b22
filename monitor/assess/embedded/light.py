"""Tells a picture's light, and makes a night picture into one that the picture model can read."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

_DIM = 130  # A picture whose brightest parts stay below this level, of 255.
_GREY = 3.0  # Levels between its colours, below which a picture is an infrared camera's.
_SIDE = 224  # The model's own. Shrinking to it is the first and best of the denoising.
_MOST_GAIN = 8.0
_FLAT = 180  # Levels from a picture's darkest parts to its brightest. A dazzled or dark one has fewer.
_CHANGED = 20, 0.3  # So many levels, in such a share of the picture, are more than people moving.


def is_dim(picture: Image.Image) -> bool:
    """Or grey, which is how a night camera shows what its own lamp lights."""
    small = thumbnail(picture)
    return bool(np.quantile(small.max(axis=2), 0.99) < _DIM or np.ptp(small, axis=2).mean() < _GREY)


def is_flat(picture: Image.Image) -> bool:
    return bool(np.ptp(np.quantile(thumbnail(picture).mean(axis=2), (0.01, 0.99))) < _FLAT)


def changed_throughout(before: Image.Image, after: Image.Image) -> bool:
    """As when the light changes, or the next picture of a folder shows another scene."""
    levels, share = _CHANGED
    return bool((np.abs(thumbnail(after) - thumbnail(before)).max(axis=2) > levels).mean() > share)


def thumbnail(picture: Image.Image) -> NDArray[np.float32]:
    return np.asarray(picture.resize((64, 64), Image.Resampling.BOX), np.float32)


def brightened(picture: Image.Image) -> Image.Image:
    """Without its noise, which the model takes for the subject, and with its full contrast."""
    small = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BOX))
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    # This kernel cancels edges and slopes, and leaves 4 times the noise as its median.
    noise = (
        float(np.median(np.abs(cv2.sepFilter2D(grey, -1, np.array([1, -2, 1]), np.array([1, -2, 1]))))) / 4
    )
    clean = cv2.fastNlMeansDenoising(small, None, max(1.1 * noise, 1.0), 5, 11).astype(np.float32)
    low, high = np.quantile(clean, (0.01, 0.995))
    lifted = (clean - low) * 255 / max(high - low, 255 / _MOST_GAIN)
    return Image.fromarray(lifted.clip(0, 255).astype(np.uint8))
