"""What a stream's timeline shows, live and after a restart, and the count of open alerts."""

from dataclasses import replace

import pytest

from monitor.core.effects import Assessed, Blind, Ended, Ongoing, Recovered, Suppressed
from monitor.core.inputs import Observed, Regained, Restarted, Silence
from monitor.core.scene import ZoneFact
from monitor.core.state import State
from monitor.core.types import NO_QUERY, Hazard, Observation, Query
from monitor.core.watcher import Watcher
from monitor.engine.hub import Hub
from monitor.status.banner import banner
from monitor.status.timeline import MAX_MOMENTS
from tests.support.streams import CLEAR
from tests.support.targets import alert, running_hub, step

AT = {"stream": "hall", "time": 0}


def look(number, *zones):
    seen = Observation(index=number, frame="key", zones=zones, **AT)
    query = Query(number=number, window=[seen], fresh=[number], **AT)
    return Assessed(query=query, assessment=CLEAR, **AT)


def told(id_, hazard, query=NO_QUERY):
    return alert(id_).model_copy(update={"hazard": hazard, "query": query})


def held(hazard, why, query=NO_QUERY):
    return Suppressed(query=query, hazard=Hazard(hazard=hazard), why=why, **AT)


def moments(*effects):
    (hub := Hub()).publish(step(*effects))
    return hub.status.streams["hall"].timeline.moments


def bars(hub):
    return [(moment.kind, moment.note) for moment in hub.status.streams["hall"].timeline.moments]


def play(hub, state, *inputs):
    for happened in inputs:
        hub.publish(stepped := Watcher().step(state, happened))
        state = stepped.state
    return state


def smoke(state):
    seen = Observation(index=0, entity="binary_sensor.smoke", state=state, device_class="smoke", **AT)
    return Observed(observation=seen)


def test_an_alert_stays_on_the_timeline_while_clear_windows_fold():
    found = [held("Smoke", "repeat", 7), told("a", "Fire", 7), held("Steam", "threshold", 7)]
    shown = moments(*map(look, range(8)), *found, *map(look, range(8, 1000)))
    assert (len(shown), sum(m.count for m in shown)) == (MAX_MOMENTS, 1000)
    assert [(m.kind, m.count, m.note) for m in shown[:2]] == [("clear", 7, ""), ("alert", 1, "Fire")]


def test_no_window_and_no_alert_drops_off_a_timeline_full_of_alerts():
    shown = moments(*(e for n in range(300) for e in [look(n), told(str(n), "Fire", n)][: 2 - n % 2]))
    assert sum(moment.count for moment in shown) == 300
    assert [id_ for moment in shown for _, id_ in moment.alerts] == [str(n) for n in range(0, 300, 2)]
    assert all(moment.kind == "alert" for moment in shown if moment.alerts)


def test_old_zone_alerts_fold_only_with_their_like_and_never_over_a_blind_stretch():
    effects = []
    for n in range(40):
        effects += [told(f"stairs {n}", "stairs"), told(f"stairs {n}b", "stairs"), told(f"pool {n}", "pool")]
        effects += [Blind(cause="unplugged", **AT), Recovered(since=0, **AT)]
    shown = moments(*effects)
    assert all(id_.startswith(moment.note) for moment in shown for _, id_ in moment.alerts)
    notes = [moment.note for moment in shown for _ in range(moment.count)]
    assert notes == (["stairs", "stairs", "pool", "unplugged"] * 40)[-len(notes) :]
    assert len(notes) > MAX_MOMENTS


async def test_no_bar_is_green_while_a_zone_or_a_sensor_is_dangerous_even_after_a_restart(tmp_path):
    gate = ZoneFact(name="gate", box=(0, 0, 1, 1), hazard="The gate is open", confidence=1)
    async with running_hub(tmp_path) as live:
        live.publish(step(look(0, gate), look(1), Ongoing(hazard=True, **AT), look(2)))
    async with running_hub(tmp_path) as later:
        expected = [("ongoing", "The gate is open"), ("clear", ""), ("ongoing", "a sensor's hazard")]
        assert bars(live) == bars(later) == expected


def test_a_silenced_alarm_leaves_a_bar_and_so_does_its_alert_when_the_silence_is_lifted():
    inputs = Silence(time=0, seconds=60), smoke("on"), Silence(time=1, seconds=0)
    play(hub := Hub(), State(stream="hall"), *inputs)
    assert [kind for kind, _ in bars(hub) if kind != "asked"] == ["suppressed", "alert"]


def test_an_alert_whose_window_is_no_longer_the_newest_has_a_bar_of_its_own():
    assert [m.alerts for m in moments(look(0), look(1), told("a", "Fire", 0))] == [[], [], [(None, "a")]]


async def test_a_new_file_with_an_old_ones_name_starts_its_own_timeline(tmp_path):
    for epoch, effects in {"old": [look(0), told("a", "Fire", 0)], "new": [look(0)]}.items():
        async with running_hub(tmp_path) as live:
            live.publish(replace(step(*effects, Ended(**AT)), state=State(stream="hall", epoch=epoch)))
    async with running_hub(tmp_path) as later:
        assert bars(live) == bars(later) == [("clear", "")]


def test_a_sensor_stream_stands_after_a_restart_as_it_stood_before():
    for state, standing in (("off", "clear"), ("on", "hazard")):
        saved = play(Hub(), State(stream="hall", waits_out_outages=True), smoke(state))
        play(hub := Hub(), saved, Restarted(down=5, **AT), Regained(time=5))
        assert hub.status.standings() == {"hall": standing}


@pytest.mark.parametrize(
    ("usual", "waited", "standing"), [(3, 4, "clear"), (3, 6, "waiting"), (20, 8, "waiting")]
)
def test_a_camera_is_not_waiting_while_its_model_takes_the_usual_time(usual, waited, standing):
    answered = look(0).model_copy(update={"assessment": CLEAR.model_copy(update={"latency": usual})})
    (hub := Hub()).publish(step(answered))
    hub.publish(step(look(1).query))
    stream = hub.status.streams["hall"]
    assert stream.standing(stream.asked_at + waited) == standing


async def test_open_alerts_that_no_longer_fit_on_the_page_are_still_counted(tmp_path):
    async with running_hub(tmp_path) as live:
        live.publish(step(*(alert(str(n)) for n in range(215))))
    async with running_hub(tmp_path) as later:
        assert banner(live.status).headline == banner(later.status).headline == "215 open alerts"
        for id_ in [*later.status.cards, "0"]:
            later.mark(id_, "acknowledged")
        assert banner(later.status).headline == "14 open alerts"
