"""What users stored with release 0.1.0 opens whole."""

import base64
import json
import sqlite3
import urllib.request
from contextlib import closing
from pathlib import Path

from tests.released.script import TOWEL
from tests.support.bench import bench
from tests.support.commands import objects, run, write_log
from tests.support.site import Site, free_port, listens


def among(old, new):
    """Later releases may add fields."""
    return len(old) == len(new) and all(a.items() <= b.items() for a, b in zip(old, new, strict=True))


def released_alerts():
    return objects(Path("alerts.jsonl").read_text())


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def rows(*questions):
    with closing(sqlite3.connect("journal.db")) as database:
        return [database.execute(question).fetchall() for question in questions]


def test_a_journal_gives_its_alerts_and_their_evidence():
    done = run("alerts", "--journal", "journal.db", "--json", "--evidence", "evidence")
    assert among(released_alerts(), objects(done.stdout))
    lines = sorted(file.read_text() for file in Path("evidence").glob("*.txt"))
    assert lines == ["Ana drops a towel on it.\n", "Ana smells gas.\n"]
    [picture] = Path("evidence").glob("*.jpg")
    assert picture.read_bytes() in [file.read_bytes() for file in Path("recording/hall/frames").iterdir()]


def test_a_journal_keeps_its_marks_and_blind_stretches_and_delivers_what_it_owed(model, receiver):
    kept = "SELECT * FROM marks", "SELECT type, stream FROM entries WHERE stream IN ('kitchen', 'hall')"
    marks, entries = rows(*kept)
    ([(false_alarm,)],) = rows("SELECT id FROM entries JOIN marks ON seq = entry WHERE mark = 'false_alarm'")
    quiet = write_log(Path("quiet.jsonl"), "Ana reads.")
    done = run("watch", quiet, "--config", "config.toml", "--journal", "journal.db", *model.options())
    assert done.returncode == 0
    hooked = [post.json for post in receiver.taken if post.path == "/hook"]
    sent = {message["id"]: message for message in hooked if message["type"] == "alert"}
    real = [alert for alert in released_alerts() if alert["id"] != false_alarm]
    assert among(real, [sent[alert["id"]] for alert in real]) and false_alarm not in sent
    assert [base64.b64decode(m["picture"])[:2] for m in sent.values() if m.get("picture")] == [b"\xff\xd8"]
    assert [message["stream"] for message in hooked if message["type"] == "blind"] == ["kitchen"]
    assert [
        post for post in receiver.taken if post.path != "/hook"
    ] == []  # It was owed only the false alarm.
    marks_now, entries_now = rows(*kept)
    assert len(marks) == 2 and [mark[:2] for mark in marks_now] == marks
    assert ("blind", "kitchen") in entries and entries_now[: len(entries)] == entries


def test_the_dashboard_serves_a_journals_alerts(model, receiver, tmp_path):
    port = free_port()
    with Site(tmp_path / "site") as site:
        site.monitor(
            "watch", "--web", port, "--config", "config.toml", "--journal", "journal.db", *model.options()
        )
        site.wait_for(lambda: listens(port))
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/api/alerts") as reply:
            assert among(released_alerts(), json.load(reply))


def test_a_config_with_every_section_raises_the_same_alerts(model, receiver):
    words = "--config", "config.toml", "--journal", "new.db", "--json"
    done = run("watch", "kitchen.log", "hall", *words, *model.options())
    old, new = (
        {a["hazard"]: (a["stream"], a["index"], a["severity"]) for a in alerts}
        for alerts in (released_alerts(), objects(done.stdout, "alert"))
    )
    assert new == old
    assert "A potter works here." in model.requests[0].system + model.requests[0].text
    assert (model.requests[0].body["max_tokens"], model.requests[0].body["temperature"]) == (2000, 0.2)


def test_a_rules_file_adds_changes_and_turns_off():
    def found(words):
        return " ".join(run("rules", "--config", "config.toml", *words.split()).stdout.split())

    assert "Keep it shut until it has cooled." in found("opening a hot kiln")
    assert "ring the night nurse" in found("smoking in bed while drowsy")
    assert "near a running treadmill" not in found("child near a running treadmill")


def test_a_scenario_replays(model):
    assert bench("replay", "scenario", "--out", "again", *model.options()) == 0
    assert [summary("again")[key] for key in ("samples", "hits", "twins", "twin_alarms")] == [1, 1, 1, 0]


def test_a_recording_replays_with_its_frames_and_its_labels(model):
    config = "--config", "recording/kitchen/config.toml"
    model.script = lambda request, answer=model.script: [] if "mumbles" in request.text else answer(request)
    assert bench("replay", "recording/hall", *config, "--out", "hall-again", *model.options()) == 0
    frames = {file.read_bytes() for file in Path("recording/hall/frames").iterdir()}
    assert {picture for request in model.requests for picture in request.pictures} == frames
    assert bench("replay", "recording/kitchen", *config, "--out", "again", *model.options()) == 0
    assert [summary("again")[key] for key in ("samples", "hits")] == [1, 1]


def test_a_run_folder_is_rescored_and_compared_and_its_cache_opens(model):
    keys = "model", "samples", "hits", "twins", "twin_alarms", "queries", "calls"
    before = [summary("run")[key] for key in keys]
    assert bench("rescore", "run") == 0
    assert [summary("run")[key] for key in keys] == before
    assert TOWEL["hazard"] in Path("run/report.html").read_text()
    words = "--cache", "run/cache.sqlite", "--set", "assessor.kind=vote"
    assert bench("replay", "scenario", "--out", "again", *words, *model.options()) == 0
    assert [summary("again")[key] for key in keys] == before
    assert bench("compare", "run", "again") == 0
