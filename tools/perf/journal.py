"""Measures what the journal costs: the bytes that a quiet watch writes, and a start with many alerts.

Run as `python -m tools.perf.journal RUN`, on Linux. It prints one JSON object.
"""

import argparse
import io
import json
import random
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from monitor.core.effects import Alert
from monitor.core.types import SEVERITIES, Observation
from monitor.engine.hub import Hub
from monitor.journal.entries import Entry
from monitor.journal.settings import JournalSettings
from monitor.journal.store import Journal
from tests.support.loopback_model import LoopbackModel
from tests.support.site import Site, free_port, listens

SECONDS = 120
SETTLING = 200  # Seconds at the start that are not counted: the gate still asks often about a new scene.


def _a_day(pid: int, each_second: Callable[[], object]) -> dict[str, float]:
    """By what the process hands to the system. A file system writes somewhat more."""
    written = []
    for second in range(SETTLING + SECONDS + 1):
        if second in (SETTLING, SETTLING + SECONDS):
            written.append((time.monotonic(), int(Path(f"/proc/{pid}/io").read_text().split()[3])))
        each_second()
        time.sleep(1)
    (began, before), (ended, after) = written
    return {"mb_a_day": round((after - before) / (ended - began) * 86_400 / 1e6)}


def home(folder: Path) -> dict[str, float]:
    """200 entities, of which one changes each second. Ten are alarms, and the others give numbers."""
    chance, log = random.Random(0), folder / "home.jsonl"

    def say(entity: str, state: object) -> None:
        with log.open("a") as file:
            print(json.dumps({"entity": entity, "state": str(state)}), file=file)

    for number in range(200):
        say(*((f"binary_sensor.smoke_{number}", "off") if number < 10 else (f"sensor.level_{number}", 20)))
    with Site(folder / "site") as site:
        watch = site.monitor("watch", log, "--follow", "--journal", site.journal)
        site.wait_for(site.journal.exists)
        return _a_day(watch.pid, lambda: say(f"sensor.level_{chance.randrange(10, 200)}", chance.random()))


def camera(folder: Path) -> dict[str, float]:
    """A still scene with sensor noise, at two frames a second, and a stand-in for a chat model."""
    noise, port = np.random.default_rng(0), free_port()
    scene = np.kron(noise.integers(40, 200, (12, 16, 3)), np.ones((20, 20, 1)))

    def send() -> None:
        for _ in range(2):
            frame = (scene + noise.normal(0, 2, scene.shape)).astype(np.uint8)
            Image.fromarray(frame).save(jpeg := io.BytesIO(), "JPEG")
            urllib.request.urlopen(f"http://127.0.0.1:{port}/api/cameras/still", jpeg.getvalue()).close()

    with Site(folder / "site") as site, LoopbackModel(0.1) as model:
        watch = site.monitor("watch", "--web", port, "--journal", site.journal, *model.options)
        site.wait_for(lambda: listens(port))
        return _a_day(watch.pid, send)


def start(folder: Path, count: int = 100_000) -> dict[str, float]:
    """The processor time for opening a journal of unanswered alerts, a third of them critical."""
    seen, now = Observation(stream="home", index=0, time=0, text="Ana has fallen in the hall."), time.time()
    words = {
        "hazard": "A fall",
        "reason": "She is on the floor.",
        "advice": "Go to her.",
        "evidence": (seen,),
    }
    alert = Alert(
        id="", stream="home", index=0, observed_at=0, time=0, severity="warning", confidence=1, **words
    )
    with closing(Journal(folder / "j.db", JournalSettings())) as journal:
        alerts = (
            alert.model_copy(update={"id": str(n), "severity": SEVERITIES[n % 3]}) for n in range(count)
        )
        journal.commit([Entry(one.id, "e", now - 60 * (count - int(one.id)), one) for one in alerts])
    began = time.process_time()
    Hub(folder / "j.db").close()
    return {"cpu_seconds": round(time.process_time() - began, 2)}


if __name__ == "__main__":
    runs: dict[str, Callable[[Path], dict[str, float]]] = {"home": home, "camera": camera, "start": start}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(runs[parser.parse_args().run](Path(scratch))))
