"""Frames through the real intake and Watcher, with each query answered "clear" at once."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import Event
from typing import cast

import cv2
import numpy as np

from monitor.core.readings import Image, Reading
from monitor.core.types import Observation, Query
from monitor.core.watcher import Watcher
from monitor.engine.intake import Intake
from monitor.perception.settings import VideoSettings
from monitor.sources.frames.video import VideoFile
from tests.support.streams import only, play

SETTINGS = VideoSettings()
PHASES = 5  # Each clip is sampled from this many starting points, since the result depends on them.
SIZE = (640, 360)  # One size for all, so that clips can be joined.
UNDER_WAY = 0.5  # Seconds after a fall's start from which a frame counts as showing it.
DEADLINE = 2.0

Frames = list[tuple[float, Image]]


def measured(frames: Iterable[tuple[float, Image]]) -> Iterator[Observation]:
    intake = Intake("camera", SETTINGS)
    return (intake.admit(Reading(time=at, image=image)).observation for at, image in frames)


def queries_for(frames: Iterable[tuple[float, Image]]) -> list[Query]:
    """The queries that the default Watcher cuts from these frames, the one at the end included."""
    return only("query", play(Watcher(), measured(frames)))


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


def joined(*parts: Sequence[Observation]) -> list[Observation]:
    """Measured frames, one part after another, numbered and timed as one stream."""
    frames = enumerate(frame for part in parts for frame in part)
    return [o.model_copy(update={"index": n, "time": n / SETTINGS.fps}) for n, o in frames]


def fall_delay(lead: Sequence[Observation], clip: Frames, start: float) -> float:
    """Seconds from the fall's start until it is asked about, when the clip follows `lead`."""
    # The picture is held, so that the query at a stream's end can't be what catches the fall.
    held = [(clip[-1][0] + n / SETTINGS.fps, clip[-1][1]) for n in range(1, 8)]
    queries = only("query", play(Watcher(), joined(lead, list(measured([*clip, *held])))))
    start += len(lead) / SETTINGS.fps - clip[0][0]
    return delay(queries, start, shown_from=start + UNDER_WAY, shown_until=math.inf)
