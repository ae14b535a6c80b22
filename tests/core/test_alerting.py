import pytest

from monitor.core.inputs import Silence, Tick, Tune
from monitor.core.policies.alerting import StandardAlerting
from monitor.core.policies.triggers import EveryTrigger
from monitor.core.types import Assessment, Hazard
from monitor.core.watcher import Watcher
from tests.support.streams import CLEAR, event, found, only, play

FIRE, LEAK = found("Fire in the bin"), found("Gas leak")
GRAVE_FIRE = found("Fire in the bin", severity="critical")
DOWN = Assessment.unassessed("down", final=True)


def outcomes(answers, controls=(), **settings):
    """What becomes of each hazard, with one window a minute."""
    inputs = sorted([*(event(i, 60 * i) for i in range(len(answers))), *controls], key=lambda item: item.time)
    watcher = Watcher(EveryTrigger(), alerting=StandardAlerting(**settings))
    effects = play(watcher, inputs, lambda query: answers[query.fresh[-1]])
    return [e.severity if e.type == "alert" else e.why for e in effects if e.type in ("alert", "suppressed")]


@pytest.mark.parametrize(
    ("answers", "settings", "expected"),
    [
        pytest.param([FIRE, CLEAR, FIRE], {}, "warning repeat", id="a stray clear splits nothing"),
        pytest.param([FIRE, CLEAR, CLEAR, FIRE], {}, "warning warning", id="an ended hazard is new again"),
        pytest.param([FIRE, DOWN, DOWN, DOWN, FIRE], {}, "warning repeat", id="blind time ends nothing"),
        pytest.param([FIRE, LEAK], {"cooldown": 999}, "warning warning", id="another passes the cooldown"),
        pytest.param([FIRE, GRAVE_FIRE, FIRE], {}, "warning critical repeat", id="a worse one passes"),
        pytest.param([FIRE] * 3, {"cooldown": 100}, "warning repeat warning", id="told again after cooling"),
        pytest.param([FIRE] * 4, {"escalate_after": 100}, "warning repeat critical repeat", id="escalation"),
        pytest.param([LEAK, FIRE, GRAVE_FIRE], {"budget": 1}, "warning budget critical", id="budget"),
        pytest.param([found("Fire", confidence=0.4)], {}, "threshold", id="unsure"),
        pytest.param([FIRE], {"min_severity": "critical"}, "threshold", id="too mild"),
        pytest.param([FIRE, found("Bin alight!", repeats=0)], {}, "warning repeat", id="named as a repeat"),
        pytest.param([FIRE, found("Gas leak", repeats=7)], {}, "warning warning", id="a repeat of nothing"),
    ],
)
def test_what_reaches_the_person(answers, settings, expected):
    assert outcomes(answers, **settings) == expected.split()


def test_a_silence_expires_and_the_hazard_is_then_told():
    assert outcomes([CLEAR, FIRE, FIRE], [Silence(time=1, seconds=100)]) == ["silence", "warning", "repeat"]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        pytest.param([CLEAR, FIRE], "silence warning", id="with no further event"),
        pytest.param([FIRE, FIRE], "warning silence warning", id="told before, and going on"),
        pytest.param([CLEAR, FIRE, CLEAR, CLEAR], "silence", id="over by then"),
    ],
)
def test_a_hazard_that_outlasts_its_silence_is_told(answers, expected):
    for ending in (Silence(time=200, seconds=0), Tick(time=999)):
        assert outcomes(answers, [Silence(time=1, seconds=500), ending]) == expected.split()


def test_one_silence_can_be_lifted_or_shortened_alone():
    both = [Silence(time=1, seconds=999, hazard=title) for title in ("Fire in the bin", "Gas leak")]
    for change in ({"seconds": 0, "only": True}, {"seconds": 5}):
        controls = [*both, Silence(time=2, hazard="Gas leak", **change)]
        assert outcomes([CLEAR, FIRE, LEAK], controls) == ["silence", "warning"]


def test_a_silence_holds_nothing_graver_than_what_was_silenced():
    silence = Silence(time=1, seconds=999, hazard="Fire in the bin")
    assert outcomes([FIRE, GRAVE_FIRE], [silence]) == ["warning", "critical"]


def test_a_hazard_that_is_long_unseen_is_new_again():
    months = [event(i, i * 30 * 86_400) for i in range(3)]
    effects = play(Watcher(), months, lambda query: found("Water on burning oil", repeats=0))
    assert len(only("alert", effects)) == 3
    assert [query.open_hazards for query in only("query", effects)] == [()] * 3


def test_the_models_word_does_not_make_another_rule_a_repeat():
    assert outcomes([found("A", rule="a"), found("B", rule="b", repeats=0)]) == ["warning", "warning"]


def test_silencing_one_hazard_leaves_the_others():
    silence = Silence(time=1, seconds=999, hazard="Fire in the bin")
    assert outcomes([CLEAR, FIRE, LEAK], [silence]) == ["silence", "warning"]


def test_the_threshold_can_be_changed_while_running():
    unsure = found("Fire", confidence=0.4)
    assert outcomes([unsure, unsure], [Tune(time=1, threshold=0.3)]) == ["threshold", "warning"]


def test_the_budget_is_spent_on_the_worst_hazard():
    both = Assessment(hazards=(Hazard(hazard="Dust", severity="advisory"), Hazard(hazard="Gas leak")))
    effects = play(Watcher(alerting=StandardAlerting(budget=1)), [event(0)], lambda query: both)
    assert [alert.hazard for alert in only("alert", effects)] == ["Gas leak"]
