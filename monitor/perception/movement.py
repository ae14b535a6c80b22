"""Where one tracked thing stands, and how it travels, from the boxes that it was seen in.

A box also changes when its owner bends, waves or jumps, or passes behind something. None of that is travel.
So the feet are taken to stay where they were, for as long as the box leaves room for that.
"""

import statistics
from collections import deque
from dataclasses import dataclass

import numpy as np

from monitor.core.scene import Box, Point
from monitor.perception.boxes import EDGE, WHOLE, as_box

_SPAN = 0.5  # Seconds over which a step is measured.
_USUAL = 4.0  # Seconds over which a box's usual size is taken.
_STRIDE = 0.06  # Of its height: by so much a walker's box widens to each side.
_NEARING = 0.6  # Times its height squared: by so much a box may grow or shrink through perspective alone.
_BENDING = 0.5  # Of the height that a box has lost: so far its middle may have left the feet.
_HIDDEN = 0.5  # Of the head's speed, for feet that the picture cuts off.
_WAVER = 0.6  # Of its speed: by so much a steady course may vary.
_AT_REST = 0.12  # Of its own heights in a second.
_JITTER = 0.005, 0.01, 0.2  # How far a box may be off: always, for its height, and for the detector's doubt.


@dataclass(frozen=True, slots=True)
class Sighting:
    time: float
    box: Box
    foot: Point
    travelled: complex  # Across and down since the first place, both in heights of the picture.


class Movement:
    def __init__(self, aspect: float) -> None:
        self.places: deque[Sighting] = deque(maxlen=128)
        self._aspect = aspect  # The picture's width over its height.
        self._score = 1.0

    @property
    def last(self) -> Sighting:
        return self.places[-1]

    def add(self, time: float, box: Box, score: float | None = None) -> None:
        """The score is the detector's, if it has just seen the thing."""
        self._score = score or self._score
        if not self.places:
            self.places.append(Sighting(time, box, ((box[0] + box[2]) / 2, box[3]), 0j))
            return
        foot = self._foot(box, time)
        self.places.append(Sighting(time, box, foot, self.last.travelled + self._step(box, foot)))

    def velocity(self) -> Point:
        """The way is that of two steps, and the pace that of the last. Whoever slows down goes on slowing."""
        lately, longer = self._over(_SPAN), self._over(2 * _SPAN)
        pace, usual = abs(lately), abs(longer)
        if pace < usual:
            pace *= pace / usual
        # Only so much of the pace counts as the box's jitter can't explain.
        jitter = float(np.dot(_JITTER, (1, self.last.box[3] - self.last.box[1], 1 - self._score)))
        pace = max(pace - jitter / (3 * _SPAN if self.steady() else _SPAN), 0.0)
        way = lately + longer
        way *= pace / (abs(way) or 1)
        return way.real / self._aspect, way.imag

    def steady(self) -> bool:
        """Whether it has kept one way and pace for three steps, as swaying and a box's jitter never do."""
        *shorter, longest = (self._over(steps * _SPAN) for steps in (1, 2, 3))
        known = self.last.time - self.places[0].time > 2.5 * _SPAN
        return known and all(abs(way - longest) < _WAVER * abs(longest) for way in shorter)

    def expected(self, time: float) -> Box:
        shift = self._over(2 * _SPAN) * min(time - self.last.time, 1.0)
        return as_box(np.add(self.last.box, (shift.real / self._aspect, shift.imag) * 2))

    def _over(self, span: float) -> complex:
        """Its velocity over about so many seconds."""
        *earlier, now = self.places
        then = min(earlier, key=lambda place: abs(now.time - span - place.time), default=now)
        return (now.travelled - then.travelled) / max(now.time - then.time, 1e-3)

    def _foot(self, box: Box, time: float) -> Point:
        left, top, right, bottom = box
        middle, height = (left + right) / 2, bottom - top
        recent = [place.box for place in self.places if self.last.time - place.time < _USUAL]
        if _cut_off(box)[3] or _cut_off(recent[-1])[3]:
            return middle, bottom
        wider = (right - left - statistics.median(b[2] - b[0] for b in recent)) * self._aspect
        shorter, nearing = statistics.median(b[3] - b[1] for b in recent) - height, _NEARING * height**2
        lost = _between(2 * _beyond(shorter, nearing), 0, shorter)
        aside = (abs(_beyond(wider / 2, _STRIDE * height)) + _BENDING * max(lost, 0)) / self._aspect
        lowest = bottom + lost
        before = min(self.places, key=lambda place: abs(time - _SPAN - place.time)).box
        if before[1] > top and abs(self._over(2 * _SPAN)) < _AT_REST * height:
            # Head and feet that rise together from rest may be a jump, which is over within a step.
            lowest = max(lowest, min(before[3], bottom + before[1] - top))
        across, down = self.last.foot
        return _between(across, middle - aside, middle + aside), _between(down, bottom, lowest)

    def _step(self, box: Box, foot: Point) -> complex:
        """Feet that only catch up with a box that is at rest have not travelled."""
        left, top, right, bottom = np.subtract(box, self.last.box).tolist()
        across = _between(foot[0] - self.last.foot[0], 0, (left + right) / 2)
        if self._over(_SPAN).real * np.sign(across) < _AT_REST * (box[3] - box[1]):
            # An arm or a lean moves one side. A walk begins when the whole box has moved.
            across = _between(_between(across, 0, left), 0, right)
        down = _between(foot[1] - self.last.foot[1], 0, bottom)
        # A side that the picture cuts off says nothing, so it goes with the one opposite.
        cut_off = _cut_off(box) | _cut_off(self.last.box)
        if cut_off[0] != cut_off[2]:
            across = right if cut_off[0] else left
        if cut_off[3] and not cut_off[1]:
            down = _HIDDEN * top
        return complex(across * self._aspect, down)


def _cut_off(box: Box) -> np.ndarray:
    return np.asarray(np.abs(np.subtract(box, WHOLE)) < EDGE)


def _between(value: float, one: float, other: float) -> float:
    return min(max(value, min(one, other)), max(one, other))


def _beyond(value: float, allowed: float) -> float:
    return value - _between(value, -allowed, allowed)
