"""Measures the default trigger: what it costs, and how long movement and falls wait for the model.

Run as `python -m tools.perf.gate DATA`, where DATA holds `falls/`, `harmless-video/` and `activity/`.
Frames go through the real intake and Watcher. No model is called: a script answers each query.
"""

import argparse
import csv
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Sequence
from itertools import cycle, islice, pairwise
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.triggers import IntervalTrigger, Trigger
from monitor.core.readings import Image
from monitor.core.types import Assessment, Observation, Query
from monitor.core.watcher import Watcher
from monitor.perception.frames import FramePreparer
from monitor.sources.frames.video import VideoFile
from tests.support.gate import (
    DEADLINE,
    SETTINGS,
    SIZE,
    Frames,
    fall_delay,
    joined,
    load,
    measured,
    still_scene,
)
from tests.support.streams import CLEAR, found, only, play

LATENCY = 2.03  # Seconds. Not a whole number of frames, which would put replies in step with them.
Footage = list[Observation]


def looped(footage: Footage, seconds: float) -> Footage:
    return list(islice(cycle(footage[1:]), round(seconds * SETTINGS.fps)))


def asked(footage: Footage, trigger: Trigger | None = None) -> list[Query]:
    return list(only("query", play(Watcher(trigger or GateTrigger()), footage)))


def waits(footage: Footage, queries: Sequence[Query]) -> list[float]:
    """From each moving frame to the next query."""
    times = [query.time for query in queries]
    moving = (o.time for o in footage if (o.motion or 0) >= GateTrigger().motion)
    return [times[bisect_left(times, at)] - at for at in moving]


def report_waits(walking: Footage, still: Footage) -> None:
    queries = asked(walking)
    median, most = np.percentile(waits(walking, queries), [50, 95])
    tokens = np.mean([query.tokens for query in queries])
    print(f"Walking: {len(queries)} calls of {tokens:.0f} tokens; wait {median:.1f} s, 95% {most:.1f} s")
    print(f"Half an hour of stillness: {len(asked(joined(still[:1], looped(still, 1800))))} calls")
    times = [query.time for query in asked(joined(looped([o for o in walking if o.motion], 1800)))]
    print(f"Restless half hour: {len(times)} calls, gaps to {max(b - a for a, b in pairwise(times)):.1f} s")
    for bout in (60, 600, 2160):
        day = joined(*[looped(walking, bout), looped(still, 9 * bout)] * (2160 // bout))
        queries = asked(day)
        poll = IntervalTrigger(seconds=day[-1].time / len(queries))
        ours, polled = (np.median(waits(day, each)) for each in (queries, asked(day, poll)))
        hourly = 3600 / poll.seconds
        print(f"Bouts of {bout} s: {hourly:.0f} calls an hour; wait {ours:.1f} s, polling {polled:.1f} s")


def report_returns(name: str, frames: Frames) -> None:
    """A red square is drawn for 6 s in every 25. The script reports it if the newest frame has it."""

    def is_shown(at: float) -> bool:
        return 5.2 <= at % 25 < 11.2

    def drawn(number: int, image: Image) -> tuple[float, Image]:
        at = number / SETTINGS.fps
        if is_shown(at):
            image = image.copy()
            image[20:60, 20:60] = (0, 0, 255)
        return at, image

    def answer(query: Query) -> Assessment:
        return found("A red square") if is_shown(query.window[-1].time) else CLEAR

    images = islice(cycle(image for _, image in frames), round(27 * 25 * SETTINGS.fps))
    footage = measured(drawn(*each) for each in enumerate(images))
    alerts = only("alert", play(Watcher(), footage, answer, LATENCY))
    told, delay = {alert.time // 25 for alert in alerts}, np.median([a.time % 25 - 5.2 for a in alerts])
    print(f"27 hazards, over {name}: {len(told)} told, in {len(alerts)} alerts; median delay {delay:.1f} s")


def report_falls(folder: Path, walking: Footage) -> None:
    with (folder / "clips.csv").open(encoding="utf-8-sig") as file:
        falls = [row for row in csv.DictReader(file) if row["label"] == "fall"]
    delays: dict[str, list[float]] = {"alone": [], "after the reserve is spent": []}
    moving = [o for o in walking if o.motion]
    for row in falls:
        start = float(row["fall_start_s"])
        for phase, clip in enumerate(load(folder / row["file"])):
            delays["alone"].append(fall_delay([], clip, start))
            delays["after the reserve is spent"].append(
                fall_delay(looped(moving, 700 + 3.5 * phase), clip, start)
            )
    for name, each in delays.items():
        timely = sum(delay <= DEADLINE for delay in each)
        spread = f"median {np.median(each):.1f} s, worst {max(each):.1f} s"
        print(f"Falls, {name}: {timely} of {len(each)} runs within {DEADLINE:g} s; {spread}")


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
    frames = load(video)[0]
    quiet = list(still_scene(frames[0][1], 21))
    walking = list(measured(frames))
    report_waits(walking, list(measured(quiet)))
    report_returns("a still room", quiet)
    report_returns("signing", [f for clip in sorted(data.glob("activity/*.mkv")) for f in load(clip)[0]])
    report_returns("walking", frames)
    report_falls(data / "falls", walking)
    report_costs(video, frames)


if __name__ == "__main__":
    main()
