"""Times the monitor through each interface that users call, on small and large inputs.

Run as `python -m tools.perf.interfaces [--against CHECKOUT] [CASE ...]`. With another checkout, each case
runs on both in turn, and the ratio is printed. Times are processor seconds of the monitor's own processes,
with their start-up. Except in the case "embedded", an assessor that answers at once stands in for the model.
"""

import argparse
import http.client
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, closing
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from tests.support.site import Site, cpu_seconds, free_port, listens

ROOT = Path(__file__).resolve().parents[2]
LAST = "Smoke"  # Each input ends with an alert whose title has this word.
_ASSESSOR = f"""
import monitor

class Keyword:
    async def assess(self, query, pictures):
        found = any("{LAST}" in (seen.text or "") for seen in query.fresh_observations)
        return [monitor.Hazard(hazard="{LAST}")] * found
"""
_OWN = ("--set", "assessor.kind=keyword_assessor:Keyword")
_WORDS = "Ana Ben opens carries washes folds the a blue small basket window kettle letter slowly outside"


def times(count: int) -> Iterator[datetime]:
    return (datetime(2026, 3, 1) + timedelta(seconds=7 * number) for number in range(count))


def notes(count: int) -> list[str]:
    chance = random.Random(count)
    said = (" ".join(chance.choices(_WORDS.split(), k=8)) + "." for _ in range(count - 1))
    return [*said, f"{LAST} is pouring from the kitchen."]


def write_notes(count: int) -> str:
    rows = (f"{at},{text}\n" for at, text in zip(times(count), notes(count), strict=True))
    Path("notes.csv").write_text("time,text\n" + "".join(rows))
    return "notes.csv"


def write_signals(count: int) -> str:
    chance = random.Random(count)
    states = [
        (f"sensor.room{chance.randrange(200)}_lux", f"{chance.randrange(900)}") for _ in range(count - 1)
    ]
    events = zip(times(count), [*states, ("binary_sensor.hall_smoke", "on")], strict=True)
    lines = (json.dumps({"time": f"{at}Z", "entity": e, "state": state}) + "\n" for at, (e, state) in events)
    Path("signals.jsonl").write_text("".join(lines))
    return "signals.jsonl"


def write_video(seconds: int) -> str:
    room = cv2.resize(np.random.default_rng(0).integers(0, 255, (36, 64, 3), np.uint8), (640, 360))
    writer = cv2.VideoWriter("room.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 10, (640, 360))
    for number in range(10 * seconds):
        writer.write(cv2.circle(room.copy(), (5 * number % 640, 180), 40, (255, 255, 255), -1))
    writer.release()
    return "room.mp4"


def run(*words: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *words], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def command(*words: str) -> float:
    return run("-m", "monitor", *words, *(("--journal", "journal.db") if words[0] == "watch" else ()))


def api(count: int) -> float:
    settings = {"assessor.kind": "keyword_assessor:Keyword"}
    return run("-c", f"import monitor; list(monitor.watch({write_notes(count)!r}, settings={settings}))")


def followed(count: int) -> float:
    with Site(Path("site")) as site:
        watch = site.monitor("watch", write_signals(count), "--follow", "--journal", site.journal)
        site.wait_for(lambda: LAST in site.output(), seconds=600)
        return cpu_seconds(watch)


def posted(count: int) -> float:
    with Site(Path("site")) as site:
        watch = site.monitor("watch", "--web", port := free_port(), "--journal", site.journal, *_OWN)
        site.wait_for(lambda: listens(port))
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as link:
            for text in notes(count):
                link.request("POST", "/api/events", json.dumps({"text": text}))
                link.getresponse().read()
        site.wait_for(lambda: LAST in site.output(), seconds=600)
        return cpu_seconds(watch)


def brokered(count: int) -> float:
    with Site(Path("site")) as site:
        site.broker()
        serving = site.start("worker", *_OWN), site.start("collect")
        publishing = command("publish", "--broker", site.url, write_notes(count))
        site.wait_for(lambda: LAST in site.output(), seconds=600)
        return publishing + sum(map(cpu_seconds, serving))


# Each case, and its small and large size: events, or seconds of video.
CASES: dict[str, tuple[Callable[[int], float], tuple[int, int]]] = {
    "events": (lambda count: command("events", write_notes(count)), (100, 100_000)),
    "notes": (lambda count: command("watch", write_notes(count), *_OWN), (10, 3000)),
    "signals": (lambda count: command("watch", write_signals(count)), (100, 60_000)),
    "followed": (followed, (100, 60_000)),
    "video": (lambda seconds: command("watch", write_video(seconds), *_OWN), (5, 300)),
    "api": (api, (10, 3000)),
    "http": (posted, (10, 1000)),
    "broker": (brokered, (10, 1000)),
    "embedded": (lambda count: command("watch", write_notes(count)), (2, 100)),
}


def measure(case: Callable[[int], float], size: int, checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("keyword_assessor.py").write_text(_ASSESSOR)
        os.environ["PYTHONPATH"] = str(checkout)
        return case(size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    args = parser.parse_args()
    for name in args.cases or CASES:
        case, sizes = CASES[name]
        for size in sizes:
            line = f"{name:9} {size:7,} {(ours := measure(case, size, ROOT)):6.2f} s"
            if args.against is not None:
                theirs = measure(case, size, args.against.resolve())
                line += f", against {theirs:6.2f} s: {theirs / ours:.2f} times as fast"
            print(line, flush=True)


if __name__ == "__main__":
    main()
