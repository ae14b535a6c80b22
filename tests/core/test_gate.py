"""How the default gate spends a camera's calls, and what the person is told as hazards come and go."""

from itertools import pairwise
from statistics import median

import pytest

from monitor.config.settings import load_config
from monitor.core.inputs import LookNow, WatchFor
from monitor.core.policies.alerting import StandardAlerting
from monitor.core.policies.gate import GateTrigger
from monitor.core.types import Assessment
from monitor.core.watcher import Watcher
from tests.support.streams import CLEAR, event, found, frame, only, play

STILL, WALKING = 0.0, 0.05


def footage(seconds, motion=lambda time: STILL, **measures):
    """Two frames a second. Each measure is a function of the time."""
    return [
        frame(n, motion(n / 2) if n else None).model_copy(
            update={name: at(n / 2) for name, at in measures.items()}
        )
        for n in range(2 * seconds)
    ]


def asked(inputs, answer=lambda query: CLEAR, latency=0.0, **policies):
    """When it asked, but for the query at the stream's end."""
    return [query.time for query in only("query", play(Watcher(**policies), inputs, answer, latency))][:-1]


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def test_a_still_room_is_asked_about_ever_more_seldom():
    assert asked(footage(1800)) == [0, 60, 180, 420, 900, 1500]


def test_a_ticking_clock_in_the_picture_is_no_movement():
    assert len(asked(footage(1800, lambda time: 0.001 * (time % 1 == 0)))) <= 11


def test_a_heartbeat_that_the_user_set_is_the_longest_wait():
    assert set(gaps(asked(footage(200), trigger=GateTrigger(heartbeat=30)))) == {30}


def test_movement_is_asked_about_at_once_and_what_it_left_behind_once():
    assert asked(footage(50, lambda time: WALKING * (20 <= time <= 23))) == [0, 20, 21.5, 23, 24.5]


def test_a_long_gap_that_the_user_set_does_not_delay_movement_after_stillness():
    assert asked(footage(50, lambda time: WALKING * (time >= 10)), trigger=GateTrigger(motion_gap=60)) == [
        0,
        10,
    ]


def test_slow_change_adds_up():
    drifting = footage(50, drift=lambda time: 0.006 * (time % 10 == 5))
    assert asked(drifting, trigger=GateTrigger(novelty=0.02)) == [0, 35]


@pytest.mark.parametrize("risk", [lambda time: 0.0, lambda time: 1.0, lambda time: float(time % 30 < 9)])
@pytest.mark.parametrize(
    "motion", [lambda time: 0.5, lambda time: WALKING * (time % 3 < 1), lambda time: None]
)
def test_a_scene_that_never_rests_costs_the_pace_and_the_reserve_with_no_long_gap(motion, risk):
    times = asked(footage(1800, motion, risk=risk))
    assert 550 < len(times) <= 450 + 150
    assert max(gaps(times)) <= 8


def test_a_gate_among_other_triggers_keeps_its_pace():
    parts = [{"kind": "gate", "calls_per_hour": 60}, {"kind": "interval", "seconds": 999}]
    trigger = load_config(None, {"trigger": {"kind": "any", "of": parts, "heartbeat": 999}}).trigger
    assert 10 < len(asked(footage(600, lambda time: WALKING), trigger=trigger)) <= 20


@pytest.mark.parametrize("start", [700.5, 702, 703.5])
def test_a_drop_is_asked_about_at_once_after_the_reserve_is_spent(start):
    times = asked(footage(720, lambda time: WALKING, risk=lambda time: float(start <= time < start + 1)))
    assert set(gaps([time for time in times if 600 < time < 700])) == {4}
    assert min(time for time in times if time >= start) <= start + 1


def test_a_log_event_waits_for_no_pace():
    assert asked([event(n) for n in range(5)], trigger=GateTrigger(calls_per_hour=1)) == [0, 1, 2, 3]


def test_a_window_covers_the_time_since_the_last_one():
    effects = play(Watcher(GateTrigger(motion_gap=12)), footage(30, lambda time: WALKING))
    shown = [12, *(o.time for o in only("query", effects)[2].window)]
    assert (len(shown), shown[-1], max(gaps(shown)) <= 3.5) == (5, 24, True)


def test_a_doubt_earns_second_looks_that_back_off():
    times = asked(footage(100), lambda query: found("Smoke", confidence=0.3))
    assert gaps(times) == [1.5, 3, 6, 12, 24, 48]


def test_the_model_can_ask_to_look_again():
    assert asked(footage(50), lambda query: Assessment(look_again=20)) == [0, 20, 40]


def test_a_failed_look_at_a_still_scene_is_made_again_soon():
    down = Assessment.unassessed("down", final=True, outage=True)
    assert asked(footage(50), lambda query: down if query.number == 0 else CLEAR) == [0, 1.5]


@pytest.mark.parametrize("control", [LookNow(time=10.2), WatchFor(time=10.2, text="a knife")])
def test_a_person_gets_a_look_at_once(control):
    frames = footage(20)
    assert asked([*frames[:21], control, *frames[21:]]) == [0, 10.2]


def test_notes_come_back_with_the_time_at_which_each_was_first_seen():
    def answer(query):
        return Assessment(notes=("A pan is on", "Nobody is there")[: 1 + query.number], look_again=10)

    last = only("query", play(Watcher(), footage(35), answer))[-1]
    assert [(note.text, note.since) for note in last.notes] == [("A pan is on", 0), ("Nobody is there", 10)]


def is_shown(time):
    return 5 <= time % 25 < 11


@pytest.mark.parametrize("around", [STILL, WALKING])
@pytest.mark.parametrize("looks_at", [slice(-1, None), slice(None)], ids=["the newest frame", "every frame"])
def test_a_hazard_that_comes_and_goes_is_told_each_time_once(around, looks_at):
    frames = footage(27 * 25, lambda time: max(around, 0.02 * (is_shown(time) != is_shown(time - 0.5))))

    def answer(query):
        return found("Knife") if any(is_shown(o.time) for o in query.window[looks_at]) else CLEAR

    alerts = only("alert", play(Watcher(), frames, answer, latency=2.03))
    assert [alert.time // 25 for alert in alerts] == list(range(27))
    assert median(alert.time % 25 - 5 for alert in alerts) <= 3.5


def test_a_guess_does_not_keep_a_hazard_open():
    def answer(query):
        return found("Knife", confidence=0.9 if is_shown(query.window[-1].time) else 0.4)

    assert len(only("alert", play(Watcher(), footage(125, lambda time: WALKING), answer))) == 5


def test_a_hazard_that_stands_is_told_once_though_it_is_overlooked_or_doubted():
    answers = [found("Knife"), CLEAR, found("Knife"), *[found("Knife", confidence=0.45)] * 4]
    effects = play(Watcher(), footage(600, lambda time: WALKING), lambda q: answers[q.number % len(answers)])
    assert len(only("alert", effects)) == 1


@pytest.mark.parametrize(
    ("answers", "told_at"),
    [
        pytest.param([found("Knife"), found("Blade")], [1.5], id="confirmed, in other words"),
        pytest.param([found("Knife"), CLEAR], [], id="not confirmed"),
        pytest.param([found("Fire", severity="critical")], [0], id="an emergency does not wait"),
    ],
)
def test_a_second_look_can_be_asked_for_before_a_hazard_is_told(answers, told_at):
    watcher = Watcher(alerting=StandardAlerting(confirm=True))
    effects = play(watcher, footage(20), lambda query: (answers[query.number :] or [CLEAR])[0])
    assert [alert.time for alert in only("alert", effects)] == told_at
