"""Zones, from drawn pictures through the intake and the Watcher."""

import threading

import pytest

from monitor.assess.prompt import hazards_parts
from monitor.config.settings import load_config
from monitor.core.errors import InputError
from monitor.core.inputs import Silence
from monitor.core.policies.alerting import StandardAlerting
from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.triggers import EveryTrigger
from monitor.core.readings import Reading
from monitor.core.types import Assessment, Observation
from monitor.core.watcher import Watcher
from monitor.engine.intake import Intake
from monitor.perception.settings import VideoSettings, Zone
from monitor.perception.zone_models import Lazy
from tests.support.scenes import STAIRS, ColourFinder, alerts_on, observe, scene, thing, walk, zoning_of
from tests.support.streams import found, only, play

APPROACH = walk(0.1, 0.8, 11)  # It crosses the stairs' edge at 4.3 s.
SLOW_GATE = Watcher(GateTrigger(motion_gap=15))  # So that mere movement does not open it.


def stairs(**changes):
    return Zone(**STAIRS.model_dump() | changes)


def test_an_approach_alerts_once_before_the_arrival_with_the_seconds_left():
    zone = stairs(reason="They are steep.", advice="Shut the gate.", severity="critical")
    (alert,) = alerts_on(APPROACH + APPROACH[-1:] * 30, zone)
    assert (alert.hazard, alert.advice, alert.severity) == (zone.hazard, "Shut the gate.", "critical")
    assert 1 <= 4.3 - alert.time <= 2.1
    assert alert.arrives_in == pytest.approx(4.3 - alert.time, abs=0.3)
    assert alert.reason == f"They are steep. A person is about {alert.arrives_in:g} s from the zone “stairs”."


def test_a_frail_walker_is_warned_as_early():
    (alert,) = alerts_on(walk(0.5, 0.71, 15), STAIRS)  # It crosses the edge at 6.7 s.
    assert 1 <= 6.7 - alert.time <= 2.1


@pytest.mark.parametrize(
    "pictures",
    [
        pytest.param(walk(0.1, 0.95, 12, y=0.6), id="passes behind it"),
        pytest.param(walk(0.65, 0.1, 9), id="walks away"),
        pytest.param([scene(thing(0.65 + 0.01 * (n % 2))) for n in range(12)], id="sways beside it"),
        pytest.param([scene(thing(0.65 + 0.015 * abs(n % 4 - 2))) for n in range(12)], id="rocks beside it"),
        pytest.param(walk(0.1, 0.8, 11, label="cat", height=0.1), id="is not watched for"),
    ],
)
def test_no_alert_for_one_who(pictures):
    assert alerts_on(pictures, STAIRS) == []


STANDS = 0.58, 0.4, 0.66, 0.85


@pytest.mark.parametrize(
    ("poses", "zone"),
    [
        pytest.param(
            [(0.59, 0.5, 0.74, 0.85), (0.6, 0.62, 0.84, 0.85)], STAIRS.rectangle, id="bends over it"
        ),
        pytest.param([(0.58, 0.4, 0.86, 0.85)], STAIRS.rectangle, id="waves toward it"),
        pytest.param([(0.58, 0.3, 0.66, 0.75)], (0.5, 0.6, 0.8, 0.8), id="jumps in front of it"),
        pytest.param([(0.58, 0.4, 0.66, 0.65)], (0.5, 0.5, 0.8, 0.7), id="has their legs hidden"),
    ],
)
def test_no_alert_for_one_who_stays_beside_it_and(poses, zone):
    pictures = [scene(("person", box)) for box in ([STANDS] * 4 + poses + poses[-2::-1]) * 2]
    assert alerts_on(pictures, stairs(rectangle=zone)) == []


def test_one_who_has_bent_and_then_walks_on_is_warned_of():
    bending = [
        scene(("person", box)) for box in [(0.26, 0.4, 0.34, 0.85)] * 3 + [(0.27, 0.6, 0.45, 0.85)] * 2
    ]
    (alert,) = alerts_on(bending + walk(0.3, 0.8, 8), STAIRS)  # It crosses the edge at 5.3 s.
    assert alert.time <= 4.3


def test_one_who_falls_into_it_from_beside_it_and_lies_there_is_told():
    pictures = [scene(("person", box)) for box in [STANDS] * 8 + [(0.6, 0.7, 0.88, 0.85)] * 8]
    (alert,) = alerts_on(pictures, STAIRS)
    assert alert.time <= 4 + 2.5


@pytest.mark.parametrize(("stirs", "times"), [(False, []), (True, [3])])
def test_a_small_doubtful_figure_is_a_person_once_it_stirs(stirs, times):
    finder = ColourFinder(score=0.9)
    pictures = [scene(thing(0.8 + 0.01 * (stirs and n >= 6), width=0.03, height=0.12)) for n in range(9)]
    effects = play(Watcher(), observe(pictures, zoning_of(STAIRS, finder=finder)))
    assert [alert.time for alert in only("alert", effects)] == times
    assert stirs or len(finder.looks) <= 3  # A post must not keep the detector busy.


def test_a_body_in_front_of_the_zone_counts_only_where_no_feet_are_seen():
    shelf = stairs(rectangle=(0.7, 0.45, 0.9, 0.6))
    assert alerts_on(APPROACH, shelf) == []
    assert len(alerts_on(APPROACH, stairs(rectangle=shelf.rectangle, by="body"))) == 1
    (alert,) = alerts_on(walk(0.25, 0.6, 8, y=1.0, width=0.3, height=0.8), shelf)
    assert alert.arrives_in >= 1


def test_a_desk_webcam_works_again_after_someone_stood_back():
    shelf = stairs(rectangle=(0.7, 0.45, 0.9, 0.6))
    seated = {"y": 1.0, "width": 0.3, "height": 0.8}
    pictures = walk(0.2, 0.3, 4) + walk(0.25, 0.25, 12, **seated) + walk(0.25, 0.6, 8, **seated)
    assert len(alerts_on(pictures, shelf)) == 1


def test_a_retake_alerts_again():
    take = APPROACH + walk(0.8, 0.1, 8)
    assert len(alerts_on(take * 2, STAIRS)) == 2


def test_being_in_alerts_at_once_or_after_its_time():
    cat = [scene()] * 2 + [scene(thing(0.8, label="cat", height=0.1))] * 12
    (at_once,) = alerts_on(cat, stairs(objects=["Cat"], when="inside"))
    (later,) = alerts_on(cat, stairs(objects=["cat"], after=4))
    assert (at_once.time, later.time) == (1, 5)
    assert later.reason == "A cat has been in the zone “stairs” for 4 s."


def test_occupancy_is_a_signal_even_if_the_zone_never_alerts():
    seen = observe(APPROACH + [scene()] * 9, zoning_of(stairs(when="never")))
    assert [seen[n].signals["zone.stairs"] for n in (0, 10, 19)] == ["off", "on", "off"]
    assert only("alert", play(Watcher(), seen)) == []


def test_a_zone_waits_for_no_model():
    (prompt,) = alerts_on(APPROACH, STAIRS)
    (despite,) = alerts_on(APPROACH, STAIRS, answer=lambda query: Assessment.unassessed("down"), latency=60)
    assert despite.time == prompt.time


def test_a_model_neither_ends_a_zones_hazard_nor_holds_it_back():
    hasty = Watcher(EveryTrigger(), alerting=StandardAlerting(linger=0, clear_after=1))
    assert len(alerts_on(APPROACH + APPROACH[-1:] * 30, STAIRS, watcher=hasty)) == 1
    alerts = alerts_on(APPROACH, STAIRS, answer=lambda query: found(STAIRS.hazard))
    assert [alert.rule for alert in alerts] == [None, "zone:stairs"]


@pytest.mark.parametrize(("stays", "times"), [(True, [12]), (False, [])])
def test_a_silenced_hazard_is_told_afterwards_only_if_it_goes_on(stays, times):
    seen = observe(APPROACH + [APPROACH[-1] if stays else scene()] * 18, zoning_of(STAIRS))
    effects = play(Watcher(), [Silence(time=0, seconds=12), *seen])
    assert [alert.time for alert in only("alert", effects)] == times


def test_an_approach_opens_the_gate_and_the_prompt_names_the_zone():
    seen = observe(APPROACH, zoning_of(STAIRS))
    bare = [o.model_copy(update={"tracks": (), "zones": ()}) for o in seen]
    assert [q.time for q in only("query", play(SLOW_GATE, bare))] == [0, 5]
    effects = play(SLOW_GATE, seen)
    query = only("query", effects)[1]
    assert query.time <= only("alert", effects)[0].time
    prompt = "".join(part for part in hazards_parts(query, {}, ()) if isinstance(part, str))
    assert "stairs [0.70, 0.70, 0.90, 0.95]: Heading for the open stairs. At index" in prompt


def test_a_new_object_opens_the_gate_in_a_busy_scene():
    cup = thing(0.5, 0.3, "cup", 0.04, 0.08)
    pictures = [scene(thing(0.1 + 0.1 * (n % 2), 0.6), *[cup] * (n >= 8)) for n in range(14)]
    effects = play(SLOW_GATE, observe(pictures, zoning_of(STAIRS)))
    assert [q.time for q in only("query", effects)] == [0, 4, 6.5]


def test_the_detector_is_spent_only_where_and_when_something_moves():
    finder = ColourFinder()
    small = {"label": "cat", "width": 0.05, "height": 0.08}
    pictures = [scene(thing(0.1, **small))] * 10 + walk(0.15, 0.2, 2, **small)
    seen = observe(pictures, zoning_of(STAIRS, finder=finder))
    assert [shape[1] < 400 for shape in finder.looks] == [False, True, True]
    (cat,) = seen[-1].tracks
    assert (cat.id, cat.point) == (0, pytest.approx((0.2, 0.85), abs=0.01))


def test_fast_frames_are_followed_between_detections():
    finder = ColourFinder()
    seen = observe(walk(0.2, 0.4, 21), zoning_of(STAIRS, finder=finder), fps=10)
    assert len(finder.looks) == 6
    assert [o.tracks[0].point[0] for o in seen] == pytest.approx([0.2 + n / 100 for n in range(21)], abs=0.01)


def test_two_people_who_cross_keep_their_tracks():
    pictures = [scene(thing(0.1 + 0.09 * n, 0.5), thing(0.9 - 0.09 * n, 0.98)) for n in range(9)]
    seen = observe(pictures, zoning_of(STAIRS))
    assert len({(track.id, track.point[1] > 0.7) for o in seen for track in o.tracks}) == 2


def test_a_camera_with_no_zone_never_asks_for_the_detector():
    zoning = zoning_of(stairs(stream="another"))
    zoning.models.detector = None
    assert {(o.tracks, o.zones) for o in observe(APPROACH, zoning)} == {((), ())}


def test_a_live_camera_goes_on_while_the_detector_loads_and_says_so():
    zoning, ready = zoning_of(STAIRS), threading.Event()
    zoning.models.detector = Lazy(lambda: ready.wait() and ColourFinder())
    intake = Intake("s", VideoSettings(), zoning=zoning)
    first = intake.admit(Reading(time=0, image=scene()), wall=0).observation
    ready.set()
    zoning.models.detector.get(wait=True)
    second = intake.admit(Reading(time=1, image=scene()), wall=1).observation
    effects = play(Watcher(), [first, second])
    assert "the detector is loading" in only("blind", effects)[0].cause
    assert first.signals["zone.stairs"] == "unavailable"
    assert only("recovered", effects)[0].time == 1


def test_a_failing_detector_is_blind_and_not_safe():
    finder = ColourFinder()
    finder.detect = lambda picture: 1 / 0
    (blind,) = only("blind", play(Watcher(), observe(APPROACH, zoning_of(STAIRS, finder=finder))))
    assert blind.cause == "the zone 'stairs' is not being watched: the detector failed (ZeroDivisionError)"


def test_an_object_that_the_detector_lacks_is_refused():
    with pytest.raises(InputError, match=r"watches for 'cats'.*try 'cat'"):
        zoning_of().models.load([stairs(objects=["cats"])])


def test_facts_survive_json_and_other_observations_carry_none():
    seen = observe(APPROACH, zoning_of(STAIRS))[7]
    assert Observation.model_validate_json(seen.model_dump_json()) == seen
    assert not {"tracks", "zones", "flaw"} & set(observe([scene()], zoning_of())[0].model_dump())


def test_the_encoders_score_does_not_hide_the_fall_cue():
    falling = [scene(thing(0.3 + n / 10, height=0.7 - n / 7, width=0.15)) for n in range(5)]

    def risks(scorer):
        intake = Intake("s", VideoSettings(), risk=scorer)
        return [intake.admit(Reading(time=n / 2, image=p)).observation.risk for n, p in enumerate(falling)]

    assert risks(lambda *_: 0.1)[-1] == risks(None)[-1] > 0.5
    assert risks(lambda *_: 0.1)[0] == 0.1


@pytest.mark.parametrize(
    ("zones", "complaint"),
    [
        ([{"name": "a"}], "a zone needs either a rectangle or a polygon"),
        ([{"name": "a", "rectangle": [0, 0, 1, 1]}] * 2, "two zones of one stream are named 'a'"),
        ([{"name": "a", "rectangle": [0, 0, 1, 1], "safe": ["x"]}], "both safe and dangerous examples"),
    ],
)
def test_a_zone_that_could_not_work_is_refused(zones, complaint):
    with pytest.raises(InputError, match=complaint):
        load_config(None, {"zones": zones})
