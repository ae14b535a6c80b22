"""Measures the default trigger: the calls that it saves, and how soon a fall reaches the model.

Run as `python -m tools.perf.gate DATA`, where DATA holds `falls/` and `harmless-video/`. Frames go
through the real FramePreparer and Watcher. No model is called: each query is answered "clear" at once.
"""

import argparse
import csv
import math
import time
from collections import deque
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from monitor.core.readings import Image
from monitor.perception.frames import FramePreparer
from monitor.sources.frames.video import VideoFile
from tests.support.gate import (
    DEADLINE,
    SETTINGS,
    SIZE,
    Frames,
    delay,
    fall_delay,
    load,
    queries_for,
    still_scene,
)


def report_falls(folder: Path, walking: list[Frames]) -> None:
    with (folder / "clips.csv").open(encoding="utf-8-sig") as file:
        falls = [row for row in csv.DictReader(file) if row["label"] == "fall"]
    delays: dict[str, list[float]] = {"alone": [], "after the walking video": [], "after its own lead-up": []}
    for row in falls:
        start = float(row["fall_start_s"])
        for phase, clip in enumerate(load(folder / row["file"])):
            count = 120 + 7 * phase  # A minute or more, ending at different points of the gate's gaps.
            delays["alone"].append(fall_delay([], clip, start))
            lead = [image for _, image in walking[phase][:count]]
            delays["after the walking video"].append(fall_delay(lead, clip, start))
            # Played back and forth, the clip's beginning gives activity with no change of scene to help.
            before = [image for at, image in clip if at < start]
            if len(before) >= 3:
                lead = list(islice(cycle([*before[1:], *before[-2::-1]]), count))[::-1]
                delays["after its own lead-up"].append(fall_delay(lead, clip, start))
    for name, found in delays.items():
        timely = sum(each <= DEADLINE for each in found)
        spread = f"median {np.median(found):.1f} s, worst {max(found):.1f} s"
        print(f"Falls, {name}: {timely} of {len(found)} runs within {DEADLINE:g} s; {spread}")


def report_stillness(scene: Image) -> None:
    calls = len(queries_for(still_scene(scene, 600)))
    print(f"Still, noisy scene: {calls} calls in 600 s, {600 / calls:.1f} times fewer")
    delays = [
        delay(queries_for(still_scene(scene, at + 20, event_at=at)), at, shown_from=at, shown_until=at + 1)
        for at in (0.5, 1.0, 5.2, 29.7, 59.4, 60.2, 60.9, 63.0)  # Some fall just around a query.
    ]
    asked = sum(map(math.isfinite, delays))
    spread = f"median {np.median(delays):.1f} s, worst {max(delays):.1f} s"
    print(f"A 1 s event in stillness: {asked} of {len(delays)} asked about; {spread}")


def report_costs(video: Path, frames: Frames) -> None:
    def bare() -> None:
        capture = cv2.VideoCapture(str(video))
        while capture.read()[0]:
            pass

    def prepare() -> None:
        preparer = FramePreparer(SETTINGS, "camera")
        for at, image in frames:
            preparer.prepare(image, at)

    sampled = _best_time(lambda: deque(VideoFile(video, SETTINGS.fps).read(Event()), maxlen=0))
    print(f"Reading the video: {sampled / _best_time(bare):.2f} times a bare decode loop")
    print(f"Preparing a frame of {SIZE[0]} by {SIZE[1]}: {1000 * _best_time(prepare) / len(frames):.1f} ms")


def _best_time(work: Callable[[], object]) -> float:
    """Processor time, which other jobs on the machine disturb least."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    video = min((data / "harmless-video").glob("*.mp4"), default=None)
    if video is None or not (data / "falls" / "clips.csv").is_file():
        parser.error("DATA must hold harmless-video/*.mp4 and falls/clips.csv")
    walking = load(video)
    seconds = walking[0][-1][0]
    calls = [len(queries_for(frames)) for frames in walking]
    print(
        f"Harmless video: {calls} calls in {seconds:.0f} s, at least {seconds / max(calls):.1f} times fewer"
    )
    report_stillness(walking[0][0][1])
    report_falls(data / "falls", walking)
    report_costs(video, walking[0])


if __name__ == "__main__":
    main()
