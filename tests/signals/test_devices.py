"""What is watched with no config, and what a model is asked."""

import json
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from monitor.assess.prompt import hazards_parts
from monitor.core.signals.kinds import guess
from monitor.core.state import State
from monitor.sources.logs import parse_text
from monitor.status.status import Status
from tests.support.data import shared_data
from tests.support.signals import alerts, clocks, observed, watcher_of
from tests.support.streams import only, play

NAMES = {
    "smoke": "Kitchen_Smoke_Alarm; hallFireAlarm; smoke_above_stove; switch.smoke_alarm; test_lab_smoke",
    "gas": "binary_sensor.gas_leak; Kitchen gas detector; gas_hob_leak; sensor.gas; gas_leak_meter_cupboard",
    "carbon_monoxide": "Boiler_CO_Alarm; binary_sensor.carbon_monoxide; BoilerCOAlarm",
    "leak": "binary_sensor.bath_tap_leak; leak_by_back_door; cellar_flood; Water sensor; leak_supply_closet",
    "fall": "binary_sensor.fall_detected; bedroomFall; input_boolean.fall_detected",
    "sos": "button.sos_pendant; panic_button; Emergency button; input_boolean.sos_mum; input_button.panic",
    "stove": "switch.gas_stove; binary_sensor.gas_hob; Stove burner; cooker2",
    "iron": "switch.iron_plug",
    "tap": "washbasin_tap; valve.kitchen_faucet",
    "shower": "shower",
    None: """binary_sensor.smoke_alarm_battery_low; button.smoke_alarm_test; light.stove; switch.stove_light;
        switch.cooker_hood; binary_sensor.oven_door; switch.gas_boiler; valve.gas; switch.fall_detection;
        switch.waterfall; flood_light; binary_sensor.co2_high; automation.smoke_alarm; switch.slow_cooker;
        binary_sensor.shower_motion; motion.stove; sensor.environment; laptop; binary_sensor.smoke_online;
        input_boolean.fall_detection; input_boolean.fall_decorations; input_boolean.smoke_alarm_announcements;
        switch.hall_smoke_alarm_buzzer; input_boolean.test_hall_smoke_alarm; test_smoke_alarm; leak_valve;
        gas_meter_pulse; switch.smoke_machine""",
}


@pytest.mark.parametrize("kind", NAMES)
def test_an_entity_is_known_by_its_name(kind):
    names = [name.strip() for name in NAMES[kind].split(";")]
    assert {name: guess(name, None, None) for name in names} == dict.fromkeys(names, kind)


def test_a_device_class_comes_before_the_name():
    assert guess("binary_sensor.zb_1", "moisture", None) == "leak"
    assert guess("binary_sensor.smoke_alarm", "battery", None) is None
    assert guess("switch.stove", "outlet", None) == "stove"
    assert guess("switch.plug_3", None, "Iron") == "iron"


def line(clock, entity, state, **more):
    return json.dumps({"time": f"2026-03-02T{clock}:00Z", "entity": entity, "state": state, **more})


def count(*lines, config=""):
    return len(alerts(config, *lines))


def test_an_alarm_alerts_each_time_that_it_goes_on():
    states = ("off", "on", "on", "unavailable", "on", "off", "detected")
    assert clocks("", *(f"12:0{n} x.smoke {state}" for n, state in enumerate(states))) == ["12:01", "12:06"]


def test_a_button_alerts_for_each_press_but_not_for_an_old_one():
    assert count("12:00 button.sos pressed", "12:00:05 button.sos pressed", "12:05 button.sos pressed") == 2
    old, new = "2026-02-01T10:00:00+00:00", "2026-03-02T12:05:00+00:00"
    assert count(line("12:00", "button.sos", old)) == 0
    assert count(line("12:00", "button.sos", old), line("12:05", "button.sos", new)) == 1


def test_a_meter_is_no_alarm():
    assert count("12:00 sensor.gas 37.5", "12:01 sensor.gas 0", "12:02 sensor.gas 1") == 0
    inputs = observed(
        line("12:00", "sensor.g", "unavailable", device_class="gas"), line("12:01", "sensor.g", 1)
    )
    assert [effect.type for effect in play(watcher_of(), inputs)] == ["ended"]
    assert count("12:00 sensor.smoke 0", "12:01 sensor.smoke 1") == 1


def test_a_user_corrects_a_guess():
    config = '[signals.entities]\n"x.*" = "nothing"\n"x.plug" = "iron"'
    found = alerts(config, "12:00 x.smoke on", "12:00 x.plug on", "13:00 x.c 1")
    assert [alert.hazard for alert in found] == ["Iron left on: X plug"]


def test_the_status_follows_an_alarm():
    watcher, state, status, standings = watcher_of(), State(stream="s"), Status(), []
    for happened in observed(
        "12:00 x.smoke off",
        "12:01 x.smoke unavailable",
        "12:02 x.lamp unavailable",
        "12:03 x.smoke on",
        "12:04 x.smoke off",
    ):
        step = watcher.step(state, happened)
        state, _ = step.state, list(status.hear(step))
        standings.append(status.standings()["s"])
    assert standings == ["clear", "blind", "blind", "hazard", "clear"]


def uses(entity, *minutes):
    for number, length in enumerate(minutes):
        start = datetime(2026, 3, 2) + timedelta(hours=6 * number)
        yield f"{start} {entity} on"
        yield f"{start + timedelta(minutes=length)} {entity} off"


def test_a_short_habit_brings_the_alert_forward():
    (alert,) = alerts("", *uses("x.stove", *[3.5] * 10, 25))
    assert "has been on for 15 minutes, usually under 4." in alert.reason


def test_a_long_habit_stops_alerting():
    assert count(*uses("x.stove", *[70] * 20)) == 8
    assert count(*uses("x.stove", *[70] * 20, 110)) == 9


def test_forgetting_is_not_learnt_as_usual():
    found = alerts("", *uses("x.tap", *[1, 1, 1, 45] * 10))
    assert len(found) == 10 and "on for 8 minutes, usually under 2." in found[-1].reason


def test_an_appliance_that_falls_silent_is_taken_to_be_on():
    (alert,) = alerts("", "12:00 x.stove on", "12:10 x.stove unavailable", "13:00 x.c 1")
    assert alert.clock == "12:30" and "It is now unavailable" in alert.reason


CHAT = '[model]\nname = "openai:any"\n'


def queries(config, *lines):
    return only("query", play(watcher_of(config), observed(*lines)))


def test_signals_alone_are_put_to_no_embedded_model():
    assert queries("", "12:00 x.stove on", "15:00 x.t 3") == []
    assert len(queries("", line("12:00", "x.stove", "on fire"))) == 1


def test_a_window_shows_the_signals_and_how_long_each_has_held():
    query = queries(CHAT, "12:00 x.stove on", "12:01 x.t 20", "12:05 Ana goes out.")[0]
    assert "<signals>\nx.stove: on, for 5 minutes\nx.t: 20, for 4 minutes\n</signals>" in hazards_parts(
        query, {}, ()
    )


def test_a_chat_model_is_asked_as_a_quiet_spell_grows():
    assert [q.time / 60 for q in queries(CHAT, "12:00 x.stove on", "23:00 x.stove on")] == [10, 40, 160]
    assert queries(CHAT + "[signals]\nask_after = false", "12:00 x.stove on", "23:00 x.stove off") == []


def test_routine_readings_share_a_call():
    busy = [f"{12 + n // 60}:{n % 60:02} x.motion {'on' if n % 2 else 'off'}" for n in range(120)]
    assert len(queries(CHAT, *busy)) == 4


def test_real_taps_of_which_one_use_in_ten_is_left_running():
    lines = (shared_data("taps") / "readings.jsonl").read_text().splitlines()
    readings, left_on, count = [], {}, 0
    for reading in parse_text("\n".join(lines)):
        if reading.time <= max(left_on.get(reading.entity, [0])) + 2700:
            continue
        readings.append(reading)
        if reading.state == "on" and (count := count + 1) % 10 == 0:
            left_on.setdefault(reading.entity, []).append(reading.time)
            readings.append(
                replace(reading, time=reading.time + 2700, state="off", text=f"{reading.entity} off")
            )
    found = alerts("", *sorted(readings, key=lambda reading: reading.time))
    delays = {
        (a.evidence[0].entity, readings[0].time + a.evidence[0].time): a.time - a.evidence[0].time
        for a in found
    }
    caught = [delays.pop((entity, time), 2700) <= 1200 for entity, times in left_on.items() for time in times]
    assert len(caught) > 500 and sum(caught) >= 0.95 * len(caught) and len(delays) <= 238 / 14
