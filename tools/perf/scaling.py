"""How `monitor watch` grows with the stream, and what reading video costs: python -m tools.perf.scaling

Each run is a process of its own, with the default policies, a journal, and an assessor that answers at once,
so that what is measured is the monitor. Times are processor seconds, without the start-up.
"""

import asyncio
import json
import multiprocessing
import resource
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import cv2
import numpy as np

from monitor.config.settings import Config
from monitor.core.types import Assessment, Query
from monitor.engine.assembly import build_sources
from monitor.engine.feeds import StreamNames, feed_of
from monitor.engine.run import MonitorRun

EVENTS = 5_000
VIDEO_SECONDS = 30
FPS = 30


class _AlwaysClear:
    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        return Assessment()

    async def aclose(self) -> None:
        """Nothing is held open."""


def _write_log(folder: Path, scale: int) -> Path:
    path = folder / f"log{scale}.jsonl"
    events = ({"time": 10 * i, "text": f"Cart {i} passes door {i % 17}."} for i in range(EVENTS * scale))
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def _write_video(folder: Path, scale: int) -> Path:
    path = folder / f"video{scale}.mp4"
    room = cv2.resize(np.random.default_rng(0).integers(0, 255, (45, 80, 3), np.uint8), (1280, 720))
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), FPS, (1280, 720))
    for number in range(VIDEO_SECONDS * FPS * scale):
        writer.write(cv2.circle(room.copy(), (7 * number % 1280, 360), 90, (255, 255, 255), -1))
    writer.release()
    return path


def _watch(path: Path) -> tuple[float, int]:
    """Processor seconds and peak memory."""
    config = Config()
    run = MonitorRun(
        config, build_sources(config, [str(path)]), journal=path.with_suffix(".db"), assessor=_AlwaysClear()
    )
    started = time.process_time()
    asyncio.run(run.watch())
    run.close()
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _decode(path: Path) -> None:
    capture = cv2.VideoCapture(str(path))
    while capture.read()[0]:
        pass


def _read(path: Path) -> None:
    """Everything up to the Watcher: decoding, sampling, measuring and encoding."""
    config = Config()
    (source,) = build_sources(config, [str(path)])
    for _ in feed_of(source, config.video, StreamNames()).read(source, threading.Event()):
        pass


def _seconds(work: Callable[[Path], None], path: Path) -> float:
    started = time.process_time()
    work(path)
    return time.process_time() - started


def main() -> int:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        for kind, write in (("log", _write_log), ("video", _write_video)):
            paths = [write(Path(name), scale) for scale in (1, 10)]
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                short, long = pool.map(_watch, paths, chunksize=1)
            rows.append((f"ten times the {kind}: time", long[0] / short[0], 12.0))
            rows.append((f"ten times the {kind}: peak memory", long[1] / short[1], 1.2))
        reading, decoding = (min(_seconds(work, paths[0]) for _ in range(3)) for work in (_read, _decode))
        rows.append(("reading video, against a bare decode loop", reading / decoding, 1.3))
    for label, ratio, target in rows:
        print(f"{label:45} {ratio:5.2f}x  (at most {target:g}x){'' if ratio <= target else '  MISSED'}")
    return int(any(ratio > target for _, ratio, target in rows))


if __name__ == "__main__":
    sys.exit(main())
