"""Live hubs: a real Mosquitto, and a server that says again what Home Assistant 2026.12 said to this source.

In the recording's first connection the smoke alarm goes on and off. Before the second it did so again, and
the fob called for help, so late that the hub's history held it only when it was asked a second time.
"""

import json
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from paho.mqtt.publish import multiple
from websockets.sync.server import serve

from monitor.cli import main
from monitor.core.readings import BadInput, CaughtUp, Outage, Reading, Receipt
from monitor.sources import home_assistant
from monitor.sources.home_assistant import HomeAssistant
from monitor.sources.subscribed import Topic
from tests.support.commands import start
from tests.support.mosquitto import Mosquitto

FIRST, SECOND = json.loads((Path(__file__).with_name("cases") / "home-assistant.json").read_text())


@contextmanager
def hub(*connections, refuses=""):
    """Gives its URL, and a function that cuts the connection."""
    waiting, sockets = list(connections), []

    def talk(socket):
        socket.send(json.dumps(FIRST["greeting"]))
        right = json.loads(socket.recv())["access_token"] == "s3cret"
        socket.send(json.dumps({"type": "auth_ok" if right else "auth_invalid"}))
        sockets.append(socket)
        recorded = waiting.pop(0)
        answers = list(recorded["answers"])
        for asked in map(json.loads, socket):
            answers.remove(answer := next(one for one in answers if one["asked"]["type"] == asked["type"]))
            assert asked == answer["asked"] | {"id": asked["id"]}
            reply = {"id": asked["id"], "type": "result", "success": asked["type"] != refuses}
            socket.send(json.dumps(reply | {"result": answer["result"]}))
            for event in recorded["events"] if asked["type"] == "get_states" else ():
                socket.send(json.dumps(event))

    with serve(talk, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"homeassistant://127.0.0.1:{server.socket.getsockname()[1]}", lambda: sockets[-1].close()


@contextmanager
def watching(*words):
    """Gives the next notice of a type."""
    process = start("watch", *words, "--json")
    try:
        yield lambda kind: next(one for line in process.stdout if (one := json.loads(line))["type"] == kind)
    finally:
        process.terminate()
        process.communicate()


def test_home_assistant_from_its_states_to_a_gap_and_back(monkeypatch):
    monkeypatch.setenv("HOME_ASSISTANT_TOKEN", "s3cret")
    with hub(FIRST, SECOND) as (url, cut), watching(url) as next_of:
        leak, smoke = next_of("alert"), next_of("alert")
        assert leak["hazard"] == "Water leak detected: Probe (Cellar)"
        assert smoke["hazard"] == "Smoke detected: Ceiling sensor (Kitchen)"
        cut()
        assert next_of("blind")["cause"] == "Home Assistant can't be reached"
        assert next_of("alert")["hazard"] == smoke["hazard"]
        assert next_of("alert")["hazard"] == "SOS call for help: Fob (Bedroom)"


def until(items, kind):
    taken = []
    while not isinstance(item := next(items), kind):
        taken.append(item)
    return taken, item


@pytest.mark.parametrize("refuses", ["", "config/area_registry/list", "history/history_during_period"])
def test_home_assistant_goes_on_from_its_position(monkeypatch, refuses):
    monkeypatch.setenv("HOME_ASSISTANT_TOKEN", "s3cret")
    monkeypatch.setattr(home_assistant, "_RECORDER_LAG", 60.0)
    with hub(FIRST, SECOND, refuses=refuses) as (url, _):
        with closing(HomeAssistant(url).read(threading.Event())) as items:
            until(items, CaughtUp)
            live = [next(items) for _ in range(4)]
        assert [one.state for one in live if "event" not in one.entity] == ["1900 W", "on", "off"]
        (again := HomeAssistant(url)).resume(live[-1].position)
        with closing(again.read(threading.Event())) as items:
            gap = [one for one in until(items, CaughtUp)[0] if isinstance(one, BadInput) or not one.recalled]
    assert [getattr(one, "state", "lost") for one in gap] == (
        ["lost"] if "history" in refuses else ["on", "off"]
    )


def test_a_missing_or_wrong_token_is_named_and_never_shown(monkeypatch, capsys):
    monkeypatch.delenv("HOME_ASSISTANT_TOKEN", raising=False)
    with hub(FIRST) as (url, _):
        assert main(["events", url]) == main(["events", url.replace("//", "//wr0ng@")]) == 2
        said = capsys.readouterr().err
        assert "set HOME_ASSISTANT_TOKEN" in said and "wr0ng" not in said
        monkeypatch.setenv("HOME_ASSISTANT_TOKEN", "wr0ng")
        with closing(HomeAssistant(url).read(threading.Event())) as items:
            assert next(items) == Outage("Home Assistant refused the token in HOME_ASSISTANT_TOKEN")


def say(broker, messages, *, retain=False):
    multiple([(topic, payload, 1, retain) for topic, payload in messages.items()], "127.0.0.1", broker.port)


def test_no_retained_state_of_2000_entities_is_lost(tmp_path):
    leaves = {
        "state": "on",
        "last_changed": "0",
        "icon": '"x"',
        "device_class": '"smoke"',
        "friendly_name": '"A"',
    }
    kept = {f"ha/binary_sensor/x{n}/{leaf}": text for n in range(2000) for leaf, text in leaves.items()}
    with Mosquitto(tmp_path) as broker:
        say(broker, kept, retain=True)
        (topic := Topic(f"{broker.url}/ha/#")).keep_session()
        (timer := threading.Timer(120, (stop := threading.Event()).set)).start()
        alarms = set()
        for item in topic.read(stop):
            if isinstance(item, Receipt):
                item.confirm()
            elif isinstance(item, Reading) and item.device_class == "smoke":
                alarms.add(item.entity)
            if len(alarms) == 2000:
                stop.set()
        timer.cancel()
    assert len(alarms) == 2000


def test_a_press_during_a_restart_is_told_even_if_someone_looked_meanwhile(tmp_path):
    with Mosquitto(tmp_path) as broker:
        words = (url := f"{broker.url}/zigbee2mqtt/#", "--journal", tmp_path / "j.db")
        say(broker, {"zigbee2mqtt/Hall": '{"smoke": true}'}, retain=True)
        with watching(*words) as next_of:
            next_of("alert")
        say(broker, {"zigbee2mqtt/Fob": '{"action": "emergency"}'})
        with closing(Topic(url).read(threading.Event())) as items:
            assert until(items, Reading)[1].entity == "Hall.smoke"
        with watching(*words) as next_of:
            assert next_of("alert")["hazard"] == "SOS call for help: Fob"
            say(broker, {"zigbee2mqtt/bridge/state": "offline"})
            assert next(c for _ in range(3) if "hub" in (c := next_of("blind")["cause"]))


def test_an_entity_that_is_gone_after_a_reconnect_is_unavailable(monkeypatch):
    monkeypatch.setenv("HOME_ASSISTANT_TOKEN", "s3cret")
    monkeypatch.setattr(home_assistant, "_PAUSE", 0.0)
    first, second = ({**json.loads(json.dumps(FIRST)), "events": []} for _ in range(2))
    states = next(one["result"] for one in second["answers"] if one["asked"]["type"] == "get_states")
    states.remove(alarm := next(one for one in states if one["attributes"].get("device_class") == "smoke"))
    with hub(first, second) as (url, cut), closing(HomeAssistant(url).read(threading.Event())) as items:
        until(items, CaughtUp)
        cut()
        last = until(items, CaughtUp)[0][-1]
    assert (last.entity, last.state) == (alarm["entity_id"], "unavailable")
