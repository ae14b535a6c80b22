"""Turns a sampled frame into what the rest of the monitor sees: a small JPEG and its measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from monitor.core.readings import Image
from monitor.core.scene import Track, ZoneFact
from monitor.core.types import shrunk
from monitor.perception.camera_zones import CameraZones
from monitor.perception.change import Background, Cells, Drift, Thumbnail, changed_cells
from monitor.perception.collapse import CollapseCue
from monitor.perception.detecting import FrameSizes
from monitor.perception.health import PictureHealth
from monitor.perception.settings import Mask, VideoSettings
from monitor.perception.zone_models import Zoning

# Cells along the longest side. Averaging pixels into cells removes most noise, and a cup still fills several.
_CELLS = 128
_LEAST_CELL = 3  # Pixels across, or a small picture would keep its noise.
_DIM = 130.0  # A picture whose brightest parts stay below this level, of 255.
_GRAINY = 2.0  # The median difference between two frames, in levels, from which averaging pays.
_MOST_AVERAGED = 6.0  # Frames. Whatever is too faint to count as motion fades within these.
_MOVED = 4.0  # Times the median difference, after blurring.


@dataclass(frozen=True, slots=True)
class Prepared:
    """The measures run from 0 to 1, and are None where there was no earlier frame to compare with."""

    jpeg: bytes
    size: tuple[int, int]
    motion: float | None = None
    novelty: float | None = None
    risk: float | None = None
    flaw: str | None = None
    tracks: tuple[Track, ...] = ()
    zones: tuple[ZoneFact, ...] = ()
    drift: float = 0.0


@dataclass(slots=True)
class _Scene:
    previous: Thumbnail
    background: Background
    drift: Drift
    collapse: CollapseCue
    unmasked: Cells


class FramePreparer:
    """Masks, shrinks, measures and encodes the frames of one stream, which must come in order.

    preparer = FramePreparer(VideoSettings(), "kitchen")
    prepared = preparer.prepare(image, time=0.5)
    """

    def __init__(self, settings: VideoSettings, stream: str, zoning: Zoning | None = None) -> None:
        self._settings = settings
        zoning = zoning or Zoning()
        self._drawn_masks = partial(zoning.store.masks, stream)
        self._given_masks = self._masks = [mask for mask in settings.masks if mask.stream in (None, stream)]
        self._scene: _Scene | None = None
        self._grain = GrainFilter()
        self._health = PictureHealth(settings.frozen_after)
        self._zones = CameraZones(zoning, stream)

    def prepare(self, image: Image, time: float, *, live: bool = False) -> Prepared:
        if (masks := [*self._given_masks, *self._drawn_masks()]) != self._masks:
            self._masks, self._scene = masks, None  # Or the new black patch would be taken for movement.
        full = _black_out(image, self._masks)
        small = _shrink(full, self._settings.size)
        thumbnail = _shrink(small, min(_CELLS, max(small.shape[:2]) // _LEAST_CELL + 1)).astype(np.float32)
        clean = self._grain.filtered(small, thumbnail)
        jpeg = cv2.imencode(".jpg", clean, [cv2.IMWRITE_JPEG_QUALITY, self._settings.quality])[1].tobytes()

        scene, motion, novelty, risk, drift = self._scene, None, None, None, 0.0
        if scene is None or scene.previous.shape != thumbnail.shape:
            unmasked = _black_out(np.ones(thumbnail.shape, np.uint8), self._masks)[..., 0] > 0
            scene = self._scene = _Scene(
                thumbnail, Background(thumbnail, time), Drift(thumbnail), CollapseCue(), unmasked
            )
        else:
            moved = changed_cells(scene.previous, thumbnail)
            motion, risk = float(moved.mean()), scene.collapse.measure(moved, time)
            novelty = float(scene.background.compare_and_learn(thumbnail, time).mean())
            drift = scene.drift.measure(thumbnail, motion)
            scene.previous = thumbnail
        flaw = self._health.flaw(small, thumbnail, scene.unmasked, time, live)
        tracks, zones = self._zones.see(
            FrameSizes(full if clean is small else clean, clean, thumbnail, time), flaw=flaw, wait=not live
        )
        return Prepared(
            jpeg, (clean.shape[1], clean.shape[0]), motion, novelty, risk, flaw, tracks, zones, drift
        )


class GrainFilter:
    """Takes a sensor's noise out of a dark picture, by averaging each part of it while it stays still."""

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
        self._frames = np.where(near, 1, np.minimum(self._frames + 1, _MOST_AVERAGED)).astype(np.float32)
        self._average = seen - change * (1 - 1 / self._frames)[..., None]
        return np.asarray(self._average.round(), np.uint8)


def _black_out(image: Image, masks: Sequence[Mask]) -> Image:
    if not masks:
        return image
    masked = image.copy()
    height, width = image.shape[:2]
    for mask in masks:  # One at a time, since OpenCV leaves the overlap of two polygons unfilled.
        corners = np.floor(np.array(mask.corners) * (width, height)).astype(np.int32)
        cv2.fillPoly(masked, [corners], (0, 0, 0))
    return masked


def _shrink(image: Image, longest: int) -> Image:
    height, width = image.shape[:2]
    if (size := shrunk((width, height), longest)) == (width, height):
        return image
    return cast(Image, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
