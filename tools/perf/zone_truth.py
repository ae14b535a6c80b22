"""Draws zones on a clip, and says from the true boxes who really arrives in each and who only passes it."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from monitor.core.scene import Box

WALKS = Path(__file__).with_name("walks.jsonl")
_SURE = 0.8
_STAY = 3  # Moments in a row, a tenth of a second each, that make an arrival.
_IN_VIEW = 1.5  # Seconds before an arrival for which someone must be seen, or there is no approach to see.
_APART = 4.0  # Seconds outside the zone before an approach, and around a pass.
_NEAR = 0.2  # Of the picture's height: the widest gap that is still a pass.
_GRAZE = 0.03  # The narrowest. Below it the truth's own boxes can't say which side someone was on.
_HEAD_START = 4.0  # An earlier alert is not for this approach.

Moments = list[tuple[float, list[list[float]]]]


@dataclass(frozen=True)
class Visit:
    """An alert from `start` to `end` belongs to it."""

    start: float
    end: float
    arrival: float | None  # None for a pass or a stay.
    under_way: bool = False  # They were closing in a second before they arrived, or would have arrived.


def walks() -> dict[str, Moments]:
    return {line["clip"]: line["moments"] for line in map(json.loads, WALKS.read_text().splitlines())}


def pets_walks(labels: Path) -> list[Moments]:
    """The moments of each person in PETS 2009, timed as `vtest.avi` plays: ten frames a second."""
    frames = list(ElementTree.parse(labels).getroot())
    people: dict[str, Moments] = {}
    for number, frame in enumerate(frames):
        for person in frame.iter("object"):
            x, y, width, height = (float(person[0].attrib[key]) for key in ("xc", "yc", "w", "h"))
            box = np.divide((x - width / 2, y - height / 2, x + width / 2, y + height / 2), (768, 576) * 2)
            moments = people.setdefault(person.attrib["id"], [(n / 10, []) for n in range(len(frames))])
            moments[number][1].append([1.0, *box.clip(0, 1).tolist()])
    return list(people.values())


def draw_zones(moments: Moments, count: int, seed: int, *, feet: bool) -> list[Box]:
    """Rectangles of 10 to 30% of each side, scattered about the places where people go."""
    random = np.random.default_rng(seed)
    parts = np.array([part for _, people in moments for part in _parts(people, feet)]).reshape(-1, 4)
    places = np.unique(((parts[:, :2] + parts[:, 2:]) / 2 / 0.05).round(), axis=0) * 0.05
    zones = []
    for _ in range(count if len(places) else 0):
        half = random.uniform(0.05, 0.15, 2)
        middle = np.clip(random.choice(places) + random.normal(0, 0.12 if feet else 0.2, 2), half, 1 - half)
        zones.append(tuple(np.round([*(middle - half), *(middle + half)], 3).tolist()))
    return zones


def visits(moments: Moments, zone: Box, aspect: float, *, feet: bool) -> Iterator[Visit]:
    times = np.array([time for time, _ in moments])
    for visit in _visits(times, _gaps(moments, zone, aspect, feet)):
        during = [people for time, people in moments if visit.start <= time <= visit.end]
        passes = visit.arrival is None and _on_course(during, zone, aspect, feet, times[1] - times[0])
        yield replace(visit, under_way=True) if passes else visit


def visits_in_a_crowd(people: list[Moments], zones: list[Box], aspect: float) -> Iterator[list[Visit]]:
    """For each zone, each person's visits, but for those in which an alert could rightly be for another."""
    times = np.array([time for time, _ in people[0]])
    nowhere = np.full(4, np.inf)
    feet = np.array([[next(iter(_parts(boxes, True)), nowhere)[:2] for _, boxes in one] for one in people])
    for zone in zones:
        apart = np.maximum(np.maximum(zone[:2] - feet, feet - zone[2:]), 0)
        gaps, found = np.hypot(apart[..., 0] * aspect, apart[..., 1]), []
        for person, own in enumerate(gaps):
            others = np.delete(gaps, person, axis=0).min(axis=0)
            for visit in _visits(times, own):
                until, least = (visit.end + 2, _GRAZE) if visit.arrival is None else (visit.end, 0)
                if others[(times >= visit.start) & (times <= until)].min() > least:
                    found.append(visit)
        yield found


def _visits(times: NDArray[np.float64], gaps: NDArray[np.float64]) -> Iterator[Visit]:
    seen, inside = np.isfinite(gaps), gaps == 0
    for place in np.flatnonzero(inside):
        time = float(times[place])
        before = (times < time) & (times >= time - _APART)
        lately = before & (times >= time - _IN_VIEW)
        approached = time >= _IN_VIEW and seen[lately].mean() >= 0.9 and not inside[before].any()
        if approached and inside[place : place + _STAY].all():
            # Had they set out by then, or did they step in from a standstill close by?
            early = gaps[lately & (times < time - 1.0)]
            yield Visit(
                time - _HEAD_START, time, time, bool(np.isinf(early[0]) or early[0] - early[-1] >= _GRAZE)
            )
    near = times[gaps <= _NEAR]
    for run in np.split(near, np.flatnonzero(np.diff(near) > _APART) + 1) if near.size else ():
        if gaps[(times >= run[0] - _APART) & (times <= run[-1] + _APART)].min() >= _GRAZE:
            yield Visit(float(run[0]) - 2, float(run[-1]) + 1, None)


def beside(moments: Moments, count: int, aspect: float) -> list[Box]:
    """Zones as near as a pass to the feet of someone who stays where they are."""
    feet = np.median([_parts(people, True)[0] for _, people in moments if _parts(people, True)], axis=0)
    around = draw_zones([(0, [[1.0, *feet]])], 20 * count, 100, feet=True)
    return [zone for zone in around if _GRAZE <= _gap(feet, zone, aspect) <= _NEAR][:count]


def _gaps(moments: Moments, zone: Box, aspect: float, feet: bool) -> NDArray[np.float64]:
    gaps = [
        min((_gap(p, zone, aspect) for p in _parts(people, feet)), default=np.inf) for _, people in moments
    ]
    return np.asarray(np.median(np.lib.stride_tricks.sliding_window_view(np.pad(gaps, 1, "edge"), 3), axis=1))


def _on_course(during: list[list[list[float]]], zone: Box, aspect: float, feet: bool, step: float) -> bool:
    """Was someone ever a second from the zone, had they gone on as they went for the half second around?"""
    half = max(1, round(0.25 / step))
    for earlier, later in zip(during, during[2 * half :], strict=False):
        for before, after in itertools.product(_parts(earlier, feet), _parts(later, feet)):
            move = np.tile((after - before).reshape(2, 2).mean(axis=0), 2) / (2 * half * step)
            ahead = ((before + after) / 2 + move * seconds for seconds in np.linspace(0, 1, 11))
            if 0.1 < np.abs(move).max() < 0.8 and any(_gap(part, zone, aspect) == 0 for part in ahead):
                return True
    return False


def _parts(people: list[list[float]], feet: bool) -> list[NDArray[np.float64]]:
    """Of each person the middle of the foot of their box, or else all of it."""
    boxes = [np.array(person[1:]) for person in people if person[0] >= _SURE]
    return [np.tile([(b[0] + b[2]) / 2, b[3]], 2) for b in boxes] if feet else boxes


def _gap(part: NDArray[np.float64], zone: Box, aspect: float) -> float:
    apart = np.maximum(np.maximum(zone[:2] - part[2:], part[:2] - zone[2:]), 0)
    return float(np.hypot(apart[0] * aspect, apart[1]))
