"""Frames through the real FramePreparer and Watcher, with each query answered "clear" at once."""

import math
from collections.abc import Iterable, Iterator, Sequence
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
from monitor.perception.frames import FramePreparer
from monitor.perception.settings import VideoSettings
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
        measures = {"motion": seen.motion, "novelty": seen.novelty, "risk": seen.risk, "drift": seen.drift}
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
