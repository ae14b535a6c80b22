"""The real commands, on the sample logs, a real Mosquitto, a real broker and a real browser."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w
from paho.mqtt.publish import multiple
from playwright.sync_api import expect

import monitor
from benchmark.cli import main as bench
from monitor.cli import main
from tests.support.browser import dashboard, opened
from tests.support.commands import objects, start
from tests.support.model_server import ModelServer
from tests.support.mosquitto import Mosquitto
from tests.support.nats import BrokerSite

ROOT = Path(__file__).parents[2]
SAMPLES, EXAMPLE = ROOT / "tests/logs/samples", ROOT / "examples/living-alone.toml"
FOUR = ["Smoke", "Gas", "Carbon", "Water"]
EXPECTED = {
    "alarms.log": ["Fall", "Smoke", "Carbon", "Gas", "SOS"],
    "bath.log": ["Tap", "Water"],
    "date-time-sensor-message.csv": [],
    "door.log": ["An outside door was opened", "An outside door has been left"],
    "frigate-events.jsonl": [],
    "harmless-day.log": [],
    "home-assistant-history.csv": ["Stove", "Smoke"],
    "home-assistant-history.json": ["Stove", "Smoke"],
    "home-assistant-logbook.json": ["Stove", "Smoke"],
    "no-movement.log": ["No movement"],
    "openhab-alarms.log": FOUR,
    "openhab-quiet.log": [],
    "pills.log": ["The same pills"],
    "stove.log": ["Stove"],
    "zigbee2mqtt-alarms.log": FOUR,
    "zigbee2mqtt-quiet.log": [],
}


def alerts_of(*sources, **options):
    return [notice for notice in monitor.watch(*sources, **options) if isinstance(notice, monitor.Alert)]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_gives_what_a_carer_expects(name):
    with ModelServer() as model:
        found = alerts_of(SAMPLES / name, config=EXAMPLE, model="openai:any", base_url=model.base_url())
    assert len(found) == len(EXPECTED[name])
    assert all(alert.hazard.startswith(start) for alert, start in zip(found, EXPECTED[name], strict=True))


def test_signals_alone_load_no_model():
    program = (
        "import monitor, sys; print(list(monitor.watch(sys.argv[1]))[-1].alerts, 'torch' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, SAMPLES / "bath.log"], capture_output=True, text=True
    )
    assert done.stdout == "2 False\n", done.stderr


def test_a_file_that_has_grown_keeps_its_alerts_ids(tmp_path):
    log = tmp_path / "home.log"
    log.write_text((SAMPLES / "no-movement.log").read_text())
    (first,) = alerts_of(log, config=EXAMPLE, journal=tmp_path / "j.db")
    log.write_text(log.read_text() + "2026-03-03 12:00:00 sensor.hall_temperature 20.0\n")
    again, next_day = alerts_of(log, config=EXAMPLE, journal=tmp_path / "j.db")
    assert again.id == first.id != next_day.id


def test_events_says_what_watches_each_entity(capsys):
    assert main(["events", str(SAMPLES / "stove.log"), "--config", str(EXAMPLE)]) == 0
    shown = {
        e["entity"]: (e["taken_for"], e["conditions"], e["watched"]) for e in objects(capsys.readouterr().out)
    }
    assert shown["binary_sensor.stove"] == ("stove", [], True)
    assert shown["motion.kitchen"] == ("nothing", ["No movement this morning"], True)
    assert shown["sensor.kitchen_temperature"] == ("nothing", [], False)


def test_doctor_names_an_entity_that_was_never_seen(tmp_path, capsys):
    tests = [{"entity": name, "is": "on"} for name in ("binary_sensor.stove", "door.*", "motion.kitchn")]
    (config := tmp_path / "c.toml").write_text(
        tomli_w.dumps({"conditions": [{"hazard": "It", "all": tests}]})
    )
    alerts_of(SAMPLES / "stove.log", journal=(journal := tmp_path / "j.db"))
    with ModelServer() as model:
        words = ["doctor", SAMPLES / "door.log", "--config", config, "--journal", journal, *model.options()]
        assert main([*map(str, words)]) == 2
    assert "FAIL  conditions: never seen: motion.kitchn, which “It” tests. Check" in capsys.readouterr().out


def test_a_recording_replays_to_the_same_alerts(tmp_path, capsys):
    words = ["watch", SAMPLES / "door.log", "--config", EXAMPLE, "--record", tmp_path / "r", "--json"]
    assert main([*map(str, words)]) == 0
    live = [(alert["hazard"], alert["time"]) for alert in objects(capsys.readouterr().out, "alert")]
    words = ["replay", tmp_path / "r", "--config", tmp_path / "r/door/config.toml", "--out", tmp_path / "out"]
    assert bench([*map(str, words)]) == 0
    record = json.loads((tmp_path / "out/records.jsonl").read_text())
    assert [(alert["hazard"], alert["time"]) for alert in record["trace"]["alerts"]] == live != []


def say(broker, messages, *, retain=False):
    """At QoS 0, so that no message comes again after a kill, except as a retained state."""
    multiple([(topic, payload, 0, retain) for topic, payload in messages.items()], "127.0.0.1", broker.port)


def next_of(process, kind):
    return next(notice for line in process.stdout if (notice := json.loads(line))["type"] == kind)


def test_mqtt_with_retained_states_a_lost_broker_and_a_restart(tmp_path):
    condition = {"hazard": "Pump", "all": [{"entity": "switch.pump", "is": "on"}], "for": 4}
    (config := tmp_path / "c.toml").write_text(tomli_w.dumps({"conditions": [condition]}))
    broker = Mosquitto(tmp_path)
    words = ("watch", f"{broker.url}/#", "--config", config, "--json")
    kept = {
        "ha/button/sos/state": "pressed",
        "home/notes": '{"text": "An old note."}',
        "ha/binary_sensor/x1/state": "on",
        "ha/binary_sensor/x1/device_class": '"moisture"',
    }
    with broker:
        say(broker, kept, retain=True)
        process = start(*words)
        assert next_of(process, "alert")["hazard"] == "Water leak detected: X1"
    try:
        assert "broker" in next_of(process, "blind")["cause"]
        with broker:
            next_of(process, "recovered")
            say(broker, {"ha/switch/pump/state": "on", "zigbee2mqtt/Hall": '{"smoke": true, "battery": 1}'})
            smoke = next_of(process, "alert")
            assert smoke["hazard"] == "Smoke detected: Hall smoke"
            process.kill()
            process.communicate()
            say(broker, {"zigbee2mqtt/Hall": '{"smoke": true}'}, retain=True)
            pump = next_of(process := start(*words), "alert")
            assert pump["hazard"] == "Pump" and pump["time"] == pytest.approx(smoke["time"] + 4, abs=1)
    finally:
        process.kill()
        process.communicate()


def test_workers_alert_as_watch_does_on_a_file_and_on_the_clock(tmp_path):
    condition = '[[conditions]]\nhazard = "Pump"\nall = [{entity = "switch.pump", is = "on"}]\nfor = 1\n'
    (config := tmp_path / "c.toml").write_text(EXAMPLE.read_text() + condition)
    logs = [SAMPLES / name for name in ("no-movement.log", "bath.log")]
    with BrokerSite(tmp_path) as site, Mosquitto(tmp_path) as broker, ModelServer() as model:
        site.broker()
        say(broker, {"one/switch/pump/state": "on", "two/switch/pump/state": "on"}, retain=True)
        site.start("worker", "--config", config, *model.options(), "--set", "signals.ask_after=false")
        site.start("collect")
        site.start("publish", *logs, f"{broker.url}/one/#", "--mqtt", f"{broker.url}/two/#")
        site.wait_for(lambda: len(site.bodies("alert")) == 5)
        told = {(a["stream"], a["hazard"], a["time"]) for a in site.bodies("alert")}
    watched = {(a.stream, a.hazard, a.time) for a in alerts_of(*logs, config=config)}
    assert told == watched | {("one", "Pump", 1), ("two", "Pump", 1)}


def test_the_page_lists_the_entities():
    with dashboard(SAMPLES / "stove.log", "--config", EXAMPLE) as site, opened(site.url) as page:
        page.get_by_text("Entities, and what watches them: 4").click()
        expect(page.locator(".entities tbody tr")).to_have_text(
            [
                "binary_sensor.stoveonAs a stove: alerts after 30 min",
                "motion.kitchenoff“No movement this morning”",
                "motion.living_roomoff“No movement this morning”",
                "sensor.kitchen_temperature41.5By nothing",
            ]
        )
        assert site.get("/api/entities?stream=other").status == 404


def test_the_benchmark_counts_false_alarms_and_catches(tmp_path, capsys):
    uses = (("01:00", "01:01", "x.tap"), ("02:00", "02:16", "x.tap"), ("09:00", "09:10", "x.stove"))
    lines = (f"2026-03-02 {on} {entity} on\n2026-03-02 {off} {entity} off\n" for on, off, entity in uses)
    (log := tmp_path / "home.log").write_text("".join(lines))
    assert bench(["left-on", str(log), "--json"]) == 0
    whole = objects(capsys.readouterr().out)[0]
    assert [whole[name] for name in ("days", "false_alarms", "uses", "caught")] == [1, 1, 3, 2]


def test_pushed_signals_fire_on_the_clock_after_a_kill(tmp_path):
    condition = {"hazard": "Pump", "all": [{"entity": "switch.pump", "is": "on"}], "for": 3}
    (config := tmp_path / "c.toml").write_text(tomli_w.dumps({"conditions": [condition]}))
    words = (SAMPLES / "harmless-day.log", "--config", config)
    with dashboard(*words) as site:
        assert site.post("/api/events", {"entity": "switch.pump", "state": "on"}).status == 202
    with dashboard(*words) as site:
        assert [(alert["hazard"], alert["time"]) for alert in site.alerts(1)] == [("Pump", 3)]
