import pytest

from monitor.core.inputs import Silence, Tune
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
    assert outcomes([CLEAR, FIRE, FIRE], [Silence(time=1, seconds=100)]) == ["silence", "warning"]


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
