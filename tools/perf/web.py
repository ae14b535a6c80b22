"""Measures the delay from a camera's capture to the alert on the page, less the model's own time.

Run as `python -m tools.perf.web`; it needs the dev extra, and Chromium on PATH. The real `monitor watch`
reads simulated MJPEG cameras and asks a simulated model, and a real browser shows its page. Each camera's
scene changes every few seconds. Each frame carries its number, too faintly to count as motion, so the model
knows when its newest frame was captured. It always finds a new hazard: this says nothing of detection.
"""

import argparse
import base64
import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import cast

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from monitor.sources.frames import decode_picture

FPS = 10
SIZE = (1280, 720)
SCENE_FRAMES = 30  # On the first camera, and one more on each next, so that their changes drift into step.
MODEL_SECONDS = 1.0
WARM_UP = 8.0
_BITS, _PER_CAMERA = 10, 128  # A frame's code is its camera's number, and then its own in the camera's loop.
_GREY, _STEP = 128, 3

# Notes when each alert has been painted: a timer that is set in an animation frame runs after its paint.
_STOPWATCH = """() => {
  window.painted = {};
  new MutationObserver((changes) => {
    const cards = changes.flatMap((change) => [...change.addedNodes]);
    const note = (card) => (painted[card.querySelector("h3").textContent] ??= Date.now() / 1000);
    requestAnimationFrame(() => setTimeout(() => cards.forEach(note)));
  }).observe(document.querySelector("#open-alerts"), { childList: true });
}"""


@dataclass(frozen=True)
class Call:
    """Unix times, and the seconds that the model held the request."""

    changed: float
    captured: float
    asked: float
    model: float


def _film(camera: int) -> list[bytes]:
    length, frames = SCENE_FRAMES + camera, []
    for number in range(2 * length):
        blocks = np.random.default_rng([camera, number // length]).integers(30, 220, (36, 64, 3), np.uint8)
        picture = cv2.resize(blocks, SIZE, interpolation=cv2.INTER_CUBIC)
        code = camera * _PER_CAMERA + number
        for bit, patch in enumerate(np.split(picture[: SIZE[1] // 10], _BITS, axis=1)):
            patch[:] = _GREY + (_STEP if code >> bit & 1 else -_STEP)
        frames.append(cv2.imencode(".jpg", picture)[1].tobytes())
    return frames


def _code_of(jpeg: bytes) -> int:
    picture = decode_picture(jpeg)
    patches = np.array_split(picture[: len(picture) // 20], _BITS, axis=1)
    return sum(int(patch.mean() > _GREY) << bit for bit, patch in enumerate(patches))


class World(ThreadingHTTPServer):
    """The cameras and the model."""

    def __init__(self, cameras: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.films = [_film(camera) for camera in range(cameras)]
        self.captures: dict[int, tuple[float, float]] = {}  # By code: when its scene began, and its own time.
        self.calls: dict[str, Call] = {}  # By the name of the hazard that it found.


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        world, camera = cast(World, self.server), int(self.path.removeprefix("/camera-"))
        film, changed = world.films[camera], 0.0
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        start = time.time()
        with contextlib.suppress(ConnectionError):
            for count in itertools.count():
                time.sleep(max(0.0, start + count / FPS - time.time()))
                number, now = count % len(film), time.time()
                changed = changed if number % (len(film) // 2) else now
                world.captures[camera * _PER_CAMERA + number] = (changed, now)
                jpeg = film[number]
                self.wfile.write(b"--frame\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg))

    def do_POST(self) -> None:
        world, request = cast(World, self.server), self.rfile.read(int(self.headers["Content-Length"]))
        asked, name = time.time(), uuid.uuid4().hex
        newest = base64.b64decode(re.findall(rb'base64,([^"]+)', request)[-1])
        changed, captured = world.captures[_code_of(newest)]
        hazard = {"hazard": name, "reason": name, "advice": name, "severity": "warning", "confidence": 0.9}
        message = {"role": "assistant", "content": json.dumps({"hazards": [hazard]})}
        body = json.dumps({"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}).encode()
        time.sleep(max(0.0, asked + MODEL_SECONDS - time.time()))
        world.calls[name] = Call(changed, captured, asked, time.time() - asked)
        with contextlib.suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Quiet."""


@contextlib.contextmanager
def _watching(world: World, settings: Sequence[str]) -> Iterator[str]:
    url = f"http://127.0.0.1:{world.server_port}"
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "monitor",
            "watch",
            "--web",
            "0",
            "--journal",
            f"{folder}/journal.db",
        ]
        command += [f"{url}/camera-{camera}" for camera in range(len(world.films))]
        command += ["--model", "openai:simulated", "--base-url", f"{url}/v1"]
        command += [f"--set={setting}" for setting in settings]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as watch:
            try:
                for line in watch.stderr or ():
                    if line.startswith("The dashboard is at"):
                        yield line.split()[-1]
                        return
                    sys.stderr.write(line)
                sys.exit("monitor watch did not start")
            finally:
                watch.terminate()


def measure(cameras: int, seconds: float, settings: Sequence[str]) -> tuple[list[tuple[Call, float]], int]:
    """Each call with the time at which its alert was painted, and how many alerts never were."""
    with World(cameras) as world, sync_playwright() as playwright:
        threading.Thread(target=world.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with _watching(world, settings) as url:
            page.goto(url)
            page.evaluate(_STOPWATCH)
            start = time.time() + WARM_UP
            page.wait_for_timeout(1000 * (WARM_UP + seconds + 3 * MODEL_SECONDS))
            painted = page.evaluate("painted")
        world.shutdown()
    calls = {name: call for name, call in world.calls.items() if start <= call.asked < start + seconds}
    return [(call, painted[name]) for name, call in calls.items() if name in painted], len(
        calls.keys() - painted
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, choices=range(1, 9), default=4)
    parser.add_argument("--seconds", type=float, default=90)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="passed to watch")
    args = parser.parse_args()
    shown, lost = measure(args.cameras, args.seconds, args.set)
    if not shown:
        sys.exit("no alert reached the page")
    delays = {
        "capture to page": [painted - call.captured - call.model for call, painted in shown],
        "  capture to model": [call.asked - call.captured for call, _ in shown],
        "  reply to page": [painted - call.asked - call.model for call, painted in shown],
        "scene change to page": [painted - call.changed - call.model for call, painted in shown],
    }
    print(f"{args.cameras} cameras, {len(shown)} alerts shown, {lost} not; load {os.getloadavg()[0]:.1f}")
    print(f"{'ms, less the model':22}{'median':>8}{'p95':>8}{'most':>8}")
    for name, values in delays.items():
        print(
            f"{name:22}" + "".join(f"{1000 * value:8.0f}" for value in np.percentile(values, [50, 95, 100]))
        )


if __name__ == "__main__":
    main()
