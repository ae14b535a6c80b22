"""Measures the default trigger: the calls that it saves, and how soon a fall reaches the model.

Run as `python -m benchmark.perf.gate DATA`, where DATA holds `falls/` and `harmless-video/`. Frames go
through the real FramePreparer and Watcher. No model is called: each query is answered "clear" at once.
"""

import argparse
import csv
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from threading import Event
from typing import cast

import cv2
import numpy as np

from monitor.core.inputs import End, Input, Observed, Replied, Tick
from monitor.core.readings import Image, Reading
from monitor.core.state import State
from monitor.core.types import Assessment, Observation, Query
from monitor.core.watcher import Watcher
from monitor.features.frames import FramePreparer
from monitor.features.settings import VideoSettings
from monitor.sources.frames.video import VideoFile

SETTINGS = VideoSettings()
PHASES = 5  # Each clip is sampled from this many starting points, since the result depends on them.
SIZE = (640, 360)  # One size for all, so that clips can be joined.
UNDER_WAY = 0.5  # Seconds after a fall's start from which a frame counts as showing it.
DEADLINE = 2.0

Frames = list[tuple[float, Image]]


def queries_for(frames: Iterable[tuple[float, Image]]) -> list[Query]:
    """The queries that the default Watcher cuts from these frames, the one at the end included."""
    watcher, state, preparer = Watcher(), State(stream="camera"), FramePreparer(SETTINGS, "camera")
    queries: list[Query] = []

    def take(happened: Input) -> None:
        nonlocal state
        state = watcher.step(state, happened).state
        if (query := state.in_flight) is not None:
            queries.append(query)
            take(Replied(time=state.now, number=query.number, assessment=Assessment()))

    for index, (at, image) in enumerate(frames):
        while (wake_at := watcher.wake_at(state)) is not None and wake_at < at:
            take(Tick(time=wake_at))
        seen = preparer.prepare(image, at)
        measures = {"motion": seen.motion, "novelty": seen.novelty, "risk": seen.risk}
        take(Observed(observation=Observation(stream="camera", index=index, time=at, frame="f", **measures)))
    take(End(time=state.now))
    return queries


def delay(queries: Sequence[Query], start: float, *, shown_from: float, shown_until: float) -> float:
    """Seconds from `start` to the first query with a frame of the given stretch."""
    showing = (q for q in queries if any(shown_from <= o.time < shown_until for o in q.window))
    return next((query.time - start for query in showing), math.inf)


def load(path: Path) -> list[Frames]:
    """The clip at the default rate, once for each phase."""
    readings = VideoFile(path, SETTINGS.fps * PHASES).read(Event())
    frames = [
        (item.time, cast(Image, cv2.resize(item.image, SIZE, interpolation=cv2.INTER_AREA)))
        for item in readings
        if isinstance(item, Reading) and item.time is not None and item.image is not None
    ]
    return [frames[phase::PHASES] for phase in range(PHASES)]


def still_scene(scene: Image, seconds: float, *, event_at: float = math.inf) -> Iterator[tuple[float, Image]]:
    """Sensor noise of 8 levels and flicker of 5%. The event is a red square of 16 pixels, for 1 s."""
    random = np.random.default_rng(0)
    noises = [random.normal(0, 8, scene.shape).astype(np.float32) for _ in range(7)]
    for number in range(round(seconds * SETTINGS.fps)):
        at = number / SETTINGS.fps
        noisy = scene * np.float32(random.uniform(0.95, 1.05)) + noises[number % len(noises)]
        if event_at <= at < event_at + 1:
            noisy[100:116, 300:316] = (0, 0, 255)
        yield at, noisy.clip(0, 255).astype(np.uint8)


def fall_delay(lead: Sequence[Image], clip: Frames, start: float) -> float:
    shift = len(lead) / SETTINGS.fps - clip[0][0]
    frames = [(number / SETTINGS.fps, image) for number, image in enumerate(lead)]
    frames += [(at + shift, image) for at, image in clip]
    # The picture is held, so that the query at a stream's end can't be what catches the fall.
    frames.append((frames[-1][0] + DEADLINE + 1, frames[-1][1]))
    start += shift
    return delay(queries_for(frames), start, shown_from=start + UNDER_WAY, shown_until=math.inf)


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
