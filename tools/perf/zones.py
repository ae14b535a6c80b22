"""Measures how early zones warn, and how often they cry wolf, on real clips.

Run as `python -m tools.perf.zones DATA [--desk] [--slowed N]`. Each clip goes once through the real
FramePreparer at the default settings, and its tracks are then put to many zones. `zone_truth.py` says what
really happened.
"""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from monitor.core.readings import Reading
from monitor.core.scene import Track
from monitor.perception.frames import FramePreparer
from monitor.perception.guarding import Guard
from monitor.perception.settings import VideoSettings, Zone
from monitor.perception.zone_store import ZoneStore
from monitor.perception.zoning import Zoning
from monitor.sources.frames.video import VideoFile
from tools.perf.zone_truth import Moments, Visit, draw_zones, visits, walks

TABLE = "harmless-video/one-by-one-person-detection.mp4"
SECOND_HALF = 72.0  # Of that clip, in seconds. Its first three people were tuned on.
TUNED = (TABLE, "moves/adl_07_sitting_high_chair.mp4", "falls/s1_adl_10.mp4")
OTHERS = ("moves/adl_09_low_chair_sitting_quickly.mp4", "falls/s3_adl_18.mp4", "falls/s3_adl_19.mp4")
ZONES = 150  # On each clip.

Frames = list[tuple[float, tuple[Track, ...]]]


def kept_of(clip: str, desk: bool) -> float:
    """The share of the picture's height, from the top, that is kept so that it shows no feet."""
    return (0.45 if clip.startswith("moves") else 0.6) if desk else 1.0


def tracks_in(clip: Path, kept: float, slowed: float) -> tuple[Frames, float]:
    """And the picture's aspect."""
    settings, frames, aspect = VideoSettings(), [], 1.0
    preparer = FramePreparer(
        settings, "camera", Zoning(ZoneStore([Zone(name="all", rectangle=(0, 0, 1, 1))]))
    )
    for reading in VideoFile(clip, settings.fps * slowed).read(Event()):
        if isinstance(reading, Reading) and reading.image is not None and reading.time is not None:
            image = reading.image[: round(kept * len(reading.image))]
            time = reading.time * slowed
            frames.append((time, preparer.prepare(image, time).tracks))
            aspect = image.shape[1] / image.shape[0]
    return frames, aspect


def outcomes(
    frames: Frames, moments: Moments, aspect: float, kept: float
) -> Iterator[tuple[Visit, float | None]]:
    """Each visit, with the time of its first alert."""
    moments = [
        (time, [[p[0], p[1], p[2] / kept, p[3], min(p[4] / kept, 1)] for p in people if p[2] < kept - 0.05])
        for time, people in moments
    ]
    for box in draw_zones(moments, ZONES, 100, feet=kept == 1):
        guard = Guard(Zone(name="zone", rectangle=box), aspect)
        alerts = [time for time, tracks in frames if guard.fact(tracks, None, time).confidence >= 0.5]
        for visit in visits(moments, box, aspect, feet=kept == 1):
            yield visit, next((time for time in alerts if visit.start <= time <= visit.end), None)


def report(title: str, results: list[tuple[Visit, float | None]]) -> None:
    print(title)
    for under_way, name in ((True, "approaches"), (False, "steps in from a standstill")):
        leads = [
            0.0 if alert is None else visit.arrival - alert
            for visit, alert in results
            if visit.arrival is not None and visit.under_way == under_way
        ]
        if leads:
            early = statistics.mean(lead >= 0.499 for lead in leads)
            print(f"  {len(leads)} {name}: {early:.0%} 0.5 s ahead, median {statistics.median(leads):.1f} s")
    for under_way, name in ((False, "passes and stays"), (True, "who stop or turn within a second of it")):
        if told := [
            alert is not None for v, alert in results if v.arrival is None and v.under_way == under_way
        ]:
            print(f"  {len(told)} {name}: {statistics.mean(told):.0%} alerted on")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--desk", action="store_true", help="cut the feet off, and count the body")
    parser.add_argument("--slowed", type=float, default=1, metavar="N", help="play N times as slowly")
    options, truth = parser.parse_args(), walks()
    results = defaultdict(list)
    for clip in (*TUNED, *OTHERS):
        kept = kept_of(clip, options.desk)
        frames, aspect = tracks_in(options.data / clip, kept, options.slowed)
        moments = [(time * options.slowed, people) for time, people in truth[clip]]
        for visit, alert in outcomes(frames, moments, aspect, kept):
            tuned = clip in TUNED and visit.start < SECOND_HALF * options.slowed
            results["Tuned on" if tuned else "Not tuned on"].append((visit, alert))
    for title, found in results.items():
        report(title, found)


if __name__ == "__main__":
    main()
