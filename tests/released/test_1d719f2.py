"""What users stored with 1d719f2 opens whole, and a program written against its docs keeps working."""

import itertools
import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.released.script import FALL, GAS, SLIP, TOWEL, answer, api, append, camera, gate
from tests.released.test_stored import among, released_alerts, summary
from tests.support.bench import bench
from tests.support.commands import objects, run
from tests.support.site import Site, free_port, listens

WRITTEN_IN = "/tmp/home"
STOVE, DOOR = "The stove has been on for long", "The front door keeps opening"


@pytest.fixture
def folder():
    return "files_1d719f2"


def as_if_killed_here(seconds_ago):
    """Move the journal's paths and wall times, and nothing else."""
    with closing(sqlite3.connect("journal.db")) as database, database:
        [(killed,)] = database.execute("SELECT alive_at FROM runs")
        shift = time.time() - seconds_ago - killed

        def moved(text):
            text = text.replace(WRITTEN_IN, str(Path.cwd()))
            return re.sub(r"\b\d{10}\.\d+", lambda found: str(float(found[0]) + shift), text)

        database.create_function("moved", 1, moved)
        database.execute("UPDATE checkpoints SET source = moved(source), body = moved(body)")
        database.execute("UPDATE runs SET alive_at = alive_at + ?", (shift,))
        database.execute("UPDATE entries SET stored_at = stored_at + ?", (shift,))


def test_a_journal_gives_its_alerts_their_marks_and_their_evidence():
    done = run("alerts", "--journal", "journal.db", "--json", "--evidence", "evidence")
    assert among(released_alerts(), objects(done.stdout))
    lines = sorted(file.read_text() for file in Path("evidence").glob("*.txt"))
    assert lines == ["Ana drops a towel on it.\n", "Ana smells gas.\n"]
    assert len(list(Path("evidence").glob("*.jpg"))) == 1


def test_a_killed_monitor_goes_on_where_it_stopped(model, receiver, tmp_path):
    as_if_killed_here(seconds_ago=120)
    port, journal, old = free_port(), Path("journal.db"), {alert["id"] for alert in released_alerts()}
    waiting = {"Ana drops a towel on it twice.": TOWEL, "Ana slips.": SLIP}

    def script(request):
        return [waiting.pop(line) for line in list(waiting) if line in request.text] or answer(request)

    def new_alerts():
        return sorted((a["stream"], a["hazard"]) for a in api(port, "alerts") if a["id"] not in old)

    def held():
        return {(entry.stream, entry.body["why"]) for entry in site.entries("suppressed", journal=journal)}

    model.script = script
    with Site(tmp_path / "site") as site, camera(lambda: gate(opened=False)) as url:
        places = "--follow", "--journal", journal, "--web", port, "--config", "config.toml"
        site.monitor("watch", "home.log", url, *places, *model.options())
        site.wait_for(lambda: listens(port))

        # The two events that waited are asked about, and the towel and the fall are still open.
        site.wait_for(lambda: {("home", "repeat"), ("127.0.0.1/hall", "repeat")} <= held())
        site.wait_for(lambda: ("home", SLIP["hazard"]) in new_alerts())
        # The stove's timer ran on.
        site.wait_for(lambda: ("home", STOVE) in new_alerts())
        # The door had opened twice of three times.
        append("home.log", *({"entity": "binary_sensor.front_door", "state": s} for s in ("off", "on")))
        site.wait_for(lambda: ("home", DOOR) in new_alerts())
        # The lesson and the silence hold.
        append("home.log", "Ana smells gas.")
        api(port, "events", {"text": "Ana slips.", "stream": "shed"})
        site.wait_for(lambda: {("home", "taught"), ("shed", "silence")} <= held())
        assert new_alerts() == sorted(("home", title) for title in (SLIP["hazard"], STOVE, DOOR))

        owed = {alert["id"] for alert in released_alerts() if alert["hazard"] != GAS["hazard"]}
        site.wait_for(lambda: owed <= {post.json.get("id") for post in receiver.taken})
        [fall] = [post.json for post in receiver.taken if post.json.get("hazard") == FALL["hazard"]]
        assert fall["picture"]
        assert "Traceback" not in site.output() and "damaged" not in site.output()


@pytest.mark.embedded
def test_drawn_zones_are_kept_and_a_taught_one_still_alerts(model, tmp_path):
    pytest.importorskip("torch")
    stored = Path("zones.db-zones/zones.json")
    stored.write_text(stored.read_text().replace(WRITTEN_IN, str(Path.cwd())))
    model.script, port, shades = [[]], free_port(), itertools.cycle(range(7))

    def alerts_on_an_open_gate():
        api(port, "cameras/one", gate(opened=True, number=next(shades)))
        return [alert["hazard"] for alert in api(port, "alerts")]

    with Site(tmp_path / "site") as site:
        site.monitor("watch", "--journal", "zones.db", "--web", port, *model.options())
        site.wait_for(lambda: listens(port))
        for stream, zones in json.loads(Path("zones.json").read_text()).items():
            assert among(zones, api(port, f"zones?stream={stream}"))
        site.wait_for(lambda: alerts_on_an_open_gate() == ["The stair gate is open"], seconds=280, every=0.5)


def test_recordings_under_the_default_gate_replay_with_their_labels(model):
    model.script = lambda request: answer(request) if len(set(request.pictures)) != 1 else []
    for stream in "127_0_0_1_hall", "kitchen":
        config = "--config", f"recording/{stream}/config.toml"
        assert bench("replay", f"recording/{stream}", *config, "--out", stream, *model.options()) == 0
        assert [summary(stream)[key] for key in ("samples", "hits")] == [1, 1]


def test_a_run_folder_is_rescored_and_compared(model):
    keys = "model", "samples", "hits", "twins", "twin_alarms", "queries", "calls"
    before = [summary("run")[key] for key in keys]
    assert bench("rescore", "run") == 0
    assert [summary("run")[key] for key in keys] == before
    assert bench("replay", "scenario", "--out", "again", "--cache", "run/cache.sqlite", *model.options()) == 0
    assert bench("compare", "run", "again") == 0


def test_a_program_gets_what_it_got_from_the_release(model):
    said = subprocess.check_output([sys.executable, "program.py", model.base_url()], timeout=120)
    assert json.loads(said) == json.loads(Path("program.json").read_text())
