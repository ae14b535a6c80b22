"""Has 1d719f2 write files_1d719f2. They are committed, and must never be rewritten.

Run it with a checkout of that commit as PYTHONPATH.
"""

import asyncio
import base64
import itertools
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from urllib.error import HTTPError

import nats
from nats.js.errors import NotFoundError
from script import GAS, answer, api, append, camera, gate, newest

from tests.support.commands import run
from tests.support.model_server import Answer, ModelServer
from tests.support.site import Site, free_port, kill, listens

FILES = Path(__file__).resolve().parent / "files_1d719f2"
HOME = Path("/tmp/home")  # Checkpoints and zones hold whole paths, which the tests change to their own.


def write_journal(site, model):
    """A monitor is killed with a call under way, and a target down."""
    model.script = lambda request: Answer(hang=True) if "twice" in request.text else answer(request)
    port, journal = free_port(), Path("journal.db")
    append("home.log", "Ana lights the hob.", "Ana smells gas.")
    with camera(lambda: gate(opened=False)) as url:
        places = "--follow", "--journal", journal, "--web", port, "--config", "config.toml"
        watch = site.monitor("watch", "home.log", url, *places, *model.options())
        site.wait_for(lambda: listens(port) and len(api(port, "alerts")) == 2)
        [gas] = [alert for alert in api(port, "alerts") if alert["hazard"] == GAS["hazard"]]
        api(port, f"alerts/{gas['id']}/mark", {"mark": "false_alarm"})
        api(port, "events", {"text": "Ana saws a plank.", "stream": "shed"})
        api(port, "silence", {"stream": "shed", "seconds": 3600})
        api(port, "threshold", {"stream": "shed", "threshold": 0.7})
        door = [{"entity": "binary_sensor.front_door", "state": state} for state in ("off", "on") * 2]
        append("home.log", *door, {"entity": "switch.stove", "state": "on"}, "Ana drops a towel on it.")
        site.wait_for(lambda: len(api(port, "alerts")) == 3)
        append("home.log", "Ana drops a towel on it twice.")
        site.wait_for(lambda: any("twice" in request.text for request in model.requests))
        append("home.log", "Ana slips.")
        with closing(sqlite3.connect(journal)) as database:
            site.wait_for(
                lambda: database.execute("SELECT 1 FROM checkpoints WHERE body LIKE '%slips%'").fetchall()
            )
        kill(watch)
    Path("alerts.jsonl").write_text(run("alerts", "--journal", journal, "--json").stdout)
    model.script = answer


def write_zones(site, model):
    port = free_port()
    watch = site.monitor("watch", "--journal", "zones.db", "--web", port, *model.options())
    site.wait_for(lambda: listens(port))
    for name in "one", "two":
        api(port, f"cameras/{name}", gate(opened=False))
    zone = {
        "name": "gate",
        "rectangle": [0.2, 0.1, 0.8, 0.9],
        "hazard": "The stair gate is open",
        "objects": [],
    }
    api(port, "zones", {"stream": "browser", "zone": zone})

    def teach(opened, number):
        api(port, "cameras/one", gate(opened, number))
        with suppress(HTTPError):  # The frame before is still the newest.
            lesson = "dangerous" if opened else "safe"
            return api(port, "zones/teach", {"stream": "browser", "name": "gate", "lesson": lesson})

    site.wait_for(lambda: teach(False, 0))
    for opened, number in (False, 3), (False, 6), (True, 0), (True, 3), (True, 6):
        site.wait_for(lambda: teach(opened, number), every=1)  # noqa: B023
    zone = {"name": "stairs", "polygon": [[0.1, 0.1], [0.5, 0.2], [0.3, 0.9]], "objects": ["person", "dog"]}
    api(port, "zones", {"stream": "browser-2", "zone": zone | {"severity": "critical", "ahead": 1.5}})
    zones = {stream: api(port, f"zones?stream={stream}") for stream in ("browser", "browser-2")}
    Path("zones.json").write_text(json.dumps(zones) + "\n")
    kill(watch)


def write_recording(site, model):
    """Under the default gate, which asks when the still picture changes."""
    model.script = lambda request: [] if len(request.pictures) == 1 else answer(request)
    port, count = free_port(), itertools.count()
    append("kitchen.log", "Ana lights the hob.", "Ana drops a towel on it.", "Ana reads.")
    with camera(lambda: gate(opened=next(count) >= 8)) as url:
        places = "--follow", "--journal", site.journal, "--web", port, "--record", "recording"
        watch = site.monitor("watch", "kitchen.log", url, *places, *model.options())
        site.wait_for(
            lambda: listens(port) and {a["stream"] for a in api(port, "alerts")} >= {"127.0.0.1/hall"}
        )
        append("kitchen.log", "Ana smells gas.")
        site.wait_for(lambda: GAS["hazard"] in [alert["hazard"] for alert in api(port, "alerts")])
        api(
            port,
            "alerts/mark",
            {"ids": [alert["id"] for alert in api(port, "alerts")], "mark": "acknowledged"},
        )
        watch.send_signal(signal.SIGINT)
        watch.wait()
    model.script = answer


def write_broker(site, model):
    """A worker dies at the third event, and no collector has run."""
    model.script = lambda request: Answer(hang=True) if newest(request) == "leaves" else answer(request)
    deeds = ["lights the hob", "drops a towel on it", "leaves", "smells gas"]
    Path("flat.log").write_text("".join(f"18:0{n} Ana {deed}.\n" for n, deed in enumerate(deeds)))
    Path("hall").mkdir()
    for number in range(2):
        Path(f"hall/{number}.jpg").write_bytes(gate(opened=number))
    site.broker()
    site.start("publish", "flat.log").wait()
    worker = site.start("worker", *model.options(), "--set", "model.max_calls=100")
    site.wait_for(lambda: any(newest(request) == "leaves" for request in model.requests))
    kill(worker)
    site.start("publish", "hall", "--set", "video.size=64").wait()

    async def dump():
        found = []
        async with await nats.connect(site.url) as client:
            for name, state in site.queues().items():
                for number in range(state["first_seq"], state["last_seq"] + 1) if state["messages"] else ():
                    with suppress(NotFoundError):
                        message = await client.jetstream().get_msg(name, number)
                        data = base64.b64encode(message.data or b"").decode()
                        found.append({"subject": message.subject, "headers": message.headers, "data": data})
        return [message for message in found if "presence" not in message["subject"]]

    Path("broker.jsonl").write_text("".join(json.dumps(message) + "\n" for message in asyncio.run(dump())))


with (
    tempfile.TemporaryDirectory() as folder,
    ModelServer(answer) as model,
    Site(Path(folder, "site")) as site,
):
    os.chdir(shutil.copytree(FILES, HOME))
    os.environ["RECEIVER"] = f"127.0.0.1:{free_port()}"  # Nothing listens, so the notifications stay owed.
    write_journal(site, model)
    write_zones(site, model)
    write_recording(site, model)
    replay = [sys.executable, "-m", "benchmark", "replay", "scenario", "--out", "run", *model.options()]
    subprocess.check_call(replay)
    program = [sys.executable, "program.py", model.base_url()]
    Path("program.json").write_text(subprocess.check_output(program, text=True))
    write_broker(site, model)
    for database in ("journal.db", "run/cache.sqlite"):
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    unwanted = "*-wal", "*-shm", "*.html", "*.lock", "zones.db", "hall", "flat.log", "kitchen.log"
    shutil.copytree(".", FILES, dirs_exist_ok=True, ignore=shutil.ignore_patterns(*unwanted))
    shutil.rmtree(HOME)
