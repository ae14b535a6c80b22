"""Measures how late queries are with several live cameras, each with a zone, and one of them busy.

Run as `python -m tools.perf.cameras DATA`, on an idle machine. It takes about a minute. Each camera is a clip
that is decoded whole and in a loop, by the clock, into a real run with the embedded model.
"""

import argparse
import asyncio
import resource
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from monitor.config.settings import Config
from monitor.core.effects import Assessed, Blind, Skipped
from monitor.core.errors import Problem
from monitor.core.inputs import Observed
from monitor.core.readings import Reading
from monitor.core.step import Step
from monitor.engine.run import MonitorRun
from monitor.perception.settings import Zone

BUSY = "falls/s3_adl_19.mp4", 6.0  # A clip, and the seconds of it that are played.
STILL = "harmless-video/one-by-one-person-detection.mp4", 5.0


@dataclass
class Looped:
    name: str
    clip: Path
    length: float
    seconds: float
    started: float = 0.0
    epoch: str = "1"
    live: bool = True
    open_ended: bool = True

    def read(self, stop: Event) -> Iterator[Reading]:
        video, self.started = cv2.VideoCapture(str(self.clip)), time.monotonic()
        each = round(video.get(cv2.CAP_PROP_FPS) / 2)
        for number in range(int(2 * self.seconds)):
            if number % int(2 * self.length) == 0:
                video.set(cv2.CAP_PROP_POS_FRAMES, 0)
            for _ in range(each - 1):
                video.grab()
            image = np.asarray(video.read()[1], np.uint8)
            if stop.wait(self.started + number / 2 - time.monotonic()):
                return
            yield Reading(time=number / 2, image=image)


@dataclass
class Lateness:
    """Seconds from when a frame was due to when its zones were judged, and to when its query was answered."""

    cameras: dict[str, Looped]
    zones: list[float] = field(default_factory=list)
    answers: list[float] = field(default_factory=list)
    troubles: list[object] = field(default_factory=list)

    def hear(self, step: Step) -> None:
        now = time.monotonic() - self.cameras[step.state.stream].started
        if isinstance(step.happened, Observed):
            self.zones.append(now - step.happened.time)
        for effect in step.effects:
            if isinstance(effect, Assessed):
                self.answers.append(now - effect.query.window[-1].time)
            elif isinstance(effect, Blind | Skipped):
                self.troubles.append(effect)

    def problem(self, problem: Problem) -> None:
        self.troubles.append(problem)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--cameras", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=45)
    options = parser.parse_args()
    kinds = [BUSY] + [STILL] * (options.cameras - 1)
    cameras = [
        Looped(str(n), options.data / clip, length, options.seconds) for n, (clip, length) in enumerate(kinds)
    ]
    late = Lateness({camera.name: camera for camera in cameras})
    with closing(
        MonitorRun(Config(zones=(Zone(name="zone", rectangle=(0.7, 0.6, 0.95, 0.95)),)), cameras)
    ) as run:
        run.hub.listeners.append(late)
        spent = time.process_time()
        asyncio.run(run.watch())
        spent = time.process_time() - spent
    for name, delays in (("frames' zones", late.zones), ("queries", late.answers)):
        print(
            f"{len(delays)} {name}: median {statistics.median(delays):.2f} s late, worst {max(delays):.2f} s,"
            f" {sum(delay > 1 for delay in delays)} over 1 s"
        )
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{spent / options.seconds:.2f} cores, peak {memory:.2f} GB, {len(late.troubles)} skips or faults")


if __name__ == "__main__":
    main()
