"""Joins the detections of one camera into tracks, and measures their courses."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from monitor.core.scene import Box, Point, Track
from monitor.models.detection import Detection
from monitor.perception.boxes import WHOLE, as_box, share_in

EDGE = 0.015  # A box this near to the picture's edge is cut off by it.
_SURE = 0.9  # A thing with a lower score must be seen twice. A person need not: there is no time.
_REACH = 1.1  # How unlike its expected box, in its own sizes, a track's next one may be.
_COAST = 1.6  # Seconds for which a track outlasts the detector's losing it.
_DOUBTS = 3  # Looks that may miss a thing in a place that has not changed.
_HIDDEN = np.array(
    [1, 1, 1, 0.5]
)  # Of the opposite side's speed, for one that is cut off. Feet trail the head.
_SPAN = 0.5  # Seconds over which a course is measured.
_WAVER = 0.6  # Of its speed: by so much a steady course may vary.
_FAMILIAR = 30.0  # Seconds for which a thing that comes back is not new.
_MOST = 40  # Tracks, which bounds the work and the size of an observation.
_SETTLED = 5.0  # Seconds with no feet in view after which a person counts by their body on any camera.
_RISE = 0.1  # Of the picture: so far the head goes up of someone who walks in from under the camera.
_WHOLE_PEOPLE = 2  # Sightings of someone from head to foot that show this to be a room camera.


@dataclass(eq=False)
class Trail:
    """What is known of one track."""

    id: int
    label: str
    believed: bool
    came: bool  # It surely came into view, and had not just been overlooked.
    places: deque[tuple[float, Box]] = field(default_factory=lambda: deque(maxlen=64))
    missed_at: float | None = None
    misses: int = 0
    cut_off: tuple[float, Box] | None = None  # Its first place since its foot left the picture.
    disturbed: bool = False  # The picture has changed here since it was last found.

    @property
    def box(self) -> Box:
        return self.places[-1][1]

    def sides(self, span: float) -> NDArray[np.float64]:
        """How fast each side of the box has moved, over about so many seconds."""
        *earlier, (now, box) = self.places
        if not earlier:
            return np.zeros(4)
        then, before = min(earlier, key=lambda place: abs(now - span - place[0]))
        speeds = np.subtract(box, before) / max(now - then, 1e-3)
        # A side that the picture cuts off says nothing, so it goes with the one opposite.
        cut_off = (np.abs(np.array([box, before]) - WHOLE) < EDGE).any(axis=0)
        return np.where(cut_off & ~np.roll(cut_off, 2), np.roll(speeds, 2) * _HIDDEN, speeds)

    def _over(self, span: float, feet: bool) -> NDArray[np.float64]:
        left, top, right, bottom = self.sides(span)
        return np.array([_agreed(left, right), bottom if feet else _agreed(top, bottom)])

    def steady(self, feet: bool) -> bool:
        """Whether it has kept one way and pace for three steps, as swaying and a box's jitter never do."""
        *shorter, longest = (self._over(steps * _SPAN, feet) for steps in (1, 2, 3))
        known = self.places[-1][0] - self.places[0][0] > 2.5 * _SPAN
        return known and all(math.dist(way, longest) < _WAVER * math.hypot(*longest) for way in shorter)

    def velocity(self, feet: bool) -> Point:
        """The way is that of two steps, and the pace that of the last. Whoever slows down goes on slowing."""
        lately, longer = self._over(_SPAN, feet), self._over(2 * _SPAN, feet)
        pace, usual = math.hypot(*lately), math.hypot(*longer)
        way = lately + longer
        if pace < usual:
            pace *= pace / usual
        across, down = way / (math.hypot(*way) or 1) * pace
        return float(across), float(down)

    def expected(self, time: float) -> Box:
        ahead = min(time - self.places[-1][0], 1.0)
        return as_box(np.add(self.box, np.tile(self.velocity(feet=False), 2) * ahead))


def _agreed(one: float, other: float) -> float:
    """The speed of a box from those of two opposite sides. One alone is more likely an arm than a step."""
    least = min(one, other, key=abs) if one * other > 0 else 0.0
    return (one + other) / 2 if abs(least) > max(abs(one), abs(other)) / 5 else (one + other) / 4


class Tracker:
    def __init__(self, threshold: float, aspect: float) -> None:
        self.trails: list[Trail] = []
        self._threshold = threshold
        self._aspect = aspect  # The picture's width over its height.
        self._ids = itertools.count()
        self._whole_people = 0
        self._counts: dict[tuple[str, int], float] = {}  # When so many of a label were last about.

    def found(
        self,
        detections: Sequence[Detection],
        time: float,
        looked_at: Box = WHOLE,
        stirred: Callable[[Box], bool] = bool,
    ) -> None:
        """Take in a look at a part of the picture. What lies outside it stays where it was.

        `stirred` says whether the picture in a box has changed since the look before.
        """
        left = _distinct(detections)
        waiting = [trail for trail in self.trails if share_in(trail.box, looked_at) > 0.5]
        for trail in self.trails:
            if trail not in waiting and trail.missed_at is None:
                trail.places.append((time, trail.box))
        pairs = [(self._cost(t, d, time), t, d) for t in waiting for d in left if d.label == t.label]
        for cost, trail, detection in sorted(pairs, key=lambda pair: pair[0]):
            if cost <= _REACH and trail in waiting and detection in left:
                waiting.remove(trail)
                left.remove(detection)
                self._place(trail, detection, time)
                trail.believed |= detection.score >= self._threshold
        for trail in waiting:
            self._miss(trail, time)
        for detection in left:
            came, believed = stirred(detection.box), detection.label == "person" or detection.score >= _SURE
            # A close look finds doubtful things in the furniture, which the next whole one would lose again.
            if (
                detection.score >= self._threshold
                and (came or believed or looked_at == WHOLE)
                and len(self.trails) < _MOST
            ):
                self.trails.append(Trail(next(self._ids), detection.label, believed, came and believed))
                self._place(self.trails[-1], detection, time)

    def followed(self, time: float, move: Callable[[Box], Box] = lambda box: box) -> None:
        """Take in a frame that the detector did not see."""
        for trail in self.trails:
            if trail.missed_at is None:
                trail.places.append((time, move(trail.box)))

    def tracks(self, time: float) -> list[Track]:
        """Call it once for each frame."""
        self.trails = [t for t in self.trails if t.missed_at is None or time - t.missed_at < _COAST]
        tracks, counts = [], dict[str, int]()
        for trail in (trail for trail in self.trails if trail.believed):
            count = counts[trail.label] = counts.get(trail.label, 0) + 1
            new = trail.came and time - self._counts.get((trail.label, count), -math.inf) > _FAMILIAR
            self._counts[trail.label, count] = time
            tracks.append(self._track(trail, new))
        return tracks

    def _track(self, trail: Trail, new: bool) -> Track:
        left, top, right, bottom = trail.box
        feet = self._feet_count(trail)
        point = (left + right) / 2, bottom if feet else (top + bottom) / 2
        velocity = trail.velocity(feet) if trail.missed_at is None else (0.0, 0.0)
        box, point, velocity = (np.round(values, 3).tolist() for values in (trail.box, point, velocity))
        return Track(
            id=trail.id,
            label=trail.label,
            box=box,
            point=point,
            velocity=velocity,
            steady=trail.steady(feet),
            feet=feet,
            new=new,
        )

    def _feet_count(self, trail: Trail) -> bool:
        """Someone whose feet are out of view is at a desk, or else is passing close under a room camera."""
        if trail.label != "person" or trail.cut_off is None:
            return True
        (since, first), (now, box) = trail.cut_off, trail.places[-1]
        if self._whole_people >= _WHOLE_PEOPLE:
            return now - since < _SETTLED
        rises = trail.came if now == since else first[1] - box[1] > _RISE
        return rises and now - since < _SETTLED / 2

    def _place(self, trail: Trail, detection: Detection, time: float) -> None:
        trail.places.append((time, detection.box))
        trail.missed_at, trail.misses, trail.disturbed = None, 0, False
        left, top, right, bottom = detection.box
        trail.cut_off = (trail.cut_off or trail.places[-1]) if bottom > 1 - EDGE else None
        upright = bottom - top > 1.8 * (right - left) * self._aspect
        self._whole_people += trail.label == "person" and upright and bottom < 1 - 2 * EDGE

    def _miss(self, trail: Trail, time: float) -> None:
        trail.misses += 1
        if not trail.believed:
            self.trails.remove(trail)
        elif not trail.disturbed and trail.misses <= _DOUBTS:
            trail.places.append((time, trail.box))
        elif trail.missed_at is None:
            trail.missed_at = time

    def _cost(self, trail: Trail, detection: Detection, time: float) -> float:
        stretch = np.tile((self._aspect, 1), 2)
        expected, box = np.multiply(trail.expected(time), stretch), np.multiply(detection.box, stretch)
        size = max(*(expected[2:] - expected[:2]), *(box[2:] - box[:2]), 0.15)
        apart = (math.dist(expected[:2], box[:2]) + math.dist(expected[2:], box[2:])) / 2
        return float(apart / size + (1 - detection.score) / 2)


def _distinct(detections: Sequence[Detection]) -> list[Detection]:
    """Detectors also box the parts of a thing. The surest come first."""
    kept: list[Detection] = []
    for one in detections:
        most = 0.9 if one.score >= _SURE else 0.6
        alike = (other.box for other in kept if other.label == one.label)
        if all(max(share_in(one.box, box), share_in(box, one.box)) < most for box in alike):
            kept.append(one)
    return kept
