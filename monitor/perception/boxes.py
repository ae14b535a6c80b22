"""Arithmetic on boxes."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.core.scene import Box, Point

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
EDGE = 0.015  # A box this near to the picture's edge is cut off by it.


def around(points: Iterable[Point]) -> Box:
    across, down = zip(*points, strict=True)
    return min(across), min(down), max(across), max(down)


def union(boxes: Iterable[Box]) -> Box:
    return around(corner for box in boxes for corner in (box[:2], box[2:]))


def area(box: Box) -> float:
    return max(box[2] - box[0], 0.0) * max(box[3] - box[1], 0.0)


def share_in(box: Box, other: Box) -> float:
    """The share of `box` that lies in `other`."""
    common = max(box[0], other[0]), max(box[1], other[1]), min(box[2], other[2]), min(box[3], other[3])
    return area(common) / (area(box) or math.inf)


def cut(picture: NDArray[Any], box: Box) -> NDArray[Any]:
    """A view of at least one pixel."""
    height, width = picture.shape[:2]
    left, top = min(max(int(box[0] * width), 0), width - 1), min(max(int(box[1] * height), 0), height - 1)
    return picture[top : max(round(box[3] * height), top + 1), left : max(round(box[2] * width), left + 1)]


def as_box(values: Iterable[float]) -> Box:
    left, top, right, bottom = (float(value) for value in np.clip(list(values), 0, 1))
    return left, top, right, bottom
