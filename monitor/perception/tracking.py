"""Joins the detections of one camera into tracks."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from monitor.core.scene import Box, Track
from monitor.models.detection import Detection
from monitor.perception.boxes import EDGE, WHOLE, share_in
from monitor.perception.movement import Movement

_SURE = 0.9  # A thing with a lower score must be seen twice. A person need not: there is no time.
_SMALL = 0.25  # Of the picture's height. The detector takes posts and signs below this size for people,
_PLAIN = 0.97  # so such a person must move, or have this score.
_SURER = 3.0  # A box with so many times the doubt of one that it overlaps is an echo of that one.
_REACH = 1.1  # How unlike its expected box, in its own sizes, a track's next one may be.
_SMALL_REACH = 0.7  # The same for a small one whose course is known, since its neighbours are close.
_COAST = 1.6  # Seconds for which a track outlasts the detector's losing it.
_DOUBTS = 3  # Looks that may miss a thing in a place that has not changed.
_FAMILIAR = 30.0  # Seconds for which a thing that comes back is not new.
_MOST = 40  # Tracks, which bounds the work and the size of an observation.
_SETTLED = 5.0  # Seconds with no feet in view after which a person counts by their body on any camera.
_RISE = 0.1  # Of the picture: so far the head goes up of someone who walks in from under the camera.
_WHOLE_PEOPLE = 2  # Sightings of someone from head to foot that show this to be a room camera.


@dataclass(eq=False)
class TrackState:
    """What is known of one track."""

    id: int
    label: str
    believed: bool
    came: bool  # It surely came into view, and had not just been overlooked.
    movement: Movement
    missed_at: float | None = None
    misses: int = 0
    cut_off: tuple[float, Box] | None = None  # Its first place since its foot left the picture.
    disturbed: bool = False  # The picture has changed here since it was last found.

    @property
    def box(self) -> Box:
        return self.movement.last.box

    @property
    def unsettled(self) -> bool:
        """Whether another look would tell more, though nothing moves. A post stays a post."""
        return self.missed_at is not None or not (self.believed or self.label == "person")


class Tracker:
    def __init__(self, threshold: float, aspect: float) -> None:
        self.states: list[TrackState] = []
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
        waiting = [state for state in self.states if share_in(state.box, looked_at) > 0.5]
        for state in self.states:
            if state not in waiting and state.missed_at is None:
                state.movement.add(time, state.box)
        posts = [detection for detection in left if _may_be_a_post(detection, stirred)]
        pairs = [
            (self._cost(t, d, time), t, d)
            for t in waiting
            for d in left
            # Whoever has moved to a place has changed the picture there.
            if d.label == t.label and (d not in posts or share_in(d.box, t.box) > 0.2)
        ]
        for cost, state, detection in sorted(pairs, key=lambda pair: pair[0]):
            if cost < math.inf and state in waiting and detection in left:
                waiting.remove(state)
                left.remove(detection)
                self._place(state, detection, time)
                state.believed |= detection.score >= self._threshold and detection not in posts
        for state in waiting:
            self._miss(state, time)
        for detection in left:
            came = stirred(detection.box)
            believed = (detection.label == "person" or detection.score >= _SURE) and detection not in posts
            # A close look finds doubtful things in the furniture, which the next whole one would lose again.
            if (
                detection.score >= self._threshold
                and (came or believed or looked_at == WHOLE)
                and len(self.states) < _MOST
            ):
                movement = Movement(self._aspect)
                self.states.append(
                    TrackState(next(self._ids), detection.label, believed, came and believed, movement)
                )
                self._place(self.states[-1], detection, time)

    def followed(self, time: float, move: Callable[[Box], Box] = lambda box: box) -> None:
        """Take in a frame that the detector did not see."""
        for state in self.states:
            if state.missed_at is None:
                state.movement.add(time, move(state.box))

    def tracks(self, time: float) -> list[Track]:
        """Call it once for each frame."""
        self.states = [t for t in self.states if t.missed_at is None or time - t.missed_at < _COAST]
        tracks, counts = [], dict[str, int]()
        for state in (state for state in self.states if state.believed):
            count = counts[state.label] = counts.get(state.label, 0) + 1
            new = state.came and time - self._counts.get((state.label, count), -math.inf) > _FAMILIAR
            self._counts[state.label, count] = time
            tracks.append(self._track(state, new))
        return tracks

    def _track(self, state: TrackState, new: bool) -> Track:
        feet = self._feet_count(state)
        across, down = state.movement.last.foot
        point = across, down if feet else (state.box[1] + state.box[3]) / 2
        velocity = state.movement.velocity() if state.missed_at is None else (0.0, 0.0)
        box, point, velocity = (np.round(values, 3).tolist() for values in (state.box, point, velocity))
        return Track(
            id=state.id,
            label=state.label,
            box=box,
            point=point,
            velocity=velocity,
            steady=state.movement.steady(),
            feet=feet,
            new=new,
        )

    def _feet_count(self, state: TrackState) -> bool:
        """Someone whose feet are out of view is at a desk, or else is passing close under a room camera."""
        if state.label != "person" or state.cut_off is None:
            return True
        (since, first), now, box = state.cut_off, state.movement.last.time, state.box
        if self._whole_people >= _WHOLE_PEOPLE:
            return now - since < _SETTLED
        rises = state.came if now == since else first[1] - box[1] > _RISE
        return rises and now - since < _SETTLED / 2

    def _place(self, state: TrackState, detection: Detection, time: float) -> None:
        state.movement.add(time, detection.box, detection.score)
        state.missed_at, state.misses, state.disturbed = None, 0, False
        left, top, right, bottom = detection.box
        state.cut_off = (state.cut_off or (time, detection.box)) if bottom > 1 - EDGE else None
        upright = bottom - top > 1.8 * (right - left) * self._aspect
        self._whole_people += state.label == "person" and upright and bottom < 1 - 2 * EDGE

    def _miss(self, state: TrackState, time: float) -> None:
        state.misses += 1
        if not state.believed:
            self.states.remove(state)
        elif not state.disturbed and state.misses <= _DOUBTS:
            state.movement.add(time, state.box)
        elif state.missed_at is None:
            state.missed_at = time

    def _cost(self, state: TrackState, detection: Detection, time: float) -> float:
        """Infinite if the detection can't be this track's. A surer box and a well-known track come first."""
        stretch = np.tile((self._aspect, 1), 2)
        expected, box = (
            np.multiply(state.movement.expected(time), stretch),
            np.multiply(detection.box, stretch),
        )
        size = max(*(expected[2:] - expected[:2]), *(box[2:] - box[:2]), 0.15)
        apart = (math.dist(expected[:2], box[:2]) + math.dist(expected[2:], box[2:])) / 2
        doubt, known = 1 - detection.score, len(state.movement.places) > 1
        cost = float(apart / size + 2 * doubt)
        if size < _SMALL:
            fits = cost <= (_SMALL_REACH if known else _REACH)
        else:
            fits = apart / size + doubt / 2 <= _REACH
        return cost + 0.2 * (not known) + 0.2 * (state.missed_at is not None) if fits else math.inf


def _may_be_a_post(detection: Detection, stirred: Callable[[Box], bool]) -> bool:
    small = max(np.subtract(detection.box[2:], detection.box[:2])) < _SMALL
    return detection.label == "person" and small and detection.score < _PLAIN and not stirred(detection.box)


def _distinct(detections: Sequence[Detection]) -> list[Detection]:
    """Detectors also box the parts of a thing, and the place beside a small one. The surest come first."""
    kept: list[Detection] = []
    for one in detections:
        if not any(_repeats(one, other) for other in kept if other.label == one.label):
            kept.append(one)
    return kept


def _repeats(one: Detection, surer: Detection) -> bool:
    shared = max(share_in(one.box, surer.box), share_in(surer.box, one.box))
    if surer.box[3] - surer.box[1] >= _SMALL:  # A child may well stand in front of a grown-up.
        return shared >= (0.9 if one.score >= _SURE else 0.6)
    return shared >= (0.2 if 1 - one.score > _SURER * max(1 - surer.score, 0.002) else 0.7)
