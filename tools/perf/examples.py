"""Measures teaching by example: five pictures of each state, and then later frames of real footage.

Run as `python -m tools.perf.examples DATA`. The stretches are model-labelled, from `walks.jsonl` and from
looking at the clips. For "neither", the zone is shown the same part of other rooms. Then a slip is made in
each of two ways: one of the ten examples is given the other label, or one later frame is added with it.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import cv2
import numpy as np
from PIL import Image as Pillow

from monitor.core.readings import Image
from monitor.core.scene import Box
from monitor.models.image_encoder import ImageEncoder, shared_encoder
from monitor.perception.examples import Features
from monitor.perception.frames import FramePreparer
from monitor.perception.settings import VideoSettings, Zone
from monitor.perception.zone_models import Lazy, Zoning
from monitor.perception.zone_store import ZoneStore

Stretch = tuple[str, float, float]  # A clip, and seconds in it.
TABLE, CHAIR = "one-by-one-person-detection", "adl_07_sitting_high_chair"
BEND, MAT = "adl_14_bending_wo_knees", "adl_11_sitting_laying_down_slowly"


@dataclass(frozen=True)
class Task:
    """Of each state, the first stretch teaches, and the others test."""

    box: Box
    safe: list[Stretch]
    dangerous: list[Stretch]


TASKS = {
    "someone at the table": Task(
        (0.48, 0.15, 0.72, 0.9),
        [(TABLE, 0, 5), (TABLE, 20.5, 22), (TABLE, 47, 49.5), (TABLE, 135.5, 139)],
        [(TABLE, 8.5, 17), (TABLE, 26, 42), (TABLE, 54, 67), (TABLE, 78, 84), (TABLE, 96, 116)],
    ),
    "someone on the chair": Task(
        (0.15, 0.1, 0.3, 0.55), [(CHAIR, 0, 1.5), (CHAIR, 14.2, 15.8)], [(CHAIR, 4, 6.5), (CHAIR, 7, 12)]
    ),
    "bent over": Task(
        (0.08, 0.1, 0.28, 0.55), [(BEND, 0, 2.2), (BEND, 9, 10.2)], [(BEND, 3.4, 5), (BEND, 5.5, 8)]
    ),
    "lying down": Task(
        (0.35, 0.2, 0.68, 0.62), [(MAT, 0, 2.2), (MAT, 11.5, 13.6)], [(MAT, 5, 6.5), (MAT, 7, 8.5)]
    ),
    "someone on the floor, in other takes": Task(
        (0.05, 0.6, 0.95, 1.0),
        [("s3_fall_19", 0, 1.8), ("s3_adl_20", 0, 9), ("s3_adl_18", 2, 11)],
        [("s3_fall_19", 3.8, 5.6), ("s3_fall_20", 4, 6.1), ("s3_fall_16", 4, 5.9)],
    ),
}
OTHER = {"safe": "dangerous", "dangerous": "safe"}
ELSEWHERE: list[Stretch] = [("s1_adl_10", 0, 3), ("s1_fall_15", 0, 5)]


def pictures(data: Path, stretches: list[Stretch], count: int) -> Iterator[Image]:
    """So many from each stretch."""
    for name, start, end in stretches:
        video = cv2.VideoCapture(str(next(data.glob(f"*/{name}.mp4"))))
        for time in np.linspace(start, end, count):
            video.set(cv2.CAP_PROP_POS_MSEC, 1000 * time)
            yield np.asarray(cv2.resize(video.read()[1], (640, 360), interpolation=cv2.INTER_AREA), np.uint8)


def judge(data: Path, task: Task, folder: Path) -> str:
    states = {"safe": task.safe, "dangerous": task.dangerous}
    for state, stretches in states.items():
        (folder / state).mkdir()
        for number, picture in enumerate(pictures(data, stretches[:1], 5)):
            cv2.imwrite(str(folder / state / f"{number}.jpg"), picture)
    later = [
        (state, picture)
        for state, stretches in {**{s: own[1:] for s, own in states.items()}, "neither": ELSEWHERE}.items()
        for picture in pictures(data, stretches, 2 if state == "neither" else 5)
    ]
    taught = {file: state for state in states for file in sorted((folder / state).iterdir())}
    right = verdicts(task, taught, later)
    counts = Counter((state, said) for (state, _), said in zip(later, right, strict=True))
    report = ", ".join(f"{count} {state} as {said}" for (state, said), count in counts.items())
    added = {}
    for number, (state, picture) in enumerate(later):
        if state in states:
            cv2.imwrite(str(folder / f"{number}.jpg"), picture)
            added[folder / f"{number}.jpg"] = state
    for way, slips in {"relabelled": taught, "added": added}.items():
        tries = [verdicts(task, taught | {file: OTHER[state]}, later) for file, state in slips.items()]
        changes = Counter(
            f"{state} from {before} to {after}"
            for tried in tries
            for (state, _), before, after in zip(later, right, tried, strict=True)
            if before != after
        )
        report += f"\n  {len(tries)} {way}, changes in {len(tries) * len(later)} verdicts: {dict(changes)}"
    return report


def verdicts(task: Task, taught: dict[Path, str], later: list[tuple[str, Image]]) -> list[str | None]:
    safe, dangerous = (tuple(file for file in taught if taught[file] == state) for state in OTHER)
    zone = Zone(name="zone", rectangle=task.box, safe=safe, dangerous=dangerous)
    zoning = Zoning(ZoneStore([zone]))
    zoning.models.encoder = Lazy(remembering_encoder)
    preparer = FramePreparer(VideoSettings(frozen_after=0), "camera", zoning)
    return [preparer.prepare(picture, n / 2).zones[0].likeness for n, (_, picture) in enumerate(later)]


@cache
def remembering_encoder() -> ImageEncoder:
    """The same pictures are judged after each slip."""
    encoder, known = shared_encoder(), {}
    encode = encoder.encode

    def remembered(picture: Pillow.Image) -> Features:
        if (key := picture.tobytes()) not in known:
            known[key] = encode(picture)
        return known[key]

    return cast(ImageEncoder, SimpleNamespace(encode=remembered))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    for name, task in TASKS.items():
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: {judge(data, task, Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
