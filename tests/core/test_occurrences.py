"""Only the same occurrence is held back, as a repeat or by a silence. Another of its kind is told."""

import json
import random
from pathlib import Path

import pytest

from monitor.core.inputs import Lost, Silence
from monitor.core.policies.triggers import EveryTrigger
from monitor.core.types import Assessment, Hazard
from monitor.core.watcher import Watcher
from tests.support.streams import event, found, frame, only, play

FALL = {"hazard": "Someone has fallen", "severity": "critical"}
TABLETS = {"hazard": "Wrong tablets taken", "severity": "warning"}
LEE, COLE = "Mr Lee has fallen.", "Mrs Cole has fallen."


def line(text, kind, place=None, **changes):
    return text, place, Hazard(**kind | changes)


def told(*lines, silence=None, gap=60):
    """The numbers of the lines that raise an alert. A silence comes after the first."""
    inputs = [
        event(n, gap * n, text).model_copy(update={"location": place})
        for n, (text, place, _) in enumerate(lines)
    ]
    inputs[1:1] = [Silence(time=1, seconds=9999, hazard=silence)] if silence else []
    effects = play(
        Watcher(EveryTrigger()), inputs, lambda query: Assessment(hazards=lines[query.fresh[-1]][2:])
    )
    return [alert.index for alert in only("alert", effects)]


@pytest.mark.parametrize("silenced", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(line(LEE, FALL), line(COLE, FALL), id="another line"),
        pytest.param(line(LEE, FALL, rule="fall"), line(COLE, FALL, rule="fall"), id="under one rule"),
        pytest.param(line(LEE, FALL), line(COLE, FALL, evidence=(0,)), id="citing only the old line"),
        pytest.param(line(LEE, FALL), line(COLE, FALL, repeats=0), id="another person, called a repeat"),
        pytest.param(
            line("Fall", FALL, "Room 4"), line("Fall", FALL, "Room 9", repeats=0), id="another room"
        ),
        pytest.param(line("Mr Lee took two", TABLETS), line("Mrs Cole took two", TABLETS), id="not critical"),
        pytest.param(
            line("oil smokes", FALL, hazard="Pan of oil smoking"),
            line("he has stopped breathing", FALL, hazard="Not breathing", repeats=0),
            id="another emergency, called a repeat",
        ),
        pytest.param(
            line("he climbs", TABLETS, hazard="Child climbing a shelf"),
            line("he chews", TABLETS, hazard="Child chewing a battery", repeats=0),
            id="another act, called a repeat",
        ),
    ],
)
def test_a_new_occurrence_is_told(first, second, silenced):
    assert told(first, second, silence=first[2].hazard if silenced else None) == [0, 1]


@pytest.mark.parametrize("silenced", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(line("10:00 FALL, bed 2", FALL), line("10:01 fall: bed 2!", FALL), id="the same line"),
        pytest.param(line(LEE, FALL), line("Mr Lee is still down.", FALL, repeats=0), id="the model agrees"),
        pytest.param(
            line("took the wrong ones", TABLETS), line("took two of them", TABLETS), id="not critical"
        ),
    ],
)
def test_one_that_goes_on_is_told_once(first, second, silenced):
    assert told(first, second, silence=first[2].hazard if silenced else None) == [0]


def test_held_lines_do_not_prolong_a_hazard():
    assert told(*[line(LEE, TABLETS)] * 4, gap=1500) == [0, 3]


def test_the_same_emergency_line_after_a_pause_is_a_second_emergency():
    assert told(*[line("Fall detected", FALL)] * 2, gap=2700) == [0, 1]


def test_lines_that_begin_with_other_names_are_other_occurrences():
    assert told(*(line(f"{name} fell.", FALL, severity="warning") for name in ("Mary", "John", "Peter"))) == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize(("back_at", "alerts"), [(20, 1), (2400, 2)])
def test_what_a_camera_sees_after_it_was_long_blind_is_told(back_at, alerts):
    inputs = [frame(0), Lost(time=1, cause="unplugged"), frame(1, time=back_at)]
    effects = play(Watcher(EveryTrigger()), inputs, lambda query: Assessment(hazards=(Hazard(**FALL),)))
    assert len(only("alert", effects)) == alerts


@pytest.mark.parametrize("both", [False, True], ids=["alone, called a repeat", "beside the first"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Pan of oil smoking", "Person not breathing"),
        ("Pan of oil smoking", "Toddler pulling the pan off the stove"),
        ("Man fallen on the floor", "Woman fallen on the floor"),
        ("Fire in the kitchen", "Woman caught fire"),
        ("Wet floor", "Person slipped on the wet floor"),
    ],
)
def test_a_hazard_that_has_reached_a_person_is_told(first, second, both):
    old = Hazard(hazard=first, severity="critical", repeats=0)
    new = Hazard(hazard=second, reason="It is by the pan.", severity="critical", repeats=None if both else 0)
    answers = (old,), (old, new) if both else (new,)
    effects = play(
        Watcher(EveryTrigger()), [frame(0), frame(1)], lambda q: Assessment(hazards=answers[q.number])
    )
    assert [alert.hazard for alert in only("alert", effects)] == [first, second]


def test_each_emergency_under_a_silence_of_everything_is_told_when_it_ends():
    inputs = [Silence(time=0, seconds=99), event(0, 1, LEE), event(1, 2, COLE), Silence(time=9, seconds=0)]
    effects = play(Watcher(EveryTrigger()), inputs, lambda query: Assessment(hazards=(Hazard(**FALL),)))
    assert [alert.evidence[0].text for alert in only("alert", effects)] == [LEE, COLE]


@pytest.mark.parametrize(
    ("titles", "severity", "alerts"),
    [
        (
            ["Knife at the counter's edge", "Knife overhanging the worktop", "Unattended knife"],
            "warning",
            1,
        ),
        (["Pan of oil smoking", "Person not breathing"], "critical", 2),
        (["Pan of oil smoking", "Pan of oil on fire"], "critical", 2),
    ],
)
def test_on_a_camera_the_models_word_counts_if_it_speaks_of_the_same_thing(titles, severity, alerts):
    def answer(query):
        return Assessment(hazards=(Hazard(hazard=titles[query.number], severity=severity, repeats=0),))

    effects = play(Watcher(EveryTrigger()), [frame(n) for n in range(len(titles))], answer)
    assert len(only("alert", effects)) == alerts


# What a large model called the same scenes, in separate draws in which it was shown no open hazard.
REWORDINGS = json.loads(Path(__file__).with_name("rewordings.json").read_text())


@pytest.mark.parametrize("scene", REWORDINGS)
@pytest.mark.parametrize(("motion", "says_so"), [(0.05, True), (0.0, False)], ids=["busy", "still"])
def test_a_hazard_that_stands_for_ten_minutes_in_a_large_models_words_is_told_at_most_twice(
    scene, motion, says_so
):
    draw = random.Random(0)

    def answer(query):
        repeats = len(query.open_hazards) - 1 if says_so and query.open_hazards else None
        return Assessment(hazards=(Hazard(**draw.choice(REWORDINGS[scene]), repeats=repeats),))

    effects = play(Watcher(EveryTrigger()), [frame(n, motion, time=4 * n) for n in range(150)], answer)
    assert 1 <= len(only("alert", effects)) <= 2


@pytest.mark.parametrize(
    ("motion", "second"),
    [
        pytest.param(0.05, ["Child grabbing the knife"], id="something moved"),
        pytest.param(0.0, ["Child grabbing the knife", "Knife on the counter"], id="both are named"),
        pytest.param(0.0, ["Child climbing to the window"], id="another thing"),
    ],
)
def test_a_new_hazard_is_not_taken_for_a_rewording(motion, second):
    answers = found("Knife on the counter"), found(*second)
    effects = play(Watcher(EveryTrigger()), [frame(0), frame(1, motion)], lambda query: answers[query.number])
    assert [alert.hazard for alert in only("alert", effects)] == ["Knife on the counter", second[0]]
