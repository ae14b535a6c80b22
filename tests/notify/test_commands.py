import asyncio
import base64
import json
import subprocess
import sys

import pytest
import tomli_w

from tests.support.commands import objects, run, start, write_log
from tests.support.model_server import CLEAR, ModelServer, hazard
from tests.support.mosquitto import Mosquitto
from tests.support.targets import HANG, Receiver, until


@pytest.fixture
def options(tmp_path):
    def write(*targets):
        (tmp_path / "config.toml").write_text(tomli_w.dumps({"notify": targets}))
        return ["--config", tmp_path / "config.toml"]

    return write


async def test_after_kill_9_between_commit_and_delivery_a_restart_delivers(tmp_path, receiver, options):
    receiver.status = HANG
    with ModelServer([hazard(), CLEAR]) as model, Mosquitto(tmp_path) as broker, broker.subscriber() as take:
        targets = options(receiver.webhook(), {"kind": "mqtt", "url": broker.url})
        common = [*model.options(), *targets, "--journal", tmp_path / "journal.db", "--json"]
        with start(
            "watch", write_log(tmp_path / "kitchen.jsonl", "Oil smokes."), "--follow", *common
        ) as first:
            try:
                raised = json.loads(await asyncio.to_thread(first.stdout.readline))
                await until(lambda: receiver.posts)
                assert take("proactive-monitor/status").payload == b"online"
            finally:
                first.kill()
        assert take("proactive-monitor/status").payload == b"offline"
        assert receiver.taken == []
        receiver.status = 200
        second = run("watch", write_log(tmp_path / "hall.jsonl", "All is quiet."), *common)
    assert (second.returncode, objects(second.stdout, "alert")) == (0, [])
    assert receiver.got() == [raised["id"]]


def test_a_file_run_delivers_before_it_exits_and_dead_targets_keep_its_status(tmp_path, receiver, options):
    with ModelServer([hazard()]) as model, Receiver(HANG) as dead:
        # This read time-out is longer than the test may take, so an exit that waited for it would fail.
        service = {"kind": "apprise", "url": f"json://{dead.host}?rto=600"}
        log = write_log(tmp_path / "kitchen.jsonl", "Oil smokes.")
        done = run(
            "watch", log, *model.options(), *options(service, receiver.webhook()), "--json", timeout=90
        )
    assert done.returncode == 0
    assert receiver.got() == [objects(done.stdout, "alert")[0]["id"]]
    assert done.stderr == "notification target apprise: messages left in the journal for the next run: 1\n"


def test_one_command_sends_a_test_alert_to_each_target(receiver, options):
    with Receiver(403) as locked:
        targets = options({"kind": "apprise", "url": f"json://{receiver.host}"}, locked.webhook())
        every, named = run("notify", *targets), run("notify", "apprise", *targets)
    assert every.returncode == 1
    assert sorted(every.stdout.splitlines()) == [
        "apprise: delivered",
        "webhook: NOT DELIVERED: HTTP 403 Forbidden",
    ]
    assert (named.returncode, named.stdout) == (0, "apprise: delivered\n")
    assert "This is a test" in receiver.taken[0].json["message"]
    assert base64.b64decode(receiver.taken[0].json["attachments"][0]["base64"]).startswith(b"\xff\xd8")


def test_a_test_alert_with_no_target_is_an_error():
    done = run("notify")
    assert done.returncode == 2
    assert "[[notify]]" in done.stderr


def test_with_no_target_no_library_is_loaded():
    code = "import sys, monitor.engine.hub; print({'apprise', 'paho'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
