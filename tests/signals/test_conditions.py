"""Users' conditions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config.settings import load_config
from monitor.core.errors import InputError
from monitor.core.inputs import Restarted, Silence, Tick
from monitor.core.scene import ZoneFact
from monitor.core.state import State
from tests.support.signals import alerts, observed, watcher_of
from tests.support.streams import frame, only, play


def condition(tests, *more):
    return "\n".join(["[[conditions]]", 'hazard = "It"', f"all = [{tests}]", *more, ""])


A, B = '{entity = "x.a", is = "on"}', '{entity = "x.b", is = "off"}'
NIGHT = 'between = ["22:00", "06:00"]'
MORNING = condition('{entity = "motion.*", is = "on"}', "absent = true", 'between = ["06:00", "10:00"]')
TWICE = condition('{entity = "pills.*", is = "opened"}', "times = 2", "within = 3600", "apart = 120")
AWAY = 'unless = [{entity = "person.ana", is = "not_home"}]'
GAP = condition('{entity = "x.a", is = "on", gap = 180}', "for = 600")
CASES = {
    "a gap is bridged": (GAP, "12:00 x.a on;12:04 x.a off;12:06 x.a on;13:00 x.c 1", "12:10"),
    "a longer one is not": (GAP, "12:00 x.a on;12:04 x.a off;12:08 x.a on;13:00 x.c 1", "12:18"),
    "nothing is raised in a gap": (GAP, "12:00 x.a on;12:09 x.a off;13:00 x.c 1", ""),
    "but as soon as it ends": (GAP, "12:00 x.a on;12:09 x.a off;12:11 x.a on;12:12 x.a off", "12:11"),
    "a gap does not end the hazard": (GAP, "12:00 x.a on;12:20 x.a off;12:22 x.a on;13:00 x.c 1", "12:10"),
    "only its own test's gaps are bridged": (
        condition('{entity = "x.a", is = "on", gap = 180}, ' + B, "for = 600"),
        "12:00 x.a on;12:00 x.b off;12:04 x.a off;12:05 x.b on;12:06 x.b off;12:06 x.a on;13:00 x.c 1",
        "12:16",
    ),
    "not on holiday, but on the morning after": (
        MORNING + AWAY,
        "01:00 motion.a off;02:00 person.ana not_home;2026-03-05 18:00 person.ana home;"
        "2026-03-06 12:00 x.c 1",
        "10:00",
    ),
    "an absence counts from the return": (
        condition(A, "absent = true", "for = 3600", AWAY),
        "08:00 x.a off;08:30 person.ana not_home;15:00 person.ana home;17:00 x.c 1",
        "16:00",
    ),
    "a dead tracker suspends nothing": (
        MORNING + AWAY,
        "01:00 motion.a off;02:00 person.ana not_home;03:00 person.ana unavailable;12:00 x.c 1",
        "10:00",
    ),
    "alarms stay on": (
        condition(A, AWAY),
        "11:00 person.ana not_home;12:00 x.a on;12:01 x.smoke on",
        "12:01",
    ),
    "met between two readings": (
        condition(f"{A}, {B}", "for = 1200"),
        "12:00 x.a on;12:03 x.b off;13:00 x.c 1",
        "12:23",
    ),
    "a file's time ends with it": (condition(A, "for = 1200"), "12:00 x.a on;12:19 x.c 1", ""),
    "met at its last reading": (condition(A, "for = 1200"), "12:00 x.a on;12:20 x.c 1", "12:20"),
    "a break starts it anew": (
        condition(A, "for = 600"),
        "12:00 x.a on;12:09 x.a off;12:10 x.a on;13:00 x.c 1",
        "12:20",
    ),
    "a state said again does not": (
        condition(A, "for = 600"),
        "12:00 x.a on;12:09 x.a ON;13:00 x.c 1",
        "12:10",
    ),
    "once while it lasts": (condition(A), "12:00 x.a on;12:01 x.a on;18:00 x.a on", "12:00"),
    "again once it has ended": (condition(A), "12:00 x.a on;12:01 x.a off;12:02 x.a open", "12:00 12:02"),
    "an entity never seen passes no test": (condition(f"{A}, {B}"), "12:00 x.a on", ""),
    "nor does one that is unavailable": (condition(B), "12:00 x.b unavailable", ""),
    "a bound, with a unit": (
        condition('{entity = "x.t", above = 40}', "for = 60"),
        "12:00 x.t 40 °C;12:01 x.t 41.5 °C;12:01:30 x.t 44;12:05 x.t 9",
        "12:02",
    ),
    "a lower bound": (condition('{entity = "x.t", below = 0}'), "12:00 x.t off;12:01 x.t -0,5", "12:01"),
    "hours over midnight": (
        condition(A, NIGHT),
        "12:00 x.a on;12:01 x.a off;23:30 x.a on;2026-03-03 05:00 x.a off",
        "23:30",
    ),
    "each night": (condition(A, NIGHT), "21:00 x.a on;2026-03-04 12:00 x.a off", "22:00 22:00"),
    "for counts within the hours": (condition(A, NIGHT, "for = 1200"), "05:50 x.a on;23:00 x.a off", "22:20"),
    "each entity of a pattern": (
        condition('{entity = "x.*", is = "on"}', "for = 60"),
        "12:00 x.a on;12:00 x.b on;12:09 y.c on",
        "12:01 12:01",
    ),
    "every entity of a pattern": (
        condition(A + ', {entity = "m.*", is = "off", every = true}'),
        "12:00 m.a on;12:01 m.b off;12:02 x.a on;12:03 m.a off",
        "12:03",
    ),
    "another stream's": (condition(A, 'stream = "other"'), "12:00 x.a on", ""),
    "twice": (
        TWICE,
        "08:00 pills.a opened;08:01 pills.a opened;08:30 pills.b opened;08:40 pills.a opened",
        "08:40",
    ),
    "twice, with a lid": (
        TWICE,
        "08:00 pills.a on;08:01 pills.a off;08:40 pills.a on;08:50 pills.a on",
        "08:40",
    ),
    "twice, far apart": (TWICE, "08:00 pills.a opened;09:01 pills.a opened", ""),
    "absent each day": (MORNING, "01:00 motion.a off;2026-03-03 12:00 x.c 1", "10:00 10:00"),
    "not absent": (MORNING, "01:00 motion.a off;09:59 motion.b on;09:59:30 motion.b off;12:00 x.c 1", ""),
    "movement before the hours": (MORNING, "05:00 motion.a on;05:01 motion.a off;12:00 x.c 1", "10:00"),
    "a sensor that never says off": (MORNING, "05:00 motion.a on;12:00 x.c 1", "10:00"),
    "movement all along": (MORNING, "04:00 motion.a off;05:00 motion.a on;11:00 motion.a off", ""),
    "a sensor that never spoke": (MORNING, "05:00 x.c 1;12:00 x.c 1", "10:00"),
    "a log that begins as the hours end": (MORNING, "09:30 motion.a off;12:00 x.c 1", ""),
    "absent for a time": (
        condition(A, "absent = true", "for = 3600"),
        "08:00 x.a off;08:30 x.a on;10:00 x.a off;13:00 x.a on;13:01 x.a off;15:00 x.c 1",
        "11:00 14:01",
    ),
    "a cooldown tells it again": (
        "[alerting]\ncooldown = 600\n" + condition(A),
        "12:00 x.a on;12:25 x.a off;13:00 x.c 1",
        "12:00 12:10 12:20",
    ),
}


@pytest.mark.parametrize(("config", "log", "expected"), CASES.values(), ids=CASES)
def test_when_a_condition_is_met(config, log, expected):
    found = alerts(config, *log.split(";"))
    assert [alert.clock for alert in found] == expected.split()
    assert len({alert.id for alert in found}) == len(found)


def test_an_alert_has_the_conditions_words_and_what_was_seen():
    config = condition(f"{A}, {B}", "for = 1200", 'advice = "Go."', 'severity = "critical"')
    (alert,) = alerts(config, "12:00 x.a on", "12:03 x.b off", "12:10 x.c 1", "13:00 x.c 2")
    assert (alert.hazard, alert.advice, alert.severity, alert.time, alert.index) == (
        "It",
        "Go.",
        "critical",
        1380,
        2,
    )
    assert alert.reason == "X a has been on for 23 minutes; X b has been off for 20 minutes."
    assert [seen.text for seen in alert.evidence] == ["x.a on", "x.b off"]


def test_each_flat_is_watched_by_its_own_sensors():
    rows = ("00 1 x.a on", "00 1 x.b on", "02 2 x.a on", "03 2 x.b off", "30 1 x.b off", "59 1 x.c 1")
    line = '{{"time": "2026-03-02T12:{}", "room": "Flat {}", "entity": "{}", "state": "{}"}}'
    found = alerts(condition(f"{A}, {B}", "for = 600"), *(line.format(*row.split()) for row in rows))
    assert [(alert.clock, alert.evidence[0].location) for alert in found] == [
        ("12:13", "Flat 2"),
        ("12:40", "Flat 1"),
    ]


def test_each_dead_sensor_of_a_condition_is_reported_until_it_is_back():
    lines = (
        "12:00 x.a unavailable",
        "12:01 x.b unknown",
        "12:02 x.c unavailable",
        "12:03 x.a off",
        "12:04 x.b on",
    )
    watcher, state, dead = watcher_of(condition(f"{A}, {B}")), State(stream="s"), []
    for happened in observed(*lines):
        state = watcher.step(state, happened).state
        dead.append(len(state.blind))
    assert dead == [1, 2, 2, 1, 0]


def test_hours_are_the_homes():
    def met(zone, *times):
        lines = (f'{{"time": "{time}", "entity": "x.a", "state": "on"}}' for time in times)
        return [(alert.clock, alert.time / 3600) for alert in alerts(zone + condition(A, NIGHT), *lines)]

    berlin = '[signals]\ntime_zone = "Europe/Berlin"\n'
    assert met(berlin, "2026-03-28T12:00Z", "2026-03-30T12:00Z") == [
        ("22:00", 9),
        ("22:00", 32),
    ]  # Summer time.
    assert met(berlin, "2026-03-02T21:30") == []  # A time with no offset is the home's already.
    assert met("", "2026-03-02T22:30+09:00") == [("22:30", 0)]


def test_with_no_time_of_day_the_hours_hold_nothing_back():
    (alert,) = alerts(condition(A, NIGHT), '{"time": 5, "entity": "x.a", "state": "on"}')
    assert "no time of day" in alert.reason


def test_a_condition_reads_a_zone():
    def at(index, occupied):
        fact = ZoneFact(name="bath", box=(0, 0, 1, 1), hazard="In the bath", occupied=occupied)
        return frame(index, time=10.0 * index).model_copy(update={"zones": (fact,)})

    watcher = watcher_of(MORNING + condition('{entity = "zone.bath", is = "on"}', "for = 15"))
    (alert,) = only("alert", play(watcher, [at(0, False), at(1, True), at(2, True), at(3, True)]))
    assert alert.time == 25 and alert.evidence[-1].frame == "f2"


def test_a_silence_holds_one_entity_and_then_tells_what_goes_on():
    first, *rest = observed(
        "12:00 x.smoke_a on", "12:01 x.smoke_a off", "12:02 x.smoke_a on", "12:03 x.smoke_b on", "13:00 x.c 1"
    )
    silence = Silence(time=1, seconds=599, hazard="Smoke detected: X smoke a")
    found = only("alert", play(watcher_of(), [first, silence, *rest]))
    assert [(alert.hazard[-1], alert.time) for alert in found] == [("a", 0), ("b", 180), ("a", 600)]


def steps(watcher, inputs, state=None, *, saved=False):
    state, found = state or State(stream="s"), []
    for happened in inputs:
        step = watcher.step(State.model_validate_json(state.model_dump_json()) if saved else state, happened)
        assert step.wake_at is None or step.wake_at > step.state.now
        state, found = step.state, [*found, *only("alert", step.effects)]
    return state, found


@given(
    st.lists(
        st.tuples(
            st.integers(0, 400),
            st.sampled_from(["x.a", "x.b", "pills.a", "motion.a", "x.tap", "x.smoke"]),
            st.sampled_from(["on", "off", "opened", "unavailable"]),
        ),
        min_size=1,
        max_size=25,
    )
)
def test_neither_ticks_nor_checkpoints_change_an_alert(readings):
    watcher = watcher_of(MORNING + TWICE + condition(f"{A}, {B}", NIGHT, "for = 600") + GAP)
    lines, minute = [], 0
    for gap, entity, state in readings:
        minute += gap
        lines.append(
            f"2026-03-{2 + minute // 1440:02} {minute // 60 % 24:02}:{minute % 60:02} {entity} {state}"
        )
    inputs = observed(*lines)
    assert steps(watcher, inputs, saved=True)[1] == only("alert", play(watcher, inputs))


def test_a_step_leaves_the_state_that_it_was_given():
    watcher = watcher_of(TWICE)
    first, *rest = observed(
        "08:00 x.tap on", "08:10 pills.a opened", "08:40 pills.a opened", "09:00 x.tap off"
    )
    state, _ = steps(watcher, [first])
    before = state.model_dump_json()
    assert len(steps(watcher, rest, state)[1]) == 2 and state.model_dump_json() == before


def test_after_a_restart_the_source_may_first_say_what_has_changed():
    watcher = watcher_of(condition(A, "for = 600"))
    on, off, smoke = observed("12:00 x.a on", "13:00 x.a off", "13:00 x.smoke on")
    state, _ = steps(watcher, [on, Restarted(time=60, down=3540, stream="s")])
    assert [alert.time for alert in steps(watcher, [smoke, off, Tick(time=4000)], state)[1]] == [3600]
    (alert,) = steps(watcher, [Tick(time=3603)], state)[1]
    assert alert.time == 600 and "not being heard" in alert.reason


def test_a_restart_takes_up_a_changed_config():
    state, _ = steps(watcher_of(condition(A, "for = 600")), observed("12:00 x.a on", "12:00 x.b on"))
    watcher = watcher_of(condition(A, "for = 60") + '[signals.entities]\n"x.b" = "iron"')
    found = steps(watcher, [Restarted(time=5, down=1, stream="s"), Tick(time=9000)], state)[1]
    assert [(alert.hazard, alert.time) for alert in found] == [("It", 65), ("Iron left on: X b", 1800)]


def test_a_stream_keeps_only_so_many_entities(monkeypatch):
    monkeypatch.setattr("monitor.core.signals.watching.MAX_ENTITIES", 2)
    inputs = observed(*(f"12:00 x.{name} on" for name in ("a", "b", "c", "smoke", "gas", "leak")))
    effects = play(watcher_of(), inputs)
    assert len(only("alert", effects)) == 2 and "x.leak" in only("unread", effects)[0].cause


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (condition('{entity = "a"}'), "needs either `is`"),
        (condition('{entity = "a", is = "on", above = 1}'), "needs either `is`"),
        (condition('{entity = "a", above = 5, below = 1}'), "two conditions"),
        (condition(""), "conditions.0.all"),
        (condition(A, "for = -1"), "conditions.0.for"),
        (condition(A, "fro = 1"), "unknown key"),
        (condition(A, 'between = ["22:00", "25:00"]'), 'like "22:00"'),
        (condition(A, NIGHT, "for = 30000"), "must be shorter"),
        (condition(A, "times = 2"), "`within`"),
        (GAP + "absent = true", "not for an absence"),
        (condition(A, "absent = true"), "needs `for` or `between`"),
        ('[signals]\ntime_zone = "Mars/Base"', "no such time zone"),
        ('[signals.entities]\na = "toaster"', "'stove'"),
    ],
)
def test_a_wrong_condition_names_its_fault(config, cause, tmp_path):
    (tmp_path / "c.toml").write_text(config)
    with pytest.raises(InputError) as raised:
        load_config(tmp_path / "c.toml")
    assert cause in str(raised.value)
