"""Keeps one camera's tracks up to date, and spends the detector only where and when something moves."""

import math
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from monitor.core.readings import Image
from monitor.core.scene import Box
from monitor.models.detection import Detection, ObjectFinder
from monitor.perception.boxes import EDGE, WHOLE, area, as_box, cut, share_in, union
from monitor.perception.change import Cells, Thumbnail, changed_cells
from monitor.perception.tracking import Tracker

_GAP = 0.35  # The fewest seconds between two looks. Faster frames are followed by their pixels.
_IDLE_GAP = 2.0  # Between looks at motion that the last look found to be nothing, such as a screen.
_REFRESH = 20.0  # Between looks at the whole picture, however still.
_LEAST_CELLS = 6  # That must have changed.
_DISTURBED = 0.15  # Share of a box.
_LEAST_PART = 0.55  # Of the picture's sides. A detector needs some of the room around a thing.
_MOST_PART = 0.8  # A larger part gains nothing over the whole.
_MARGIN = 0.08
_AROUND = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, slots=True)
class FrameSizes:
    """One frame, after masking, at three sizes."""

    full: Image
    small: Image
    thumbnail: Thumbnail
    time: float


class DetectorScheduler:
    def __init__(self, finder: ObjectFinder, threshold: float, first: FrameSizes) -> None:
        self.tracker = Tracker(threshold, first.small.shape[1] / first.small.shape[0])
        self._finder = finder
        self._previous = self._looked = first
        self._whole_at = -math.inf
        self._idle: Cells = np.zeros(first.thumbnail.shape[:2], bool)

    def advance(self, view: FrameSizes) -> None:
        changed = changed_cells(self._looked.thumbnail, view.thumbnail)
        waited = view.time - self._looked.time
        for state in self.tracker.states:
            state.disturbed |= _stirred(changed, state.box)
        stirs = (changed if waited >= _IDLE_GAP else changed & ~self._idle).sum() >= _LEAST_CELLS
        # A thing that was seen once, or was just lost, is looked for again though nothing moves.
        unsettled = any(state.unsettled for state in self.tracker.states)
        if view.time - self._whole_at >= _REFRESH or (unsettled and waited >= _GAP):
            self._detect(view, changed, WHOLE)
        elif stirs and waited >= _GAP:
            self._detect(view, changed, self._part(changed))
        elif stirs:
            before, after = (cv2.cvtColor(v.small, cv2.COLOR_BGR2GRAY) for v in (self._previous, view))
            self.tracker.followed(view.time, partial(_carried, before, after))
        else:
            self.tracker.followed(view.time)
        self._previous = view

    def _detect(self, view: FrameSizes, changed: Cells, part: Box) -> None:
        found = [_in_whole(detection, part) for detection in self._finder.detect(cut(view.full, part))]
        severed = [d for d in found if _is_severed(d.box, part)]
        if any(d.label == "person" for d in severed):
            return self._detect(view, changed, WHOLE)
        left = [state.box for state in self.tracker.states]  # What a thing has left may soon hold it again.
        self.tracker.found(
            [d for d in found if d not in severed], view.time, part, partial(_stirred, changed)
        )
        self._looked = view
        self._whole_at = view.time if part == WHOLE else self._whole_at
        self._idle = cv2.dilate(changed.astype(np.uint8), _AROUND).astype(bool)
        for box in (*left, *(state.box for state in self.tracker.states)):
            cut(self._idle, box)[:] = False
        return None

    def _part(self, changed: Cells) -> Box:
        """A part of the picture's own shape around what moves, in which small things show larger."""
        left, top, width, height = cv2.boundingRect(changed.astype(np.uint8))
        moving = as_box(np.divide((left, top, left + width, top + height), changed.shape[::-1] * 2))
        wanted = union([moving, *(t.box for t in self.tracker.states if share_in(t.box, moving) > 0.05)])
        side = max(wanted[2] - wanted[0], wanted[3] - wanted[1], _LEAST_PART - 2 * _MARGIN) + 2 * _MARGIN
        if side > _MOST_PART or not area(moving):
            return WHOLE
        corner = np.clip((np.add(wanted[:2], wanted[2:]) - side) / 2, 0, 1 - side)
        return as_box([*corner, *(corner + side)])


def _stirred(changed: Cells, box: Box) -> bool:
    return bool(cut(changed, box).mean() > _DISTURBED)


def _in_whole(detection: Detection, part: Box) -> Detection:
    corner, size = np.tile(part[:2], 2), np.tile(np.subtract(part[2:], part[:2]), 2)
    return replace(detection, box=as_box(corner + size * detection.box))


def _is_severed(box: Box, part: Box) -> bool:
    """Does it run off the part, where the picture goes on?"""
    return any(abs(side - end) < EDGE and EDGE < end < 1 - EDGE for side, end in zip(box, part, strict=True))


def _carried(before: np.ndarray, after: np.ndarray, box: Box) -> Box:
    """The box, moved as the pixels in its middle did."""
    size = np.array(before.shape[::-1])
    steps = np.linspace(0.3, 0.7, 5)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    points = ((box[:2] + grid * np.subtract(box[2:], box[:2])) * size).astype(np.float32)
    moved, kept, _ = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy())
    if not kept.any():
        return box
    shift = np.tile(np.median((moved - points)[kept.ravel() == 1], axis=0) / size, 2)
    cut_off = np.abs(np.subtract(box, WHOLE)) < EDGE  # Such a side stays at the picture's edge.
    return as_box(box + np.where(cut_off, 0, shift))
