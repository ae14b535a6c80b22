"""Measures the embedded default on a camera: what it alerts on, and what a frame costs.

Run as `python -m tools.perf.embedded_camera DATA`, where DATA holds `falls/`. Frames go through the real
Intake, Watcher and FrameChecker with default settings, and each query is answered before the next frame.
"""

import argparse
import csv
import itertools
import resource
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from monitor.assess.embedded.frames import FrameChecker
from monitor.config.settings import EAGER_TRIGGER
from monitor.core.effects import Alert
from monitor.core.inputs import End, Input, Observed, Replied
from monitor.core.readings import Image, Reading
from monitor.core.state import State
from monitor.core.types import Assessment
from monitor.core.watcher import Watcher
from monitor.engine.intake import Intake
from monitor.perception.settings import VideoSettings
from monitor.rules import load_rules
from monitor.sources.frames.video import VideoFile
from tests.support.light import LIGHTS

SETTINGS = VideoSettings()
DEADLINE = 5.0


def _night(image: Image, light: float = 0.3, noise: float = 9.0) -> Image:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    seen = light * grey + np.random.default_rng(int(grey.sum())).normal(0, noise, grey.shape)
    return np.repeat(seen.clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


def _cropped(image: Image) -> Image:
    height, width = image.shape[:2]
    return image[: int(0.85 * height), width // 10 : -width // 10]


# Each takes a frame, and the seconds since the fall began, or since the first second of an everyday clip.
COPIES: dict[str, Callable[[Image, float], Image]] = {
    "plain": lambda image, _: image,
    "night": lambda image, _: _night(image),  # Grey, dim and noisy.
    "mirrored-night": lambda image, _: _night(np.ascontiguousarray(image[:, ::-1]), light=0.45, noise=14),
    "cropped": lambda image, _: _cropped(image),  # This cuts off much of a body on the floor.
    **LIGHTS,
}
STILLS = ("plain", "cropped", "infrared", "night")
# No still of these clips was tuned on.
KEPT_ASIDE = (
    "s1_fall_13",
    "s3_fall_01",
    "s3_fall_20",
    "imm_01",
    "s1_adl_10",
    "s3_adl_07",
    "s3_adl_18",
    "adl_09",
    "adl_16_j",
)


def frames_of(clip: Path) -> Iterator[tuple[float, Image]]:
    for reading in VideoFile(clip, SETTINGS.fps).read(Event()):
        if isinstance(reading, Reading) and reading.image is not None:
            scale = SETTINGS.size / reading.image.shape[1]
            small = cv2.resize(reading.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            yield reading.time or 0.0, np.asarray(small, np.uint8)


def copy_of(clip: Path, name: str, start: float = 1.0) -> Iterator[tuple[float, Image]]:
    return ((at, COPIES[name](image, at - start)) for at, image in frames_of(clip))


def alert_times(checker: FrameChecker, frames: Iterable[tuple[float, Image]]) -> list[float]:
    watcher, state, intake = Watcher(EAGER_TRIGGER), State(stream="camera"), Intake("camera", SETTINGS)
    pictures: dict[str, bytes] = {}
    times: list[float] = []

    def take(happened: Input) -> None:
        nonlocal state
        step = watcher.step(state, happened)
        state = step.state
        times.extend(effect.time for effect in step.effects if isinstance(effect, Alert))
        if (query := state.in_flight) is not None:
            found = Assessment(hazards=tuple(checker.check(query, pictures)))
            take(Replied(time=state.now, number=query.number, assessment=found))

    for at, image in frames:
        seen = intake.admit(Reading(time=at, image=np.ascontiguousarray(image)))
        pictures[seen.observation.frame or ""] = seen.jpeg or b""
        take(Observed(observation=seen.observation))
    take(End(time=state.now))
    return times


def report_clips(checker: FrameChecker, folder: Path, name: str) -> None:
    with (folder / "clips.csv").open(encoding="utf-8-sig") as file:
        clips = [
            (row, alert_times(checker, copy_of(folder / row["file"], name, float(row["fall_start_s"] or 1))))
            for row in csv.DictReader(file)
        ]
    falls = [[at - float(row["fall_start_s"]) for at in ats] for row, ats in clips if row["label"] == "fall"]
    everyday = [bool(times) for row, times in clips if row["label"] != "fall"]
    delays = [round(told[0], 1) for told in falls if told and 0 <= told[0] <= DEADLINE]
    print(
        f"{name}: {len(delays)} of {len(falls)} falls within {DEADLINE:g} s {sorted(delays)},"
        f" {sum(len(told) > 1 for told in falls)} told twice;"
        f" {sum(everyday)} of {len(everyday)} everyday clips",
        flush=True,
    )


def report_other_room(checker: FrameChecker, folder: Path, name: str) -> None:
    """Clips whose names begin with "adl" are everyday moves, and the others end on the ground."""
    for clip in sorted(folder.glob("*.mp4")):
        print(f"{name}: {clip.stem} alerted at {alert_times(checker, copy_of(clip, name))}", flush=True)


def report_stills(checker: FrameChecker, data: Path) -> None:
    """Single frames, so that no drop is seen: the end of each fall, and two of each everyday clip."""
    told: dict[tuple[bool, str, bool], list[bool]] = defaultdict(list)
    for clip in sorted([*data.glob("falls/*.mp4"), *data.glob("moves/*.mp4")]):
        if "laying_down" in clip.name:  # Whether lying down on a mat should alert is a matter of taste.
            continue
        frames, fallen = [image for _, image in frames_of(clip)], "adl" not in clip.name
        chosen = (
            (frames[-1], frames[-4][:, ::-1])
            if fallen
            else (frames[len(frames) // 3], frames[2 * len(frames) // 3])
        )
        for name, image in itertools.product(STILLS, chosen):
            still = COPIES[name](np.ascontiguousarray(image), 3.0)
            told[clip.name.startswith(KEPT_ASIDE), name, fallen].append(
                bool(alert_times(checker, [(0, still)]))
            )
    for aside, name in itertools.product((False, True), STILLS):
        found, false = told[aside, name, True], told[aside, name, False]
        print(
            f"{'kept aside' if aside else 'tuned on'}, {name}: {sum(found)} of {len(found)} on the floor;"
            f" {sum(false)} of {len(false)} others"
        )


def report_cost(checker: FrameChecker, clip: Path) -> None:
    count = sum(1 for _ in frames_of(clip))
    started = time.process_time()
    deque(frames_of(clip), maxlen=0)
    decoded = time.process_time()
    alert_times(checker, frames_of(clip))
    print(
        f"{clip.name}: {(time.process_time() - decoded) / count:.2f} processor seconds a frame,"
        f" {(decoded - started) / count:.2f} of them decoding;"
        f" peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=["cost", "stills", *COPIES], help="default: all of them")
    parser.add_argument("--moves", action="store_true", help="use the clips of another room, in moves/")
    options = parser.parse_args()
    folder, wanted = options.data / "falls", options.only or ["cost", "stills", *COPIES]
    clip = max(folder.glob("*_fall_*.mp4"), default=None)
    if clip is None or not (folder / "clips.csv").is_file():
        parser.error("DATA must hold falls/clips.csv and its clips")
    checker = FrameChecker(load_rules())
    if "cost" in wanted:  # First, while no frame is remembered and no second model is loaded.
        report_cost(checker, clip)
    if "stills" in wanted:
        report_stills(checker, options.data)
    for name in COPIES:
        if name in wanted:
            (report_other_room if options.moves else report_clips)(
                checker, options.data / "moves" if options.moves else folder, name
            )


if __name__ == "__main__":
    main()
