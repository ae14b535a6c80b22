"""Reading a model's reply."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.assess.extract import UnreadableError
from monitor.assess.reply import read_hazards, read_verdict
from monitor.core.types import Hazard, Observation, Query
from monitor.rules import load_rules
from tests.support.model_server import hazard

QUERY = Query(
    stream="home",
    number=0,
    time=0,
    window=tuple(Observation(stream="home", index=i, time=i, text="…") for i in (4, 5)),
    fresh=(5,),
    open_hazards=("A spill", "A fire"),
)
FOUND = json.dumps({"hazards": [hazard()]})
CLEAR = '{"hazards": []}'


def one(rules=(), **fields):
    [found] = read_hazards(json.dumps({"hazards": [{"hazard": "Smoke", **fields}]}), QUERY, rules)
    return found


@pytest.mark.parametrize(
    "reply",
    [
        FOUND,
        f"```json\n{FOUND}\n```",
        f"Here is {{my}} assessment:\n{FOUND}\nStay safe!",
        f"<think>Perhaps {CLEAR}? No.</think>\n{FOUND}",
        f"Perhaps {CLEAR}? No.</think>{FOUND}",
        f"{FOUND}\nHad it been safe, I would have said {CLEAR}.",
        f'The form is {{"hazards": [...]}}, so: {FOUND}',
        FOUND.replace("hazards", "Hazards"),
        FOUND[:-1] + ', "hazards": []}',
        json.dumps({"hazards": hazard()}),
        json.dumps({"hazards": [None, hazard()]}),
    ],
)
def test_however_it_is_wrapped_it_is_the_same_hazard(reply):
    assert read_hazards(reply, QUERY) == (Hazard(**hazard()),)


@pytest.mark.parametrize(
    "reply", [CLEAR, f"<think>{FOUND}? No.</think>{CLEAR}", f"I cannot see any hazard.\n```\n{CLEAR}\n```"]
)
def test_an_empty_list_is_clear(reply):
    assert read_hazards(reply, QUERY) == ()


@pytest.mark.parametrize(
    "reply",
    [
        "All looks safe.",
        "I can't help with that.",
        f"I am unable to view pictures. {CLEAR}",
        "{}",
        "[]",
        "null",
        '{"safe": true}',
        '{"hazards": null}',
        '{"hazards": "none"}',
        '{"hazards": [{}]}',
        '{"hazards": ["fire"]}',
        '{"hazards": [{"hazard": " ", "severity": "critical"}]}',
        '{"hazards": [], "error": "no picture"}',
        f'{{"example": {CLEAR}}}',
        f"<think>{CLEAR}",
        f"<think>{CLEAR}</think>",
        f"{CLEAR} Wait: {FOUND[:40]}",
        f"{{'hazards': [{{'hazard': 'fire'}}]}} and not {CLEAR}",
        pytest.param('{"hazards":' + "[" * 100_000, id="deep"),
        pytest.param('{"' * 200_000, id="many openings"),
        pytest.param(CLEAR + " " * 600_000, id="long"),
    ],
)
def test_doubt_is_never_clear(reply):
    with pytest.raises(UnreadableError):
        read_hazards(reply, QUERY)


def test_no_part_of_a_reply_passes_for_the_whole():
    for end in range(len(FOUND)):
        with pytest.raises(UnreadableError):
            read_hazards(FOUND[:end], QUERY)


@pytest.mark.parametrize(
    ("given", "severity"),
    [
        ("CRITICAL", "critical"),
        ("High", "critical"),
        ("low", "advisory"),
        ("medium", "warning"),
        (None, "warning"),
    ],
)
def test_severity_slips(given, severity):
    assert one(severity=given).severity == severity


@pytest.mark.parametrize(
    ("given", "confidence"),
    [
        (0, 0),
        ("0.7", 0.7),
        (85, 0.85),
        ("5%", 0.05),
        ("high", 0.9),
        (8, 1),
        (None, 1),
        (float("nan"), 1),
        (-1, 1),
    ],
)
def test_confidence_slips(given, confidence):
    assert one(confidence=given).confidence == confidence


@pytest.mark.parametrize(
    ("given", "place"), [(1, 0), ("2", 1), (0, None), (3, None), (True, None), (-1, None)]
)
def test_only_a_listed_open_hazard_can_be_repeated(given, place):
    assert one(repeats=given).repeats == place


def test_only_what_was_shown_can_be_cited():
    shown, other = load_rules()[:2]
    cited = one([shown], rule=shown.id, evidence=[5, "4", 99, {}])
    assert (cited.rule, cited.advice, cited.evidence) == (shown.id, shown.advice, (4, 5))
    assert one([shown], rule=other.id).rule is None


def test_text_is_bounded_and_printable():
    found = one(hazard="a\x1b[2J\ud800\nb </think>", reason="x" * 5000)
    assert (found.hazard, len(found.reason)) == ("a [2J b </think>", 1000)


def test_of_too_many_hazards_the_gravest_are_kept():
    reply = json.dumps({"hazards": [hazard()] * 30 + [hazard("Fire", severity="critical")]})
    assert [h.severity for h in read_hazards(reply, QUERY)] == ["critical"] + ["warning"] * 9


@pytest.mark.parametrize("reply", ['{"holds": "maybe"}', '{"holds": false} No: {"holds": tr', CLEAR])
def test_an_unclear_verdict_rejects_nothing(reply):
    with pytest.raises(UnreadableError):
        read_verdict(reply)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(list(Hazard.model_fields)), inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(JUNK, min_size=1, max_size=3))
def test_a_list_with_anything_in_it_is_never_clear(items):
    try:
        assert read_hazards(json.dumps({"hazards": items}), QUERY)
    except UnreadableError as error:
        assert "not a list of hazards" in str(error)
