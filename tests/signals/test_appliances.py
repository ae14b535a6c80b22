"""Appliances by their watts, alarms that go off twice, and durations across a change of the clocks."""

import json
from datetime import datetime, timedelta

import pytest

import monitor
from monitor.core.inputs import Lost, Restarted
from monitor.core.state import State
from tests.support.data import shared_data
from tests.support.signals import alerts, clocks, observed, watcher_of
from tests.support.streams import only, play

NOON = datetime(2026, 3, 2, 12)
END = "18:00 x.y 1"


def watts(minute, state, entity="sensor.stove_plug_power"):
    time = (NOON + timedelta(minutes=minute)).isoformat()
    return json.dumps({"time": time, "entity": entity, "state": str(state), "device_class": "power"})


def cycling(minutes, **options):
    """Two minutes on and three off."""
    bursts = ((start + lag, state) for start in range(0, minutes, 5) for lag, state in ((0, 900), (2, 1)))
    return [watts(minute, state, **options) for minute, state in bursts]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        pytest.param([watts(0, 900), watts(10, 880)], ["12:30"], id="steady"),
        pytest.param(cycling(120), ["12:30"], id="on a thermostat"),
        pytest.param(cycling(30), [], id="turned off shortly before its limit"),
        pytest.param([watts(0, 900), watts(20, 0), watts(31, 900), watts(51, 0)], [], id="two uses"),
        pytest.param([watts(0, 1), watts(1, 11)], [], id="standby"),
        pytest.param(["11:59 switch.stove_plug on", watts(0, 1)], [], id="a relay that is on at 1 W"),
        pytest.param([watts(0, 1), "12:01 switch.stove_plug on"], [], id="a relay after its meter"),
        pytest.param(["11:59 switch.stove_plug on", watts(0, 900)], ["12:30"], id="one plug is one stove"),
        pytest.param(["11:59 switch.shed_stove on", watts(0, 1)], ["12:29"], id="another stove's relay"),
        pytest.param([watts(0, 900), watts(5, "unavailable")], ["12:30"], id="a plug that died while on"),
        pytest.param([watts(0, 900, entity="sensor.fridge_power")], [], id="no heater"),
    ],
)
def test_when_watts_alert(lines, expected):
    assert clocks("", *lines, END) == expected


def test_watts_that_the_user_mapped_need_no_class():
    mapped = '[signals.entities]\n"sensor.p3" = "stove"'
    assert clocks(mapped, "11:00 sensor.p3 0", "12:00 sensor.p3 1800", END) == ["12:30"]
    assert clocks(mapped, "12:00 sensor.p3 1800", "12:10 sensor.p3 1", END) == []


def test_a_dead_plug_is_reported():
    effects = play(watcher_of(), observed(watts(0, 0), watts(1, "unavailable"), watts(9, 0)))
    assert "Stove plug power is unavailable" in only("blind", effects)[0].cause
    assert only("recovered", effects)[0].time == 540


@pytest.mark.parametrize(("gap", "expected"), [("", ["12:20"]), (", gap = 0", [])])
def test_a_condition_on_watts_bridges_a_thermostats_gaps(gap, expected):
    config = f'[[conditions]]\nhazard = "It"\nall = [{{entity = "x.p", above = 100{gap}}}]\nfor = 1200'
    assert clocks(config, *cycling(60, entity="x.p"), END) == expected


def test_a_real_stove_and_iron_alert_only_for_the_long_use():
    (alert,) = (
        n for n in monitor.watch(shared_data("power") / "readings.jsonl") if n.__class__ is monitor.Alert
    )
    assert alert.hazard.startswith("Stove left on") and "12:30" <= alert.clock <= "12:45"


def test_a_second_call_for_help_is_told_with_no_off_between():
    assert clocks("", "07:00 sos_button on", "07:00:20 sos_button on", "07:45 sos_button on") == [
        "07:00",
        "07:45",
    ]
    assert len(alerts("", "07:00 x.smoke on", "07:20 x.smoke on")) == 1


@pytest.mark.parametrize("gap", [Restarted(time=60, down=300, stream="s"), Lost(time=60, cause="gone")])
def test_a_second_fire_is_told_if_the_first_may_have_ended_unheard(gap):
    first, second, again = observed("07:00 x.smoke on", "07:20 x.smoke on", "07:21 x.smoke on")
    watcher, state, found = watcher_of(), State(stream="s"), []
    for happened in (first, gap, second, again):
        step = watcher.step(state, happened)
        state, found = step.state, found + list(only("alert", step.effects))
    assert [alert.clock for alert in found] == ["07:00", "07:20"]


@pytest.mark.parametrize(
    ("day", "rows", "expected"),
    [
        ("10-25", "02:58 t 20;02:05 stove on;02:30 t 21;02:55 stove off;03:30 t 20", [("02:35", 37)]),
        ("10-25", "02:50 stove on;02:25 stove off", [("02:20", 30)]),
        ("10-25", "02:10 t 20;02:09:30 stove on;02:35 stove off", []),
        ("03-29", "01:58 bath_tap on;03:01 bath_tap off", []),
        ("03-29", "01:58 bath_tap on;03:01 t 20;03:30 bath_tap off", [("03:13", 15)]),
    ],
)
def test_durations_are_elapsed_time_when_the_clocks_change(day, rows, expected, tmp_path):
    lines = (f"2026-{day} {row.replace(' ', ',')}" for row in rows.split(";"))
    (log := tmp_path / "home.csv").write_text("\n".join(["time,entity,state", *lines]))
    notices = monitor.watch(log, settings={"signals.time_zone": "Europe/Berlin"})
    assert [(n.clock, n.time / 60) for n in notices if isinstance(n, monitor.Alert)] == expected
