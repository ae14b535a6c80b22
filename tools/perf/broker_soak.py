"""The soak: a day's frames through the broker as fast as they go, with memory and storage sampled."""

import asyncio
import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from monitor.broker import layout
from monitor.broker.link import connected
from monitor.broker.messages import Sent
from monitor.broker.presence import stay_present
from monitor.broker.sending import send_input
from monitor.cli.lines import print_problem
from monitor.config.broker import BrokerSettings
from monitor.core.inputs import Observed
from monitor.core.types import Observation
from monitor.perception.frames import FramePreparer, Prepared
from monitor.perception.settings import VideoSettings
from tests.support.loopback_model import LoopbackModel
from tests.support.site import Site, cpu_seconds, memory_mb

SCENE = 120.0  # Seconds.
SAMPLES = 96
BURST = 20  # Frames of each stream that are sent before waiting for the workers, so that no backlog builds.
FLAT = 1.1  # The last quarter's peak may be this many times the second's.
_PUBLISHER = "50a4"


def soak(folder: Path, streams: int = 8, hours: float = 3.0, fps: float = 2.0) -> dict[str, Any]:
    frames, scene = int(hours * 3600 * fps), _scene(fps)
    samples: dict[str, list[float]] = {"workers_mb": [], "stored_mb": [], "disk_mb": [], "broker_mb": []}
    with Site(folder) as site, LoopbackModel() as model:
        parts = {"broker": [site.broker()], "collector": [site.start("collect")]}
        parts["workers"] = [site.start("worker", *model.options) for _ in range(2)]
        site.wait_for(lambda: site.ready_workers() == 2)
        before = {name: sum(map(cpu_seconds, part)) for name, part in parts.items()}

        def sample() -> None:
            site.wait_for(site.drained)
            samples["workers_mb"].append(max(map(memory_mb, parts["workers"])))
            samples["stored_mb"].append(sum(queue["bytes"] for queue in site.queues().values()) / 1e6)
            samples["disk_mb"].append(_size(site.store) / 1e6)
            samples["broker_mb"].append(memory_mb(parts["broker"][0]))

        asyncio.run(_send(site.url, scene, streams, frames, sample))
        used = {name: sum(map(cpu_seconds, part)) - before[name] for name, part in parts.items()}
        troubles = len(site.entries("blind", "missed"))
    quarter = SAMPLES // 4
    peaks = {
        name: [round(max(values[start : start + quarter]), 1) for start in range(0, SAMPLES, quarter)]
        for name, values in samples.items()
    }
    flat = all(peaks[name][3] <= FLAT * peaks[name][1] for name in ("workers_mb", "stored_mb", "disk_mb"))
    return {
        "frames": streams * frames,
        "frame_kb": round(sum(len(frame.jpeg) for frame in scene) / len(scene) / 1000, 1),
        "model_calls": model.calls,
        "blind_or_missed": troubles,
        "peak_by_quarter": peaks,
        "cpu_ms_a_frame": {name: round(1000 * spent / (streams * frames), 2) for name, spent in used.items()},
        "met": flat and not troubles,
    }


def _scene(fps: float) -> list[Prepared]:
    """Two minutes of a room that something crosses for ten seconds. They are prepared once, and looped."""
    room = np.random.default_rng(1).integers(90, 190, (9, 16, 3), np.uint8).repeat(40, 0).repeat(40, 1)
    preparer, scene = FramePreparer(VideoSettings(), "room"), []
    for index in range(round(SCENE * fps)):
        picture, time = room.copy(), index / fps
        if 60 <= time < 70:
            left = int(55 * (time - 60))
            picture[100:300, left : left + 80] = 20
        scene.append(preparer.prepare(picture, time))
    return scene


async def _send(
    url: str, scene: list[Prepared], streams: int, frames: int, sample: Callable[[], None]
) -> None:
    async with connected(url, BrokerSettings(), print_problem) as link:
        link.spawn(stay_present(link, _PUBLISHER))
        for index in range(frames):
            await asyncio.gather(*(send_input(link, _frame(scene, f"cam{n}", index)) for n in range(streams)))
            if (index + 1) * SAMPLES // frames > index * SAMPLES // frames:
                await asyncio.to_thread(sample)
            while not index % BURST and (await link.js.stream_info(layout.INPUT_QUEUE)).state.messages > (
                BURST * streams
            ):
                await asyncio.sleep(0.05)


def _frame(scene: list[Prepared], stream: str, index: int) -> Sent:
    prepared = scene[index % len(scene)]
    jpeg = prepared.jpeg + f"{stream} {index}".encode()  # Each is unlike all others, as a real sensor's are.
    observation = Observation(
        stream=stream,
        index=index,
        time=index * SCENE / len(scene),
        frame=hashlib.sha256(jpeg).hexdigest()[:24],
        motion=prepared.motion,
        novelty=prepared.novelty,
        risk=prepared.risk,
    )
    happened = Observed(observation=observation)
    return Sent(
        stream=stream,
        epoch="soak",
        number=index,
        publisher=_PUBLISHER,
        live=False,
        happened=happened,
        jpeg=jpeg,
    )


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total
