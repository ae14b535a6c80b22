"""What goes wrong round the monitor: a model that hangs, a wrong clock, a full disk, a pause, a stop."""

import asyncio
import json
import os
import resource
import signal
import sqlite3
import threading
import time
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime

import pytest
import tomli_w
from paho.mqtt import publish

from monitor import steady
from monitor.config.settings import Config
from monitor.core.readings import Reading
from monitor.engine import feeds, intake, pacing, prose_queue
from monitor.engine import hub as hubs
from monitor.engine.assembly import build_sources
from monitor.engine.run import MonitorRun
from monitor.notify import notices
from monitor.recording import recorder
from monitor.sources.logs import parse_text
from tests.support.browser import eventually
from tests.support.commands import start
from tests.support.mosquitto import Mosquitto
from tests.support.streams import CLEAR, Scripted
from tests.support.targets import Receiver, until

SMOKE = {"entity": "binary_sensor.hall_smoke", "state": "on"}
DOOR = {"entity": "binary_sensor.door", "state": "on"}


@pytest.fixture
def target():
    with Receiver() as receiver:
        yield receiver


class Gated(Scripted):
    """A model that answers nothing until it is let."""

    def __init__(self):
        self.gate, self.read = asyncio.Event(), []

    async def assess(self, query, pictures):
        await self.gate.wait()
        self.read += (seen.text for seen in query.fresh_observations if not seen.bare)
        return CLEAR


@asynccontextmanager
async def watching(folder, source, target, assessor=None, *, follow=True, **settings):
    config = Config(notify=[target.webhook()], **settings)
    sources = source if isinstance(source, list) else build_sources(config, [str(source)], follow=follow)
    assessor = assessor or Scripted(lambda query: CLEAR)
    with closing(MonitorRun(config, sources, journal=folder / "j.db", assessor=assessor)) as run:
        task = asyncio.create_task(run.watch())
        try:
            yield run
        finally:
            task.cancel()
            await asyncio.wait([task])


def append(path, *events):
    with path.open("a") as file:
        file.writelines(json.dumps(event) + "\n" for event in events)


def told(target, kind="alert", field="hazard"):
    return [post.json[field] for post in target.taken if post.json["type"] == kind]


def left_open(seconds, **more):
    return [
        {
            "hazard": "Door left open",
            "all": [{"entity": "binary_sensor.door", "is": "on"}],
            "for": seconds,
            **more,
        }
    ]


@pytest.mark.parametrize("pipe", [True, False], ids=["a pipe", "a followed log"])
async def test_signals_and_timers_wait_for_no_model_and_no_note_is_lost(tmp_path, target, monkeypatch, pipe):
    monkeypatch.setattr(pacing, "SLOW_CALL", 0.05)
    monkeypatch.setattr(prose_queue, "SLOW_CALL", 0.05)
    log, model, notes = tmp_path / "home.jsonl", Gated(), [f"Note {n}." for n in range(1200)]
    os.mkfifo(log) if pipe else log.touch()
    async with watching(tmp_path, log, target, model, follow=not pipe, conditions=left_open(0.2)) as run:
        with await asyncio.to_thread(log.open, "a") as file:
            events = [*({"text": note} for note in notes), SMOKE | {"text": "It beeps."}, DOOR]
            await asyncio.to_thread(print, *map(json.dumps, events), sep="\n", file=file, flush=True)
            await until(lambda: len(told(target)) == 2)
            assert model.read == []
            model.gate.set()
            await until(lambda: len(model.read) == len(notes) + 1)
        assert model.read == [*notes, "It beeps."]
        assert run.hub.status.summary().missed == 0


async def test_notes_that_a_signal_overtook_outlast_a_stop_and_its_alert_is_not_sent_again(
    tmp_path, target, monkeypatch
):
    monkeypatch.setattr(prose_queue, "SLOW_CALL", 0.05)
    log, notes = tmp_path / "home.jsonl", [f"Note {n}." for n in range(400)]
    append(log, *({"text": note} for note in notes), SMOKE)
    async with watching(tmp_path, log, target, Gated()):
        await until(lambda: told(target))
    (model := Gated()).gate.set()
    async with watching(tmp_path, log, target, model) as run:
        await until(lambda: model.read == notes and not run.session.state("home").blind)
    assert len(told(target)) == 1


@pytest.mark.parametrize("catches_up", [True, False])
async def test_a_pipe_that_outruns_the_model_is_blind_and_a_stop_counts_what_waited(
    tmp_path, target, monkeypatch, catches_up
):
    for module, name in ((pacing, "SLOW_CALL"), (prose_queue, "SLOW_CALL"), (prose_queue, "FAR_BEHIND")):
        monkeypatch.setattr(module, name, 0.2)
    os.mkfifo(log := tmp_path / "home.jsonl")
    with log.open("r+b", buffering=0) as file:
        async with watching(tmp_path, log, target, model := Gated(), follow=False) as run:
            file.write(b'{"text": "A note."}\n' * 20 + b'{"text": "Another.", "stream": "shed"}\n')
            file.write(json.dumps(SMOKE).encode() + b"\n")
            await until(lambda: told(target))
            assert run.hub.status.failure() is None  # It all came at once.
            file.write(b'{"text": "A later note."}\n')
            await until(lambda: told(target, "blind", "cause"))
            assert run.hub.status.failure() == "blind"
            if catches_up:
                model.gate.set()
                await until(lambda: len(model.read) == 22 and not run.hub.status.failure())
    assert run.hub.status.summary().missed == (0 if catches_up else 22)


@pytest.mark.parametrize("alone", [True, False])
async def test_a_pipe_that_ends_is_a_failure_only_beside_a_live_source(tmp_path, target, alone):
    os.mkfifo(pipe := tmp_path / "pipe.jsonl")
    append(log := tmp_path / "home.jsonl", DOOR)
    config = Config(notify=[target.webhook()])
    sources = build_sources(config, [str(pipe)]) + (
        [] if alone else build_sources(config, [str(log)], follow=True)
    )
    async with watching(tmp_path, sources, target) as run:
        await asyncio.to_thread(append, pipe, DOOR)
        await until(lambda: "pipe" not in run.unfinished and (alone or target.taken))
        assert run.hub.status.failure() == (None if alone else "missed")
    assert any("pipe has ended" in cause for cause in told(target, "blind", "cause")) != alone


async def test_a_quick_restart_is_one_blind_message_and_its_end(tmp_path, target, monkeypatch):
    monkeypatch.setattr(notices, "SETTLE_SECONDS", 0.05)
    append(log := tmp_path / "home.jsonl", SMOKE | {"state": "off"}, SMOKE | {"state": "unavailable"})
    async with watching(tmp_path, log, target):
        await until(lambda: target.taken)
    async with watching(tmp_path, log, target):
        await until(lambda: len(target.taken) == 3)
        append(log, SMOKE)
        await until(lambda: told(target))
        assert target.got("type")[:4] == ["blind", "blind", "recovered", "alert"]
        assert target.taken[2].json["still_blind"] == "home"
    assert ["unavailable" in cause for cause in told(target, "blind", "cause")] == [True, False, False]


async def test_a_pause_is_a_blind_stretch(tmp_path, target, monkeypatch):
    monkeypatch.setattr(hubs, "PAUSE_SECONDS", 60)
    append(log := tmp_path / "home.jsonl", DOOR)
    async with watching(tmp_path, log, target, conditions=left_open(65)) as run:
        await until(lambda: run.hub.status.summary().observations)
        monkeypatch.setattr(steady, "_uptime", lambda real=steady._uptime: real() + 70)
        await until(lambda: told(target) and told(target, "blind", "cause"))
    assert "was paused for 7" in told(target, "blind", "cause")[0]


async def test_hours_follow_a_clock_that_is_set_and_durations_do_not(tmp_path, target, monkeypatch):
    hour = datetime.now(UTC).hour
    between = [f"{(hour + 11) % 24:02}:00", f"{(hour + 14) % 24:02}:00"]
    conditions = [*left_open(0.1, between=between), *left_open(3600, hazard="An hour has passed")]
    append(log := tmp_path / "home.jsonl", DOOR)
    async with watching(tmp_path, log, target, conditions=conditions, signals={"time_zone": "UTC"}) as run:
        await until(lambda: run.hub.status.summary().observations)
        monkeypatch.setattr(time, "time", lambda real=time.time: real() + 12 * 3600)
        await until(lambda: told(target))
    assert told(target) == ["Door left open"]


async def test_one_line_dated_hours_ahead_is_not_the_new_present(tmp_path, target):
    def at(seconds, event):
        return event | {"time": datetime.fromtimestamp(began + seconds, UTC).isoformat()}

    began, press = time.time() - 200, {"entity": "button.sos", "state": "pressed"}
    append(log := tmp_path / "home.jsonl", at(0, press), at(1, DOOR))
    async with watching(tmp_path, log, target, conditions=left_open(3000)) as run:
        await until(lambda: told(target))
        append(log, at(36_000, {"entity": "sensor.temperature", "state": "20"}), at(190, press))
        await until(lambda: len(told(target)) == 2)
        assert "far ahead" in run.hub.status.problems[0][1].message
    assert "Door left open" not in told(target)


async def test_a_live_source_goes_on_after_an_exception(tmp_path, target, monkeypatch):
    class Flaky:
        name, live, open_ended, epoch, reads = "home", True, False, "e", 0

        def read(self, stop):
            self.reads += 1
            yield Reading(text="poison" if self.reads == 1 else "fine")
            assert self.reads > 1
            stop.wait()

    def admit(self, reading, wall, real=intake.Intake.admit):
        assert reading.text != "poison"
        return real(self, reading, wall)

    monkeypatch.setattr(feeds, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(intake.Intake, "admit", admit)
    (model := Gated()).gate.set()
    async with watching(tmp_path, [Flaky()], target, model):
        await until(lambda: model.read == ["fine"] and len(target.taken) == 2)
    assert target.got("type")[:2] == ["missed", "blind"]


async def test_the_heartbeat_stops_while_something_is_wrong(tmp_path, target):
    append(log := tmp_path / "home.jsonl", SMOKE | {"state": "off"})
    with Receiver() as outside:
        heartbeat = {"url": f"http://{outside.host}/ping", "seconds": 0.02}
        async with watching(tmp_path, log, target, heartbeat=heartbeat):
            await until(lambda: len(outside.taken) >= 2)
            append(log, SMOKE | {"state": "unavailable"})
            await until(lambda: target.taken)
            calls = len(outside.taken)
            append(log, {"entity": "binary_sensor.attic_smoke", "state": "on"})
            append(log, {"entity": "binary_sensor.attic_smoke", "state": "unavailable"})
            await until(lambda: len(target.taken) == 3)  # A second, for which new causes gather.
            assert len(outside.taken) <= calls + 1
            append(log, SMOKE | {"state": "off"}, {"entity": "binary_sensor.attic_smoke", "state": "off"})
            await until(lambda: len(outside.taken) > calls + 2)


async def test_a_silent_topic_is_not_healthy_and_two_monitors_send_its_alarm_once(tmp_path, target):
    with Mosquitto(tmp_path) as broker:
        url = f"{broker.url}/home/#"
        async with watching(tmp_path, url, target) as one, watching(tmp_path, url, target) as other:
            await until(lambda: {run.hub.status.health()["status"] for run in (one, other)} == {"no input"})
            publish.single("home/events", json.dumps(SMOKE), qos=1, hostname="127.0.0.1", port=broker.port)
            await until(lambda: one.hub.status.cards and other.hub.status.cards)
            assert one.hub.status.health()["status"] == "ok"
    assert len(told(target)) == 1


def test_on_a_full_disk_the_monitor_watches_and_says_so_and_a_stop_is_told(tmp_path, target):
    append(log := tmp_path / "home.jsonl", SMOKE)
    (config := tmp_path / "config.toml").write_text(tomli_w.dumps({"notify": [target.webhook()]}))
    process = start("watch", log, "--follow", "--config", config, preexec_fn=_allow_no_write)
    eventually(lambda: told(target) and told(target, "blind", "cause"), 120)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    first, last = told(target, "blind", "cause")
    assert first.startswith("nothing is being stored") and last == "the monitor was stopped"


@pytest.mark.parametrize("fault", ["junk", "torn", "locked"])
async def test_a_journal_that_fails_at_the_start_is_left_alone_and_told_of(tmp_path, target, fault):
    append(log := tmp_path / "home.jsonl", SMOKE)
    hubs.Hub(path := tmp_path / "j.db").close()
    with closing(sqlite3.connect(path)) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        else:
            whole = path.read_bytes()
            path.write_bytes(whole[: 4096 * (fault == "torn")].ljust(len(whole), b"x"))
        before = path.stat().st_mtime_ns
        async with watching(tmp_path, log, target) as run:
            await until(lambda: told(target) and told(target, "blind", "cause"))
            assert told(target, "blind", "cause")[0].startswith("nothing is being stored")
            assert path.stat().st_mtime_ns == before
            other.rollback()
            await until(lambda: fault != "locked" or not run.hub.status.faults)


async def test_a_recording_on_a_stalled_disk_holds_up_no_alert(tmp_path, target, monkeypatch):
    disk, real = threading.Event(), recorder._replace
    monkeypatch.setattr(recorder, "_replace", lambda *what: disk.wait(20) and real(*what))
    append(log := tmp_path / "home.jsonl", SMOKE)
    config = Config(notify=[target.webhook()])
    sources, model = build_sources(config, [str(log)]), Scripted(lambda query: CLEAR)
    with closing(
        MonitorRun(config, sources, journal=tmp_path / "j.db", record=tmp_path, assessor=model)
    ) as run:
        async with run.watching():
            await until(lambda: told(target))
            assert not (tmp_path / "home" / "events.jsonl").exists()
            disk.set()
    assert "hall_smoke" in (tmp_path / "home" / "events.jsonl").read_text()


def _allow_no_write():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))


@pytest.mark.parametrize("rest", ["Environment: cold\nShe is reading.", "time,text\n07:15,She is reading."])
@pytest.mark.parametrize("first", ["The heater is against the curtain.", "the heater is against the curtain"])
def test_a_sentence_is_never_a_title(first, rest):
    assert next(parse_text(f"{first}\n{rest}\n")).text == first
