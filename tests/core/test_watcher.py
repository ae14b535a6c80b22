import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config.policies import CombinedTrigger
from monitor.core.inputs import End, Lost, Observed, Replied, Tick
from monitor.core.policies.contexts import BudgetContext, KeyFrameContext, LastContext, RecentContext
from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.memory import MemoryContext
from monitor.core.policies.triggers import (
    CountTrigger,
    EveryTrigger,
    IntervalTrigger,
    MeasureTrigger,
    PauseTrigger,
)
from monitor.core.state import State
from monitor.core.types import Assessment
from monitor.core.watcher import QueueSettings, Watcher
from tests.support.streams import CLEAR, event, found, frame, only, play

FAILED = Assessment.unassessed("the model is down")
AWAY = Assessment.unassessed("the model is away", outage=True)
TRIGGERS = [
    EveryTrigger(),
    CountTrigger(n=3),
    IntervalTrigger(),
    MeasureTrigger(),
    PauseTrigger(),
    GateTrigger(),
]
CONTEXTS = [
    LastContext(n=1),
    LastContext(),
    BudgetContext(tokens=5),
    RecentContext(seconds=2),
    MemoryContext(),
]
watchers = st.builds(
    Watcher,
    trigger=st.sampled_from([*TRIGGERS, CombinedTrigger(kind="all", of=TRIGGERS[1:3])]),
    context=st.sampled_from([*CONTEXTS, KeyFrameContext()]),
    queue=st.sampled_from([QueueSettings(), QueueSettings(events=3, frames=1)]),
)
gaps = st.lists(st.sampled_from([0, 0.5, 1, 7, 100]), min_size=1, max_size=25)
answers = st.lists(st.sampled_from([CLEAR, FAILED, AWAY, found("Fire")]), min_size=1, max_size=6)
latencies = st.sampled_from([0, 0.4, 30])


def events_at(gaps):
    return [event(i, sum(gaps[:i])) for i in range(len(gaps))]


def in_turn(answers):
    return lambda query: answers[query.number % len(answers)]


@given(watchers, gaps, answers, latencies)
def test_every_log_event_is_assessed_once_or_reported_as_missed(watcher, gaps, answers, latency):
    effects = play(watcher, events_at(gaps), in_turn(answers), latency)
    assessed = [i for e in only("assessed", effects) if e.assessment.cause is None for i in e.query.fresh]
    missed = [i for e in only("missed", effects) for i in e.indexes]
    assert sorted(assessed + missed) == list(range(len(gaps)))
    assert assessed == sorted(assessed)


@given(watchers, gaps, answers, latencies, st.booleans())
def test_one_query_is_in_flight_with_an_ordered_window_of_the_past(watcher, gaps, answers, latency, camera):
    stream = [frame(o.index, o.index % 3 / 10, o.time) if camera else o for o in events_at(gaps)]
    effects = play(watcher, stream, in_turn(answers), latency)
    calls = [e.type for e in effects if e.type in ("query", "assessed")]
    assert calls == ["query", "assessed"] * (len(calls) // 2)
    assert [e.time for e in effects] == sorted(e.time for e in effects)
    assert only("query", effects)[-1].window[-1] == stream[-1]
    for query in only("query", effects):
        indexes = [o.index for o in query.window]
        assert indexes == sorted(set(indexes))
        assert query.window[-1].time <= query.time


@given(watchers, gaps, answers)
def test_a_step_changes_no_state_and_a_saved_state_goes_on_alike(watcher, gaps, answers):
    state = State(stream="s")
    for observation in events_at(gaps):
        inputs = [Observed(observation=observation)]
        if state.in_flight:
            inputs.append(
                Replied(time=0, number=state.in_flight.number, assessment=in_turn(answers)(state.in_flight))
            )
        for happened in inputs:
            saved = state.model_dump_json()
            step = watcher.step(state, happened)
            assert state.model_dump_json() == saved
            assert watcher.step(State.model_validate_json(saved), happened) == step
            state = step.state


def test_a_brief_event_in_stillness_is_shown_with_its_lead_up():
    frames = [frame(i, 0.3 if i in (59, 60) else 0.0) for i in range(120)]
    for trigger in (IntervalTrigger(seconds=10), MeasureTrigger(), GateTrigger()):
        windows = [{o.index for o in q.window} for q in only("query", play(Watcher(trigger), frames))]
        assert any(window & {59, 60} and window & {56, 57, 58} for window in windows)


def test_frames_picked_by_motion_are_sent_oldest_first():
    frames = [frame(i, {3: 0.2, 5: 0.9, 7: 0.5}.get(i, 0.0)) for i in range(10)]
    (query,) = only("query", play(Watcher(CountTrigger(n=10)), frames))
    assert [(o.index, o.time) for o in query.window] == [(3, 1.5), (5, 2.5), (7, 3.5), (9, 4.5)]


def test_a_slow_model_builds_no_backlog_of_frames_and_the_skips_are_counted():
    effects = play(Watcher(EveryTrigger()), [frame(i, 0.1) for i in range(200)], latency=5)
    queries = only("query", effects)
    assert all(query.time - query.window[-1].time <= 0.5 for query in queries[:-1])
    assert sum(len(q.fresh) for q in queries) + sum(s.count for s in only("skipped", effects)) == 200


def test_the_state_stays_small_while_a_call_never_returns():
    state = State(stream="s")
    for index in range(500):
        state = Watcher().step(state, Observed(observation=frame(index, None))).state
    assert len(state.frames()) == QueueSettings().frames + 1


def test_an_unassessed_window_is_offered_once_more_and_then_missed():
    effects = play(Watcher(), [event(0), event(1, 100)], lambda q: FAILED if q.number < 2 else CLEAR)
    assert [(q.time, q.fresh) for q in only("query", effects)] == [(0, (0,)), (1, (0,)), (100, (1,))]
    assert [m.indexes for m in only("missed", effects)] == [(0,)]
    assert [(r.since, r.time) for r in only("recovered", effects)] == [(0, 100)]


def test_a_full_queue_is_blindness():
    watcher = Watcher(EveryTrigger(), queue=QueueSettings(events=4))
    effects = play(watcher, [event(i) for i in range(7)], latency=50)
    assert "queue.events" in only("blind", effects)[0].cause
    assert [m.indexes for m in only("missed", effects)] == [(1,), (2,)]
    assert len(only("recovered", effects)) == 1


def test_a_lost_source_is_blind_until_it_gives_something():
    lost = [Lost(time=5, cause="no signal"), Lost(time=9, cause="no signal")]
    effects = play(Watcher(), [frame(0), *lost, frame(1, time=95)])
    assert [(b.time, b.cause) for b in only("blind", effects)] == [(5, "no signal")]
    assert [(r.since, r.time) for r in only("recovered", effects)] == [(5, 95)]


def test_a_source_that_dies_unheard_goes_blind():
    effects = play(Watcher(), [frame(0), Tick(time=60)], state=State(stream="s", patience=10))
    assert [b.time for b in only("blind", effects)] == [10]


def test_an_alert_is_dated_when_the_reply_arrives():
    (alert,) = only("alert", play(Watcher(), [event(0)], lambda q: found("Fire"), latency=1.4))
    assert (alert.observed_at, alert.time) == (0, 1.4)


def test_a_fault_in_an_assessor_is_unassessed():
    effects = play(Watcher(), [event(0)], lambda query: 1 / 0)
    assert "ZeroDivisionError" in only("blind", effects)[0].cause


def live(watcher, inputs, answer, until):
    """A followed log on the wall's time, which is not over at `until`."""
    ticks = [Tick(time=second) for second in range(until)]
    stop = End(time=until, stopped=True)
    return play(
        watcher,
        [*sorted([*inputs, *ticks], key=lambda i: i.time), stop],
        answer,
        state=State(stream="s", waits_out_outages=True),
    )


def test_an_event_waits_out_an_outage_and_is_assessed_unaided():
    effects = live(Watcher(), [event(0)], lambda q: AWAY if q.time < 60 else found("Gas leak"), until=100)
    assert [e.type for e in effects if e.type in ("blind", "recovered", "alert", "missed")] == [
        "blind",
        "recovered",
        "alert",
    ]
    assert only("alert", effects)[0].time == 61


def test_past_the_hold_events_are_missed_but_the_stream_still_recovers_unaided():
    watcher = Watcher(queue=QueueSettings(hold=20))
    effects = live(watcher, [event(0), event(1, 5)], lambda q: AWAY if q.time < 200 else CLEAR, until=250)
    assert [m.indexes for m in only("missed", effects)] == [(0,)]
    assert len(only("recovered", effects)) == 1


@pytest.mark.parametrize("final", [False, True])
def test_an_event_that_the_model_cannot_take_spoils_no_other(final):
    def answer(query):
        return (
            Assessment.unassessed("foreign", final=final) if 1 in [o.index for o in query.window] else CLEAR
        )

    effects = play(Watcher(CountTrigger(n=3)), [event(i) for i in range(6)], answer)
    assert [m.indexes for m in only("missed", effects)] == [(1,)]


def test_a_camera_that_comes_back_is_asked_about_at_once():
    effects = play(
        Watcher(), [frame(0, None), Lost(time=1, cause="no signal"), frame(1, time=3), frame(2, time=9)]
    )
    assert [query.time for query in only("query", effects)][:2] == [0, 3]
