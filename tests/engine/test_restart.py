"""The real command, stopped and killed, against a model and a target on loopback."""

import json
import os
import random
import re
import signal
import subprocess
import time

import pytest
import tomli_w

from benchmark.datasets import load_dataset
from tests.support.browser import dashboard, eventually
from tests.support.commands import objects, run, start, write_log
from tests.support.model_server import CLEAR, Answer, ModelServer, hazard
from tests.support.targets import Receiver


def on_leaks(request):
    """A hazard of its own for each fresh event that names a leak."""
    fresh = re.findall(r'<observation index="(\d+)"[^>]* fresh>Leak (\d+)', request.text)
    return [hazard(f"Leak in room {room}", evidence=[int(index)]) for index, room in fresh] or CLEAR


@pytest.fixture
def model():
    with ModelServer(on_leaks) as server:
        yield server


@pytest.fixture
def target():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def options(model, target, tmp_path):
    config = {
        "notify": [target.webhook()],
        "assessor": {"kind": "direct"},
        "model": {"tries": 1},
        "queue": {"max_pause": 0.2},
    }
    (tmp_path / "config.toml").write_text(tomli_w.dumps(config))
    return [*model.options(), "--config", tmp_path / "config.toml"]


def told(target, kind="alert"):
    return [post.json for post in target.taken if post.json["type"] == kind]


def append(path, number, text):
    with path.open("a") as file:
        file.write(json.dumps({"time": 1_800_000_000 + number, "text": text}) + "\n")


def kill(process):
    process.kill()
    assert "Traceback" not in (said := process.communicate()[1]), said


def test_twenty_kills_lose_no_alert_and_repeat_none(model, target, options, tmp_path):
    chance, log, written = random.Random(9), tmp_path / "home.jsonl", []

    def write(count):
        for _ in range(count):
            written.append(f"Leak {len(written)}" if chance.random() < 0.4 else "Tea is made.")
            append(log, len(written), written[-1])

    def rotate():
        for number in range(len(list(tmp_path.glob("home.jsonl.*"))), 0, -1):
            log.with_suffix(f".jsonl.{number}").rename(log.with_suffix(f".jsonl.{number + 1}"))
        log.rename(log.with_suffix(".jsonl.1"))
        write(2)

    for number in range(20):
        model.script = [Answer(status=503)] if 8 <= number < 11 else on_leaks
        write(3)
        asked, process = len(model.requests), start("watch", log, "--follow", *options)
        if number % 7 != 6:  # Otherwise it dies while it starts.
            eventually(lambda asked=asked: len(model.requests) > asked, 120)
        for _ in range(chance.randrange(4)):
            time.sleep(chance.uniform(0, 0.12))
            write(2)
        if number % 6 == 2:
            rotate()
        time.sleep(chance.uniform(0, 0.05))
        kill(process)
        if number % 6 == 4:
            rotate()
    append(log, len(written) + 1, "Leak 9999")
    wanted = sorted(
        text.replace("Leak", "Leak in room") for text in [*written, "Leak 9999"] if "Leak" in text
    )
    process = start("watch", log, "--follow", *options)
    eventually(lambda: {alert["hazard"] for alert in told(target)} >= set(wanted), 120)
    process.terminate()
    process.communicate()
    assert sorted(title for title, _ in {(alert["hazard"], alert["id"]) for alert in told(target)}) == wanted
    assert any("was not running" in notice["cause"] for notice in told(target, "blind"))
    assert told(target, "missed") == []


def test_a_file_that_has_grown_or_was_saved_again_sends_only_what_is_new(target, options, tmp_path):
    log = write_log(tmp_path / "home.jsonl", "Leak 1", "Tea is made.")
    (first,) = objects(run("watch", log, *options, "--json").stdout, "alert")
    write_log(log, "Leak 1", "Tea is made.", "Leak 2")
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n"))
    again, new = objects(run("watch", log, *options, "--json").stdout, "alert")
    assert target.got() == [first["id"], new["id"]] == [again["id"], new["id"]]


def test_another_days_file_with_the_same_words_is_news(target, options, tmp_path):
    for day in (1, 2):
        (log := tmp_path / "home.log").write_text(f"2026-03-0{day} 07:00:00 Leak 1\n")
        run("watch", log, *options)
    assert len(set(target.got())) == 2


def test_a_followed_backlog_waits_in_its_file(model, options, tmp_path):
    log = write_log(tmp_path / "home.jsonl", *["Tea is made."] * 400, "Leak 1")
    process = start("watch", log, "--follow", *options, "--json", "--set", "queue.events=40")
    assert json.loads(process.stdout.readline())["hazard"] == "Leak in room 1"
    process.terminate()
    (summary,) = objects(process.communicate()[0])
    assert (summary["observations"], summary["missed"], process.returncode) == (401, 0, 0)


def test_accepted_events_silences_sensitivity_and_spend_outlast_a_kill(model, target, options, tmp_path):
    options += ["--set", "model.max_calls=4"]
    with dashboard(*options) as web:
        web.post("/api/events", {"text": "Leak 1"})
        web.alerts(1)
        web.post("/api/silence", {"stream": "events", "seconds": 600, "hazard": "Leak in room 2"})
        web.post("/api/threshold", {"stream": "events", "threshold": 0.7})
        model.script = [Answer(hang=True)]
        assert [web.post("/api/events", {"text": f"Leak {n}"}).status for n in (2, 3)] == [202, 202]
        eventually(lambda: len(model.requests) == 2)
    model.script = on_leaks
    with dashboard(*options, "--record", tmp_path / "tapes") as web:
        assert [alert["hazard"] for alert in web.alerts(2)] == ["Leak in room 1", "Leak in room 3"]
        (shown,) = web.snapshot()["streams"]
        assert (shown["threshold"], [s["hazard"] for s in shown["silences"]]) == (0.7, ["Leak in room 2"])
        assert web.get("/healthz").json["status"] == "silenced"
        for asked in (3, 4):
            eventually(lambda asked=asked: len(model.requests) == asked)
            web.post("/api/events", {"text": "Tea is made."})
        eventually(lambda: web.get("/healthz").json["status"] == "blind")
    assert len(model.requests) == 4
    assert "was not running" in told(target, "blind")[0]["cause"]
    (sample,) = load_dataset(tmp_path / "tapes").samples
    assert (sample.events, sample.other_hazards) == (4, (1,))


def test_missed_input_stays_in_view_until_it_is_dismissed(target, options, tmp_path):
    log = write_log(tmp_path / "home.jsonl", "Tea is made.")
    log.write_text(log.read_text() + '{"time": 5, "text": \n')
    for _ in range(2):
        with dashboard(log, "--follow", *options) as web:
            eventually(lambda: web.get("/healthz").json["status"] == "missed")
            assert b'monitor_state{state="missed",stream="home"} 1' in web.get("/metrics").body
            web.stop()
    assert ["line 2" in notice["cause"] for notice in told(target, "missed")] == [True]
    assert "Dismissed home: 1 not assessed (line 2" in run("dismiss").stdout
    with dashboard(log, "--follow", *options) as web:
        eventually(lambda: web.get("/healthz").json["status"] == "ok")


def test_a_hang_up_is_told_to_the_targets(model, target, options, tmp_path):
    model.script = [Answer(hang=True)]
    process = start("watch", write_log(tmp_path / "home.jsonl", "Leak 1"), "--follow", *options)
    eventually(lambda: model.requests)
    process.send_signal(signal.SIGHUP)
    process.communicate(timeout=60)
    assert (process.returncode, target.got("type")) == (3, ["blind"])


@pytest.mark.parametrize(("output", "status"), [("unread", 0), ("closed", 141), ("full", 2)])
def test_standard_output_holds_up_no_target(model, target, options, tmp_path, output, status):
    model.script = lambda request: [found | {"reason": "Wet. " * 200} for found in on_leaks(request)]
    log = write_log(tmp_path / "home.jsonl", *(f"Leak {n}" for n in range(20)))
    reader, writer = os.pipe()
    subprocess.run(
        ["head", "-c", "60000", "/dev/zero"], stdout=writer, check=True
    )  # The pipe is all but full.
    with open("/dev/full", "w") as full, open(reader, "rb") as pipe:  # noqa: PTH123
        process = start("watch", log, *options, "--json", stdout=full if output == "full" else writer)
        os.close(writer)
        if output == "closed":
            pipe.close()
        eventually(lambda: len(target.taken) == 20)
        if output == "unread":
            assert pipe.read().count(b'"alert"') == 20
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
