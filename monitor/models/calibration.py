"""Made-up pictures that drive a model about as hard as real ones, to find the ranges that int8 must cover."""

import cv2
import numpy as np

from monitor.core.readings import Image

_SHAPES = 400


def calibration_pictures(count: int, size: tuple[int, int]) -> list[Image]:
    """Heaps of shaded shapes of every size, which share the statistics of photographs. Always the same."""
    random = np.random.default_rng(0)
    pictures = []
    for _ in range(count):
        picture = np.zeros((size[1], size[0], 3), np.float32)
        colourful = random.uniform(0, 60)
        for radius in sorted(max(size) * 0.6 ** random.uniform(0, 9, _SHAPES), reverse=True):
            corners = random.uniform(0, size) + random.normal(0, radius / 2, (4, 2))
            colour = random.uniform(0, 255) + random.normal(0, colourful, 3)
            cv2.fillConvexPoly(picture, cv2.convexHull(corners.astype(np.int32)), colour.tolist())
        light = cv2.resize(random.uniform(0.5, 1.2, (3, 3)), size, interpolation=cv2.INTER_CUBIC)
        soft = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.4, 1.5)) * light[..., None]
        seen = soft * random.uniform(0.4, 1.1) + random.normal(0, random.uniform(0, 5), soft.shape)
        pictures.append(seen.clip(0, 255).astype(np.uint8))
    return pictures
