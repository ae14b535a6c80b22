"""Has release 0.1.0 write the files that these tests open. They are committed, and must never be rewritten.

To pin a later release, copy this, and run it in a new folder with a checkout of that release as PYTHONPATH.
"""

import asyncio
import base64
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import closing, suppress
from pathlib import Path

import nats
from benchmark.perf.broker_site import Site, free_port, kill, listens
from nats.js.errors import NotFoundError
from PIL import Image
from script import answer, newest

from tests.support.model_server import Answer, ModelServer

FILES = Path(__file__).resolve().parent / "files"


def output(module, *words):
    return subprocess.run([sys.executable, "-m", module, *words], capture_output=True, text=True).stdout


def write_inputs():
    Path("hall").mkdir()
    for number in range(2):
        Image.effect_mandelbrot((64, 48), (-2, -1, 1 + number, 1), 20).convert("RGB").save(
            f"hall/{number}.jpg"
        )
    deeds = ["lights the hob", "drops a towel on it", "mumbles", "smells gas"]
    Path("kitchen.log").write_text("".join(f"18:0{n} Ana {deed}.\n" for n, deed in enumerate(deeds)))


def write_journal_and_recording(site, model):
    port = free_port()
    places = ("--journal", "journal.db", "--record", "recording", "--web", port)
    config = site.folder / "config.toml"  # A recording would keep the rules file's whole path.
    config.write_text(Path("config.toml").read_text().replace('rules_file = "rules.toml"', ""))
    watch = site.monitor("watch", "kitchen.log", "hall", "--config", config, *model.options(), *places)
    site.wait_for(lambda: listens(port) and len(site.entries("alert", journal=Path("journal.db"))) == 3)
    marks = {"Gas leak": "false_alarm", "Leaving a towel beside the flame": "acknowledged"}
    api = f"http://127.0.0.1:{port}/api/alerts"
    for entry in site.entries("alert", journal=Path("journal.db")):
        if mark := marks.get(entry.body["hazard"]):
            urllib.request.urlopen(f"{api}/{entry.body['id']}/mark", json.dumps({"mark": mark}).encode())
    watch.send_signal(signal.SIGINT)
    watch.wait()
    Path("alerts.jsonl").write_text(output("monitor", "alerts", "--journal", "journal.db", "--json"))


def write_broker(site, model):
    """A worker dies at the third event, and no collector has run."""
    model.script = lambda request: Answer(hang=True) if newest(request) == "leaves" else answer(request)
    deeds = ["lights the hob", "drops a towel on it", "leaves", "smells gas"]
    Path("flat.log").write_text("".join(f"18:0{n} Ana {deed}.\n" for n, deed in enumerate(deeds)))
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
    os.chdir(shutil.copytree(FILES, Path(folder, "files")))
    os.environ["RECEIVER"] = f"127.0.0.1:{free_port()}"  # Nothing listens, so the notifications stay owed.
    write_inputs()
    write_journal_and_recording(site, model)
    output("benchmark", "replay", "scenario", "--out", "run", *model.options(), "--set", "assessor.kind=vote")
    program = [sys.executable, "program.py", model.base_url(), folder]
    Path("program.json").write_text(subprocess.check_output(program, text=True))
    write_broker(site, model)
    for database in ("journal.db", "run/cache.sqlite"):
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copytree(".", FILES, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*-wal", "*-shm", "*.html"))
