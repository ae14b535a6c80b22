"""The commands as real processes, on a real nats-server."""

import json
import signal
import sqlite3
import threading
import time
import urllib.request
from contextlib import closing

import tomli_w

from monitor.broker import layout
from tests.support.broker_faults import DIRECT, faults
from tests.support.clips import program, room, with_box, write_clip
from tests.support.commands import write_log
from tests.support.model_server import CLEAR, Answer, ModelServer, hazard
from tests.support.site import free_port, kill, listens
from tests.support.targets import Receiver

QUICK = ("--set", "broker.failover=1", "--set", "broker.patience=2")


def on_smoke(request):
    return hazard() if "smoke" in request.text else CLEAR


def test_killing_everything_loses_nothing_and_alerts_as_watch_does(tmp_path):
    program("nats-server")
    result = faults(tmp_path, streams=6, each=20, failover=1)
    assert result["assessed"] == 120
    assert result["alerts"] == 12
    assert result["met"], result


def test_commands_wait_for_the_broker_and_a_file_counts_once(site, tmp_path):
    log = write_log(tmp_path / "a * b.>.jsonl", "The pan is on.", "There is smoke." + " Much." * 160_000)
    clip = write_clip(tmp_path / "hall.mp4", (with_box(room(), 20 * i, 90, 80, 200) for i in range(20)))
    with ModelServer(lambda request: hazard("A fall") if request.pictures else on_smoke(request)) as model:
        first = site.start("publish", log, clip)
        site.start("worker", *model.options(), *DIRECT)
        site.start("collect")
        site.wait_for(lambda: "waiting for the broker" in site.output(first))
        site.broker()
        assert first.wait() == 0
        site.wait_for(site.drained)
        calls = len(model.requests)
        assert site.start("publish", log, clip).wait() == 0
        site.wait_for(site.drained)
        assert len(model.requests) == calls
        reference = tmp_path / "watch.db"
        site.monitor("watch", log, clip, "--journal", reference, *model.options(), *DIRECT).wait()
        wanted = {e.stream: e.body for e in site.entries("alert", journal=reference)}
        assert sorted(site.bodies("alert"), key=lambda a: a["stream"]) == [wanted["a * b.>"], wanted["hall"]]

        site.monitor("alerts", "--journal", site.journal, "--evidence", tmp_path / "evidence").wait()
        assert next((tmp_path / "evidence").glob("*.jpg")).read_bytes() in (
            picture for request in model.requests for picture in request.pictures
        )
        assert site.start("publish", write_log(log, "Now smoke at once.")).wait() == 0
        site.wait_for(site.drained)
    assert [a["index"] for a in site.bodies("alert") if a["stream"] == "a * b.>"] == [1, 0]


def test_an_answer_is_used_once_though_its_worker_dies_before_telling(site, tmp_path):
    def limit_outcomes(size):
        async def update(js):
            config = (await js.stream_info(layout.OUTCOME_QUEUE)).config
            await js.update_stream(config.evolve(max_bytes=size))

        site.ask(update)

    site.broker()
    assert site.start("publish", write_log(tmp_path / "hob.jsonl", "Smoke."), *QUICK).wait() == 0
    limit_outcomes(1)
    with ModelServer([hazard("First words"), hazard("Other words")]) as model:
        first = site.start("worker", *model.options(), *DIRECT, *QUICK)
        site.wait_for(lambda: "it is full" in site.output(first))
        kill(first)
        limit_outcomes(1 << 20)
        site.start("worker", *model.options(), *DIRECT)
        site.start("collect")
        site.wait_for(site.drained)
    assert [alert["hazard"] for alert in site.bodies("alert")] == ["First words"]
    assert len(model.requests) == 1


def test_a_full_broker_holds_the_publisher_back_and_drops_nothing(site, tmp_path):
    site.broker()
    log = write_log(tmp_path / "big.jsonl", *(f"Entry {n}. " + "x" * 300_000 for n in range(10)))
    publisher = site.start("publish", log, "--set", "broker.queue_mb=2")
    site.wait_for(lambda: "it is full" in site.output(publisher))
    assert publisher.poll() is None
    with ModelServer() as model:
        site.start("worker", *model.options(), *DIRECT)
        site.start("collect")
        assert publisher.wait() == 0
        site.wait_for(site.drained)
    assert [body["window"][-1] for body in site.bodies("assessed")] == list(range(10))


def test_other_programs_and_the_page_send_events_and_junk_blocks_nothing(site):
    def post(path, body):
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/api/{path}",
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        urllib.request.urlopen(request).close()

    site.broker()
    port = free_port()
    with ModelServer(on_smoke) as model:
        site.start("worker", *model.options(), *DIRECT)
        collector = site.start("collect", "--web", port)
        future, stray = (
            b'{"monitor_version": 2, "type": "event", "stream": "hob", "text": "Hi"}',
            b'{"text": "Hi"}',
        )
        site.send("monitor.v1.in.hob", b"\xff junk", future, '{"time": 5, "text": "The pan is on."}')
        site.send("monitor.v1.in.hob", '{"time": 65, "text": "There is smoke."}')
        site.send("monitor.v1.in.two.levels", stray)
        site.send("monitor.v1.outcomes", b"{}")
        site.wait_for(site.drained)
        (alert,) = site.bodies("alert")
        assert (alert["stream"], alert["index"], alert["observed_at"]) == ("hob", 1, 60.0)
        causes = dict(site.dead_letters())
        assert causes.keys() == {b"\xff junk", future, stray, b"{}"}
        assert "UTF-8" in causes[b"\xff junk"]
        assert "monitor_version" in causes[future]
        assert site.output(collector).count("went to monitor.v1.dead") == 4

        site.wait_for(lambda: listens(port))
        post("silence", {"stream": "hob", "seconds": 600})
        post("events", {"stream": "hob", "text": "More smoke."})
        site.wait_for(site.drained)
    assert [body["why"] for body in site.bodies("suppressed")] == ["silence"]


def test_events_wait_for_a_model_that_is_down_and_the_cap_is_shared(site, tmp_path):
    site.broker()
    site.start("collect")
    with ModelServer([Answer(status=503)]) as model:
        for _ in range(2):
            site.start(
                "worker", *model.options(), *DIRECT, "--set", "model.tries=1", "--set", "model.max_calls=12"
            )
        site.wait_for(lambda: site.ready_workers() == 2)
        site.start("publish", write_log(tmp_path / "hob.jsonl", "There is smoke.", "It is gone."))
        site.wait_for(lambda: len(model.requests) >= 3)
        assert model.requests[2].time - model.requests[0].time >= 2
        assert [body["stream"] for body in site.bodies("blind")] == ["hob"]
        model.script = on_smoke
        site.wait_for(site.drained)
        assert [body["type"] for body in site.bodies("recovered", "alert", "missed")] == [
            "recovered",
            "alert",
        ]

        many = tmp_path / "many.jsonl"
        many.write_text("".join(json.dumps({"stream": f"s{n}", "text": "Hi."}) + "\n" for n in range(30)))
        allowed = 12 - len(model.requests)
        site.start("publish", many)
        site.wait_for(lambda: len(site.bodies("blind")) == 1 + 30 - allowed)
        site.wait_for(lambda: len(model.requests) >= 12)
    assert len(model.requests) == 12
    assert site.bodies("blind")[-1]["cause"].endswith("model.max_calls is 12")


def test_a_followed_log_goes_on_after_its_publisher_is_killed(site, tmp_path):
    site.broker()
    site.start("collect")
    log = write_log(tmp_path / "hob.jsonl", "There is smoke.")
    with ModelServer(on_smoke) as model:
        site.start("worker", *model.options(), *DIRECT)
        first = site.start("publish", log, "--follow")
        site.wait_for(lambda: site.bodies("alert"))
        kill(first)
        write_log(log, "There is smoke.", "It is still there.")
        site.start("publish", log, "--follow")
        site.wait_for(lambda: len(site.bodies("assessed")) == 2)
    assert [body["window"][-1] for body in site.bodies("assessed")] == [0, 1]
    assert (len(site.bodies("alert")), len(model.requests)) == (1, 2)


def test_a_log_that_was_replaced_while_its_publisher_was_down_loses_no_new_line(site, tmp_path):
    site.broker()
    site.start("collect")
    log = write_log(tmp_path / "hob.jsonl", "Hi.")
    with ModelServer(on_smoke) as model:
        site.start("worker", *model.options(), *DIRECT)
        first = site.start("publish", log, "--follow")
        site.wait_for(lambda: site.bodies("assessed"))
        write_log(tmp_path / "more.jsonl", "Tea.", "Toast.")
        with log.open("a") as file:
            file.write((tmp_path / "more.jsonl").read_text())
        site.wait_for(lambda: len(site.bodies("assessed")) == 3)
        time.sleep(3)
        kill(first)
        write_log(log, "There is smoke.")
        site.start("publish", log, "--follow")
        site.wait_for(lambda: site.bodies("alert"), 40)
    assert ["may have been lost" in body["cause"] for body in site.bodies("unread")] == [True]


def test_targets_hear_while_the_collectors_journal_is_locked(site, tmp_path):
    site.broker()
    with ModelServer(on_smoke) as model, Receiver() as target:
        (config := tmp_path / "config.toml").write_text(
            tomli_w.dumps({"notify": [target.webhook(blind=False)]})
        )
        site.start("worker", *model.options(), *DIRECT)
        site.start("collect", "--config", config)
        site.wait_for(site.ready_workers)
        site.send("monitor.v1.in.hall", '{"text": "Hi."}')
        site.wait_for(lambda: site.bodies("assessed"))
        with closing(sqlite3.connect(site.journal)) as db:
            db.execute("BEGIN EXCLUSIVE")
            for lane in "abc":
                site.send(f"monitor.v1.in.{lane}", '{"text": "There is smoke."}')
            site.wait_for(lambda: len(target.taken) == 3)
        site.wait_for(site.drained)
    assert sorted(alert["id"] for alert in site.bodies("alert")) == sorted(target.got())


def test_a_busy_worker_hands_work_to_an_idle_one_and_a_slow_call_is_made_once(site, tmp_path):
    log = tmp_path / "many.jsonl"
    log.write_text("".join(json.dumps({"stream": f"s{n}", "text": "Hi."}) + "\n" for n in range(6)))
    site.broker()
    site.start("collect", *QUICK)
    site.wait_for(lambda: f"OBJ_{layout.OVERSIZE}" in site.queues())
    answer = threading.Event()
    with ModelServer(lambda _: answer.wait(60) and CLEAR) as slow, ModelServer() as quick:
        site.start("worker", *slow.options(), *DIRECT, *QUICK, "--set", "broker.calls=1")
        site.start("publish", log)
        site.wait_for(lambda: slow.requests)
        site.start("worker", *quick.options(), *DIRECT)
        site.wait_for(lambda: len(site.bodies("assessed")) == 5)
        answer.set()
        site.wait_for(site.drained)
    assert (len(slow.requests), len(quick.requests)) == (1, 5)


def test_a_signal_waits_for_no_model_and_the_notes_before_it_are_not_lost(site):
    site.broker()
    site.start("collect")
    answer = threading.Event()
    notes = [json.dumps({"text": f"Note {n}."}) for n in range(30)]
    alarm = json.dumps({"entity": "binary_sensor.hall_smoke", "state": "on"})
    with ModelServer(lambda _: answer.wait(120) and CLEAR) as model:
        site.start("worker", *model.options(), *DIRECT, "--set", "queue.events=10")
        site.wait_for(site.ready_workers)
        site.send(
            "monitor.v1.in.hall", *notes[:3], alarm, b"junk", *notes[3:], alarm.replace("hall", "attic")
        )
        site.wait_for(lambda: len(site.bodies("alert")) == 2 and site.bodies("unread"))
        assert site.bodies("assessed") == []
        answer.set()
        site.wait_for(lambda: "Note 29." in model.requests[-1].text and site.drained())
    assert all(any(f"Note {n}." in request.text for request in model.requests) for n in range(30))
    assert (len(site.bodies("alert")), site.bodies("missed")) == (2, [])


def test_heartbeats_go_on_and_each_death_shows_as_blind(site, tmp_path):
    def causes():
        return [(body["stream"], body.get("cause")) for body in site.bodies("blind", "recovered")]

    site.broker()
    log = write_log(tmp_path / "hob.jsonl", "There is smoke.")
    with ModelServer(on_smoke) as model:
        rarely = ("--set", "trigger.kind=every_n", "--set", "trigger.heartbeat=3")
        worker = site.start("worker", *model.options(), *DIRECT, *QUICK, *rarely)
        site.wait_for(site.ready_workers)
        site.start("collect")
        publisher = site.start("publish", log, "--follow")
        site.wait_for(lambda: site.bodies("alert"))
        assert site.bodies("alert")[0]["time"] >= 3.0
        assert causes() == []  # A log that is merely quiet is not blind.
        kill(publisher)
        site.wait_for(causes)
        site.start("publish", log, "--follow")
        site.wait_for(lambda: len(causes()) == 2)
        worker.send_signal(signal.SIGTERM)
        assert worker.wait() == 0
        site.wait_for(lambda: len(causes()) == 3)
    assert causes() == [
        ("hob", "its publisher has stopped"),
        ("hob", None),
        ("(broker)", "no worker is running"),
    ]
