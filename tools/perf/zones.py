"""Measures how early zones warn, and how often they cry wolf, on real clips.

Run as `python -m tools.perf.zones DATA`, for walks in small rooms, or with `--pets` or `--stays`.
Each clip goes once through the real FramePreparer at the default settings, and its tracks are then put to
many zones. `zone_truth.py` says what really happened.
"""

import argparse
import itertools
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from threading import Event

from monitor.core.readings import Reading
from monitor.core.scene import Box, Track
from monitor.models.detection import Detection
from monitor.perception.frames import FramePreparer
from monitor.perception.settings import DetectorSettings, VideoSettings, Zone
from monitor.perception.tracking import Tracker
from monitor.perception.zone_facts import ZoneJudge
from monitor.perception.zone_models import Zoning
from monitor.perception.zone_store import ZoneStore
from monitor.sources.frames.video import VideoFile
from tools.perf.zone_truth import (
    Moments,
    Visit,
    beside,
    draw_zones,
    pets_walks,
    visits,
    visits_in_a_crowd,
    walks,
)

TABLE = "harmless-video/one-by-one-person-detection.mp4"
SECOND_HALF = 72.0  # Of that clip, in seconds. Its first three people were tuned on.
TUNED = (TABLE, "moves/adl_07_sitting_high_chair.mp4", "falls/s1_adl_10.mp4")
OTHERS = ("moves/adl_09_low_chair_sitting_quickly.mp4", "falls/s3_adl_18.mp4", "falls/s3_adl_19.mp4")
STAYS = {  # And whether it was tuned on.
    "moves/adl_14_bending_wo_knees.mp4": True,
    "moves/adl_16_jumping_reaching.mp4": True,
    "falls/s3_adl_07.mp4": True,
    "falls/s1_adl_16.mp4": True,
    "falls/s3_adl_15.mp4": False,
    "falls/s3_adl_20.mp4": False,
}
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
        yield from first_alerts(frames, box, aspect, visits(moments, box, aspect, feet=kept == 1))


def first_alerts(
    frames: Frames, box: Box, aspect: float, happened: Iterable[Visit]
) -> Iterator[tuple[Visit, float | None]]:
    judge = ZoneJudge(Zone(name="zone", rectangle=box), aspect)
    alerts = [time for time, tracks in frames if judge.fact(tracks, None, time).confidence >= 0.5]
    for visit in happened:
        yield visit, next((time for time in alerts if visit.start <= time <= visit.end), None)


def report_pets(video: Path, labels: Path) -> None:
    """With the detector, and with the true boxes in its place, which shows what the detector costs."""
    people, (detected, aspect) = pets_walks(labels), tracks_in(video, 1.0, 1.0)
    everyone = [(now[0][0], [box for _, boxes in now for box in boxes]) for now in zip(*people, strict=True)]
    tracker, true = Tracker(DetectorSettings().threshold, aspect), []
    for time, boxes in everyone[::5]:
        for state in tracker.states:
            state.disturbed = True
        tracker.found([Detection("person", 1.0, (b[1], b[2], b[3], b[4])) for b in boxes], time)
        true.append((time, tuple(tracker.tracks(time))))
    middle = len(everyone) // 2
    for title, half in (("First half, tuned on", everyone[:middle]), ("Second half", everyone[middle:])):
        zones, start, end = draw_zones(half, 2 * ZONES, 100, feet=True), half[0][0], half[-1][0]
        found = [
            # Someone who is still passing when the video ends may have been about to arrive.
            [v for v in each if start <= v.start and v.end <= end]
            for each in visits_in_a_crowd(people, zones, aspect)
        ]
        for name, frames in (("the detector", detected), ("the true boxes", true)):
            during = [frame for frame in frames if start <= frame[0] <= end]
            told = [
                first_alerts(during, zone, aspect, each)
                for zone, each in zip(zones, found, strict=True)
                if each
            ]
            # Every arrival counts as an approach here, however slowly it closes in.
            report(
                f"{title}, with {name}",
                [(replace(v, under_way=v.arrival is not None), at) for v, at in itertools.chain(*told)],
            )


def report_stays(data: Path) -> None:
    for clip, tuned in STAYS.items():
        frames, aspect = tracks_in(data / clip, 1.0, 1.0)
        stay = Visit(0, frames[-1][0], None)
        told = [first_alerts(frames, zone, aspect, [stay]) for zone in beside(walks()[clip], ZONES, aspect)]
        report(f"{clip}{', tuned on' * tuned}", list(itertools.chain(*told)))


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
    parser.add_argument("--pets", type=Path, metavar="VIDEO", help="long walks, in this copy of vtest.avi")
    parser.add_argument("--stays", action="store_true", help="people who bend, squat, jump or sit")
    options, truth = parser.parse_args(), walks()
    if options.pets:
        return report_pets(options.pets, options.data / "pets" / "PETS2009-S2L1.xml")
    if options.stays:
        return report_stays(options.data)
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
    return None


if __name__ == "__main__":
    main()
