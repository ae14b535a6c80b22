"""What entities are taken for, in files and in hubs' messages, through the real readers and the Watcher."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import monitor
from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.sources.messages import MessageReader
from tests.support.signals import alerts, observed, watcher_of
from tests.support.streams import only, play

CASES = Path(__file__).with_name("cases")
LEAK, SMOKE = "Water leak detected", "Smoke detected"
FILES = {
    "alarm-names.csv": [LEAK, LEAK, LEAK, "Gas detected", SMOKE, SMOKE, LEAK, LEAK, SMOKE],
    "combined-alarm.csv": [SMOKE],
    "floats.csv": [SMOKE],
    "hob-and-oven.csv": ["Stove left on: Hob"],
    "intervals.txt": ["Shower left running: Shower (Bathroom)", "Stove left on: Cooktop (Kitchen)"],
    "not-alarms.json": [],
    "numeric-codes.csv": ["Smoke suspected"],
    "two-flats.csv": ["Stove left on: Stove (Flat 1)"],
}
# The alerts, and what is reported dead.
TOPICS = {
    "frigate-topics.tsv": ([SMOKE], "frigate is offline"),
    "tasmota-oven.tsv": (["Oven left on"], None),
    "z2m-bridge-dies.tsv": ([], "zigbee2mqtt is offline"),
    "z2m-fall-setting.tsv": ([], None),
    "z2m-fall.tsv": (["Fall detected: Bedroom radar", "Fall detected: Bathroom radar"], None),
    "z2m-quiet.tsv": ([], None),
    "z2m-sos.tsv": (["SOS call for help: Mum pendant", "SOS call for help: Bathroom SOS"], None),
    "zwave-smoke.tsv": (["Smoke suspected"], None),
}


def starts(found, expected):
    titles = [alert.hazard for alert in found]
    assert len(titles) == len(expected) and all(map(str.startswith, titles, expected)), titles


@pytest.mark.parametrize("name", FILES)
def test_files(name):
    notices = list(monitor.watch(CASES / name))
    starts([notice for notice in notices if isinstance(notice, monitor.Alert)], FILES[name])
    assert {notice.type for notice in notices} <= {"alert", "summary"}


RESTART = None


def effects(subscription, *messages):
    """A message is "TOPIC<tab>PAYLOAD", each 5 s after the last. Four hours pass at the end."""
    reader, readings = MessageReader(subscription), []
    for number, message in enumerate([*messages, "last\t"]):
        if message is RESTART:
            reader = MessageReader(subscription)
            continue
        topic, payload, *retained = message.split("\t")
        heard = reader.read(topic, payload.encode(), retained=bool(retained))
        heard += reader.due(60) if topic == "last" else []
        readings += [replace(one, time=5.0 * number) for one in heard]
    found = play(watcher_of(), observed(*readings, Reading(14_400.0, "t 1", entity="t", state="1")))
    assert not only("query", found)
    return found


def health(found):
    return [effect.type for effect in found if effect.type in ("blind", "recovered")]


@pytest.mark.parametrize("name", TOPICS)
def test_topics(name):
    found, (expected, dead) = effects(*(CASES / name).read_text().splitlines()), TOPICS[name]
    starts(only("alert", found), expected)
    assert [dead in blind.cause for blind in only("blind", found)] == [True] * bool(dead)


def zigbee(*messages):
    return effects("zigbee2mqtt/#", *(message and f"zigbee2mqtt/{message}" for message in messages))


def devices(**definitions):
    listed = [{"friendly_name": name, "definition": one} for name, one in definitions.items()]
    return f"bridge/devices\t{json.dumps([{'friendly_name': 'Coordinator', 'definition': None}, *listed])}"


def exposes(key, kind="binary", access=1, description="", **more):
    return {
        "description": description,
        "exposes": [{"property": key, "type": kind, "access": access, **more}],
    }


@pytest.mark.parametrize(
    ("definition", "payload", "expected"),
    [
        (exposes("smoke"), {"smoke": True}, [SMOKE]),
        (exposes("smoke", access=7), {"smoke": True}, []),
        (exposes("smoke", category="diagnostic"), {"smoke": True}, []),
        (exposes("gas", "numeric"), {"gas": 1}, []),
        (exposes("alarm"), {"alarm": True}, []),
        (exposes("alarm", description="Water leak sensor"), {"alarm": True}, [LEAK]),
        (exposes("status", "enum", values=["sitting", "falling"]), {"status": "falling"}, ["Fall"]),
        (exposes("status", "enum", values=["sitting", "falling"]), {"status": "sitting"}, []),
        (exposes("action", "enum", values=["on", "panic"]), {"action": "on"}, []),
        (exposes("action", "enum", values=["on", "panic"]), {"action": "panic"}, ["SOS"]),
        (exposes("message", "text"), {"message": "there is a fire", "smoke": True}, [SMOKE]),
        (None, {"water": True}, [LEAK]),
    ],
)
def test_a_declaration_outweighs_the_names(definition, payload, expected):
    found = zigbee(devices(smoke_alarm=definition), f"smoke_alarm\t{json.dumps(payload)}")
    starts(only("alert", found), expected)


OFFLINE, ONLINE, QUIET = "Hall/availability\toffline", "Hall/availability\tonline", 'Hall\t{"smoke":false}'
BUTTON = devices(Hall=exposes("action", "enum", values=["emergency"]))


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        pytest.param([QUIET, OFFLINE, ONLINE], ["blind", "recovered"], id="and back"),
        pytest.param([QUIET, RESTART, OFFLINE], ["blind"], id="after a restart"),
        pytest.param([QUIET, OFFLINE, RESTART, ONLINE], ["blind", "recovered"], id="back after a restart"),
        pytest.param([QUIET, OFFLINE, QUIET], ["blind"], id="a cached state revives nothing"),
        pytest.param([OFFLINE, QUIET], ["blind"], id="a cached state is all that is known"),
        pytest.param([BUTTON, OFFLINE, ONLINE], ["blind", "recovered"], id="a button that was never pressed"),
        pytest.param(
            [*(m.replace("Hall", "Hall/Up") for m in (QUIET, OFFLINE)), ONLINE], ["blind"], id="nested"
        ),
        pytest.param([BUTTON, devices()], ["blind"], id="it left the network"),
        pytest.param([devices(Hall=exposes("smoke")), devices(), QUIET], ["blind", "recovered"], id="joins"),
        pytest.param([OFFLINE, BUTTON], ["blind"], id="declared late"),
        pytest.param(["Attic smoke/availability\toffline"], ["blind"], id="known only by name"),
        pytest.param(['Hall\t{"occupancy":true}', OFFLINE], [], id="no alarm"),
    ],
)
def test_a_device_goes_offline(messages, expected):
    found = zigbee(*messages)
    assert (health(found), only("alert", found)) == (expected, [])


def test_an_offline_devices_alarm_is_believed_and_an_old_press_is_not_replayed():
    starts(only("alert", zigbee(QUIET, OFFLINE, 'Hall\t{"smoke":true}', ONLINE)), [SMOKE])
    later = ["Other\t1"] * 200
    starts(only("alert", zigbee('Hall\t{"action":"emergency"}', *later, OFFLINE, ONLINE)), ["SOS"])


def test_a_dead_hub_stays_dead_while_others_speak():
    dead, other = "zigbee2mqtt/bridge/state\toffline", "shed/leak\ton"
    found = effects("#", dead, other)
    assert (health(found), len(only("alert", found))) == (["blind"], 1)
    assert health(effects("#", dead, other, dead.replace("offline", "online"))) == ["blind", "recovered"]


def test_a_hub_on_a_whole_broker_is_one_cause():
    up, down = "frigate/available\tonline", "frigate/available\toffline"
    assert health(effects("#", up, "frigate/hall/audio/fire_alarm\tOFF", down, up)) == ["blind", "recovered"]


def test_home_assistants_will_counts_only_for_its_own_entities():
    will, state = "homeassistant/status\toffline", "ha/binary_sensor/smoke/state\toff"
    assert health(effects("ha/#", state, will)) == ["blind"]
    assert health(effects("ha/#", state, will, RESTART, state)) == ["blind", "recovered"]
    assert health(effects("ha/#", state, will, RESTART, f"{state}\tretained")) == ["blind"]
    assert health(zigbee(QUIET) + effects("frigate/#", "frigate/hall/motion\tON", will)) == []
    assert MessageReader("zigbee2mqtt/Typo").read("zigbee2mqtt/bridge/state", b"online") == []


def test_statestream_waits_for_what_an_entity_is():
    window, x = "ha/binary_sensor/smoke_hatch/", "ha/binary_sensor/x1/"
    messages = [f"{window}state\ton", f'{window}device_class\t"window"']
    messages += [f"{x}state\ton", f'{x}device_class\t"smoke"', f'{x}friendly_name\t"Hall"']
    starts(only("alert", effects("ha/#", *messages)), [f"{SMOKE}: Hall"])


def test_devices_of_one_name_stay_apart():
    messages = [f"{room}/binary_sensor/leak/state\tON" for room in ("bath", "cellar")]
    starts(only("alert", effects("#", *messages)), [f"{LEAK}: Bath leak", f"{LEAK}: Cellar leak"])
    assert len(only("alert", effects("#", "bath/leak\tON", "cellar/leak\tON"))) == 2


def test_a_picture_is_passed_over_and_a_broken_list_is_an_error():
    assert MessageReader("#").read("frigate/hall/person/snapshot", b"\xff\xd8\xff\xe0\x00\x10JFIF") == []
    with pytest.raises(InputError, match="list of devices"):
        MessageReader("#").read("zigbee2mqtt/bridge/devices", b'[{"friendly_name": 1, "definition": 7}]')


def state(minute, entity, value, **attributes):
    at = f"2026-03-02T12:{minute:02}:00+00:00"
    return json.dumps({"time": at, "entity_id": entity, "state": value or at, "attributes": attributes})


def test_an_event_entity_calls_for_help_by_its_type():
    presses = [state(n, "event.fob", None, event_type=kind) for n, kind in ((0, "single"), (5, "emergency"))]
    assert [alert.clock for alert in alerts("", *presses, state(20, "event.fob", None))] == ["12:05"]


def test_a_shut_off_valve_is_no_tap_and_a_smoke_sensor_can_die():
    assert not alerts("", state(0, "valve.main_water", "open", device_class="water"), state(59, "x.t", "3"))
    lines = [
        state(n, "sensor.a", value, device_class="smoke") for n, value in enumerate(("clear", "unavailable"))
    ]
    assert health(play(watcher_of(), observed(*lines))) == ["blind"]


@pytest.mark.parametrize("between", [[], ["unavailable"], ["7"]])
def test_a_warning_of_a_strange_state_does_not_hold_the_alarm(between):
    states = ["idle", "odd", *between, "detected"]
    first, second = alerts("", *(f"12:0{n} sensor.smoke_status {word}" for n, word in enumerate(states)))
    assert (first.severity, second.severity) == ("warning", "critical") and '"odd"' in first.reason


@pytest.mark.parametrize(
    ("entity", "states", "expected"),
    [
        ("sensor.gas_alarm_kitchen", "0 1", ["alert"]),
        ("binary_sensor.smoke_alarm_upper_level", "off on", ["alert"]),
        ("binary_sensor.leak_washing_machine", "unavailable", ["blind"]),
        ("sensor.smoke_status", "odd", ["blind"]),
        ("sensor.smoke_alarm_node_status", "alive asleep", []),
        ("sensor.smoke_alarm_lqi", "255 200", []),
        ("sensor.smoke", "0.00 1e0", ["alert"]),
        ("sensor.smoke_level", "0 1 2", []),
        ("sensor.gas_today", "0 1 2", []),
        ("sensor.oven_operation_state", "ready run finished", []),
    ],
)
def test_a_name_counts_with_the_states_that_it_has(entity, states, expected):
    lines = [f"12:0{n} {entity} {word}" for n, word in enumerate(states.split())]
    found = play(watcher_of(), observed(*lines, "16:00 x.t 3"))
    assert [effect.type for effect in found if effect.type in ("alert", "blind")] == expected


@pytest.mark.parametrize("subscription", ["#", "esphome/#", "esphome/cellar/#"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_esphome_device_takes_its_alarm_along(subscription, order):
    base = "cellar" if subscription == "#" else "esphome/cellar"
    leak, will = f"{base}/binary_sensor/leak/state", f"{base}/status\toffline\tretained"
    assert health(effects(subscription, *[f"{leak}\tOFF\tretained", will][::order])) == ["blind"]
    starts(only("alert", effects(subscription, *[f"{leak}\tON", will][::order])), [LEAK])


def test_a_gadget_is_no_hub_and_a_narrow_subscription_hears_only_its_own_devices_die():
    assert health(effects("#", "desklamp/status\tonline", "desklamp/status\toffline")) == []
    assert "zigbee2mqtt/+/availability" in MessageReader("zigbee2mqtt/+").also_needed()
    assert health(effects("zigbee2mqtt/Hall", *(f"zigbee2mqtt/{m}" for m in (QUIET, OFFLINE)))) == ["blind"]
    assert health(effects("zigbee2mqtt/Attic", *(f"zigbee2mqtt/{m}" for m in (BUTTON, devices())))) == []


def outcome(*lines, config=""):
    found = play(watcher_of(config), observed(*lines, "16:00 x.t 3"))
    return [effect.type for effect in found if effect.type in ("alert", "blind", "query")]


@pytest.mark.parametrize(
    ("entity", "value", "kind", "unit", "expected"),
    [
        ("binary_sensor.smoke_detector_end_of_life", "on", "problem", None, []),
        ("binary_sensor.leak_kitchen", "on", "problem", None, ["alert"]),
        ("binary_sensor.kitchen_heat", "on", "heat", None, ["alert"]),
        ("binary_sensor.boiler_heat", "on", "heat", None, []),
        ("binary_sensor.kitchen_fire", "on", "safety", None, ["alert"]),
        ("binary_sensor.dehumidifier_water_sensor", "on", "moisture", None, ["alert"]),
        ("sensor.oven_program_progress", "unavailable", None, "%", []),
        ("sensor.water_meter", "unavailable", "water", "L", []),
        ("sensor.oven_power", "unavailable", None, "W", ["blind"]),
        ("sensor.tap_flow", "unavailable", None, "L/min", ["blind"]),
        ("sensor.electric_shower_power", "1.5", "power", "W", []),
        ("sensor.boiling_tap_power", "10", None, "W", []),
        ("sensor.electric_shower_power", "8500", "power", "W", ["alert"]),
        ("sensor.tap_flow", "2", None, "L/min", ["alert"]),
        ("sensor.shower_flow", "8.5", "volume_flow_rate", "L/min", ["alert"]),
        ("sensor.hob_mains_power", "1500", "power", "W", ["alert"]),
        ("sensor.radio_title", "Smoke on the Water", None, None, []),
        ("sensor.stove", "pan on fire", None, None, ["query"]),
    ],
)
def test_a_class_and_a_unit_count_with_the_name(entity, value, kind, unit, expected):
    assert outcome(state(0, entity, value, device_class=kind, unit_of_measurement=unit)) == expected


def test_a_model_sees_a_hubs_words_only_if_the_entity_is_mapped():
    address, chat = state(1, "sensor.phone", "12 High Street, Leeds"), '[model]\nname = "openai:any"'
    found = only("query", play(watcher_of(chat), observed("12:00 x.door on", address, "16:00 x.t 3")))
    assert found and "Leeds" not in repr(found)
    assert "query" in outcome(address, config='[signals.entities]\n"sensor.phone" = "sos"')


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("meter", "expected"),
    [("instantaneous_demand", []), ("power_2", []), ("2_power", ["alert"]), ("upstairs_power", ["alert"])],
)
def test_a_relay_gives_way_only_to_its_own_meter(meter, expected, order):
    idle = state(0, f"sensor.stove_plug_{meter}", "1", device_class="power")
    assert outcome(*[state(0, "switch.stove_plug", "on"), idle][::order]) == expected


@pytest.mark.parametrize(
    ("pattern", "entity", "kind", "is_read"),
    [
        ("*motion*", "binary_sensor.hall_motion_occupancy", None, True),
        ("*motion*", "automation.hall_motion_light", None, False),
        ("*motion*", "switch.hall_motion_sensor_enabled", None, False),
        ("*motion*", "button.hall_motion_identify", None, False),
        ("*motion*", "binary_sensor.hall_motion_link", "diagnostic", False),
        ("*battery*", "binary_sensor.hall_battery_low", "diagnostic", True),
        ("*garage*", "cover.garage_door", None, True),
        ("light.*", "light.hall", None, True),
        ("automation.hall", "automation.hall", None, True),
    ],
)
def test_a_wildcard_passes_over_what_is_only_named_after_a_sensor(pattern, entity, kind, is_read):
    config = f'[[conditions]]\nhazard = "H"\nall = [{{ entity = "{pattern}", is = "on" }}]\n'
    dead, off, on = (
        state(n, entity, word, device_class=kind) for n, word in enumerate(("unknown", "off", "on"))
    )
    assert outcome(dead, off, on, config=config) == ["blind", "alert"] * is_read
    assert outcome(off, on, config=config + "absent = true\nfor = 3600") == ["alert"] * (not is_read)
