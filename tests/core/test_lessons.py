"""A false-alarm mark holds the very line that was marked, and nothing else."""

import pytest

from monitor.core.inputs import Teach
from monitor.core.policies.lessons import Lesson
from monitor.core.policies.repeats import same_hazard
from monitor.core.policies.triggers import EveryTrigger
from monitor.core.types import Assessment, Hazard
from monitor.core.watcher import Watcher
from tests.support.streams import event, frame, only, play

LINE = "Smoke in the kitchen from Noor's toast at 07:40, 2 slices"
SMOKE = Hazard(hazard="Smoke indoors", rule="smoke")
TAUGHT = Teach(time=0, lessons=(Lesson(alert="a", hazard=SMOKE, lines=(LINE,)),))


def outcomes(*inputs, hazard=SMOKE):
    effects = play(Watcher(trigger=EveryTrigger()), inputs, lambda query: Assessment(hazards=(hazard,)))
    return [
        getattr(e, "why", "alert")
        for e in effects
        if e in only("alert", effects) + only("suppressed", effects)
    ]


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        (LINE, "taught"),
        ("smoke in the kitchen from Noor’s toast at 8:15 am - 2 slices!", "taught"),
        (LINE.replace("Noor", "Ben"), "alert"),
        (LINE.replace("toast", "sofa"), "alert"),
        (LINE.replace("2 slices", "-2 slices"), "alert"),
        (LINE.replace("2 slices", "20 slices"), "alert"),
        (LINE.replace("from", "not from"), "alert"),
        (f"{LINE} and curtains", "alert"),
        ("Smoke in the bedroom", "alert"),
    ],
)
def test_which_lines_are_held(line, outcome):
    assert outcomes(TAUGHT, event(0, text=line)) == [outcome]


@pytest.mark.parametrize("changes", [{"severity": "critical"}, {"hazard": "Gas leak", "rule": "gas"}])
def test_a_graver_or_another_hazard_is_never_held(changes):
    assert outcomes(TAUGHT, event(0, text=LINE), hazard=SMOKE.model_copy(update=changes)) == ["alert"]


@pytest.mark.parametrize(
    "seen", [frame(0), event(0, text=LINE).model_copy(update={"entity": "haze", "state": "on"})]
)
def test_frames_and_signals_are_never_held(seen):
    assert outcomes(TAUGHT, seen) == ["alert"]


def test_the_real_thing_is_no_repeat_of_a_false_alarm():
    assert outcomes(event(0, text=LINE), TAUGHT, event(1, text="Smoke pours from the loft")) == [
        "alert",
        "alert",
    ]


def test_a_lesson_is_taken_back():
    forgotten = Teach(time=0, lessons=())
    assert outcomes(TAUGHT, event(0, text=LINE), forgotten, event(1, text=LINE)) == ["taught", "alert"]


def test_two_quoted_lines_are_two_hazards():
    man, woman = (Hazard(hazard=f"Needs a look: “A {who} is on the roof”") for who in ("man", "woman"))
    assert (same_hazard(man, woman), same_hazard(man, man)) == (False, True)
