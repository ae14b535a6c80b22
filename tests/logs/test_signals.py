"""Signals in lines, tables, hubs' exports and MQTT messages."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from pydantic import ValidationError

from monitor.core.errors import InputError
from monitor.core.readings import Reading, signal_text
from monitor.sources.logs import LogSettings, parse_event, parse_events, parse_text
from monitor.sources.messages import MessageReader

HERE = Path(__file__).parent


def sample(name, settings=None):
    return list(parse_text((HERE / "samples" / name).read_text("utf-8"), settings))


def bare(readings):
    assert [one.text for one in readings] == [signal_text(one.entity, one.state) for one in readings]
    return [(one.entity, one.state) for one in readings]


@pytest.mark.parametrize(
    "text",
    [
        '{"time": "2026-03-01T07:15:00", "entity": "switch.stove", "state": "on"}',
        '{"events": [{"time": "2026-03-01T07:15:00", "entity": "switch.stove", "state": true, "id": 7}]}',
        "time,entity,state\n2026-03-01T07:15:00,switch.stove,on",
        "Entity ID;Date;Time;Value;Note\nswitch.stove;01.03.2026;07:15;on;",
        "2026-03-01 07:15:00 switch.stove on",
        "[2026-03-01 07:15:00] switch.stove: on",
        "2026-03-01T07:15:00,switch.stove,on",
    ],
)
def test_every_form_gives_the_same_signal(text):
    expected = Reading(1772349300, "switch.stove on", clock="07:15", entity="switch.stove", state="on")
    assert list(parse_text(text)) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        *("Pan on", "carry on", "Mr.Lee home", "Fire detected", "backup.sh failed", "smoke_alarm sounding"),
        *("switch.stove is on fire", "notes.txt 12 errors", "Room 12", "and/or off", "sensor.hall smoking!"),
    ],
)
def test_prose_is_no_signal(text):
    (reading,) = parse_text(f"07:15 {text}")
    assert (reading.text, reading.entity) == (text, None)


def test_what_a_record_says_besides_its_signal_is_kept_for_the_model():
    noted = parse_event('{"entity": "stove", "state": 0, "text": "It smokes.", "device_class": "power"}')
    assert (noted.text, noted.entity, noted.state, noted.device_class) == (
        "It smokes.",
        "stove",
        "0",
        "power",
    )
    assert parse_event('{"entity": "stove", "state": "on", "by": "a child"}').text == "stove on\nby: a child"
    assert parse_event('{"device": "stove", "status": "on fire"}') == Reading(
        text="device: stove; status: on fire"
    )


@pytest.mark.parametrize(
    ("time", "utc"),
    [
        ("2026-03-01T07:15:00Z", True),
        (1772349300, True),
        ("2026-03-01 07:15", False),
        ("07:15 UTC", False),
        (5, False),
    ],
)
def test_a_time_says_whether_it_is_an_instant(time, utc):
    assert parse_event(json.dumps({"time": time, "text": "a"})).utc is utc


@pytest.mark.parametrize("state", ["null", "NaN", '""'])
def test_a_state_that_is_missing_is_unknown(state):
    assert bare([parse_event(f'{{"entity": "gas", "state": {state}}}')]) == [("gas", "unknown")]


def test_lines_and_a_sensors_table():
    assert bare(sample("bath.log"))[2:] == [
        ("sensor.bath_flow", "11.8 L/min"),
        ("binary_sensor.bathroom_leak", "wet"),
    ]
    assert [state for _, state in bare(sample("alarms.log"))] == ["on", "on", "detected", "on", "pressed"]
    assert bare(sample("date-time-sensor-message.csv"))[1] == ("Stove burner", "ON")


def test_home_assistants_history_is_sorted_by_time():
    table, export = sample("home-assistant-history.csv"), sample("home-assistant-history.json")
    assert bare(table) == bare(export) and len(table) == 9
    assert [one.time for one in table] == sorted(one.time for one in export)
    assert (export[-1].clock, export[-1].entity_name) == ("20:40", "Kitchen smoke")


def test_home_assistants_short_history_and_logbook():
    first = {"entity_id": "a.b", "state": "off", "last_changed": 1, "attributes": {"device_class": "gas"}}
    readings = list(parse_text(json.dumps([[first, {"state": "on", "last_changed": 2}]])))
    assert bare(readings) == [("a.b", "off"), ("a.b", "on")] and readings[0].device_class == "gas"
    assert bare(sample("home-assistant-logbook.json")) == [
        ("switch.kitchen_stove", "on"),
        ("person.ana", "not_home"),
        ("binary_sensor.kitchen_smoke", "on"),
    ]


def test_frigates_events():
    readings = sample("frigate-events.jsonl")
    assert bare(readings)[2:] == [("pool.person", "on"), ("garden.person", "off"), ("pool.person", "off")]
    assert readings[2].time == 1772470020.5
    visit = '{"camera": "yard", "label": "dog", "start_time": 1, "end_time": 9, "zones": []}'
    assert [(one.time, one.text) for one in parse_events(visit)] == [(1, "yard.dog on"), (9, "yard.dog off")]
    with pytest.raises(InputError, match="2 events"):
        parse_event(visit)


def test_the_manuals_patterns_read_openhab_and_zigbee2mqtt():
    manual = (HERE.parents[1] / "docs" / "logs.md").read_text("utf-8")
    settings = LogSettings(**tomllib.loads(re.search(r"\[logs\]\npatterns.*?\n\]", manual, re.S)[0])["logs"])
    assert bare(sample("openhab-alarms.log", settings))[1:3] == [
        ("Kitchen_Smoke_Alarm", "ON"),
        ("Lounge_Temperature", "20.4 °C"),
    ]
    readings = sample("zigbee2mqtt-alarms.log", settings)
    assert {("Desk plug", "ON"), ("Front door.contact", "closed")} < {*bare(readings)}
    assert [(one.clock, one.device_class) for one in readings if one.state == "on"] == [
        ("07:00", "occupancy"),
        ("07:10", "smoke"),
        ("07:30", "gas"),
        ("07:40", "carbon_monoxide"),
        ("07:50", "moisture"),
    ]


@pytest.mark.parametrize("pattern", ["(", "(?P<entity>a)", "(?P<entity>a)(?P<state>b)(?P<tiem>c)"])
def test_a_pattern_that_cannot_work_is_refused(pattern):
    with pytest.raises(ValidationError, match=r"regular expression|needs the groups"):
        LogSettings(patterns=[pattern])


def test_statestream_tells_a_state_again_if_its_class_comes_late():
    messages, base = MessageReader("#"), "ha/binary_sensor/x1/"
    readings = messages.read(f"{base}state", b"on")[:1]
    for leaf, payload in [*[("device_class", b'"smoke"')] * 2, ("state", b"off")]:
        readings += messages.read(base + leaf, payload) + messages.due(5)
    assert [(one.text, one.device_class) for one in readings] == [
        ("binary_sensor.x1 on", None),
        ("binary_sensor.x1 on", "smoke"),
        ("binary_sensor.x1 off", "smoke"),
    ]
    assert messages.read("ha/image/door/access_token", b'"secret"') == []
    assert bare(messages.read("home/sensor/hall/smoke", b"on")) == [("home/sensor/hall/smoke", "on")]


@pytest.mark.parametrize(
    ("topic", "payload", "texts"),
    [
        ("home/events", '{"text": "The pan smokes."}', ["The pan smokes."]),
        ("home/events", '{"entity": "stove", "state": "on"}', ["stove on"]),
        ("home/events", "The pan smokes.", ["The pan smokes."]),
        ("home/stove/state", "on", ["stove on"]),
        ("zigbee2mqtt/bridge/devices", "[]", []),
        ("zigbee2mqtt/Plug/set", '{"state": "ON"}', []),
        ("homeassistant/sensor/monitor/status/config", '{"name": "Status"}', []),
        ("zigbee2mqtt/Plug", "", []),
    ],
)
def test_other_messages(topic, payload, texts):
    assert [one.text for one in MessageReader("home/#").read(topic, payload.encode())] == texts


@pytest.mark.parametrize("payload", [b"caf\xe9 on fire", b'{"smoke": tr', b"{}"])
def test_a_message_that_cannot_be_read_is_an_error(payload):
    with pytest.raises(InputError):
        MessageReader("#").read("zigbee2mqtt/Hall", payload)
