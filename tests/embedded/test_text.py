import json
import re

import pytest

from monitor.core.errors import InputError
from monitor.core.types import Query
from monitor.rules import Rule, load_rules
from tests.support.commands import objects, run
from tests.support.model_server import ModelServer
from tests.support.streams import event

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.embedded

from monitor.assess.embedded.cues import CueMatcher  # noqa: E402
from monitor.assess.embedded.naming import PassageEvidence, name_hazards  # noqa: E402
from monitor.assess.embedded.ranker import VECTORS, RuleFit, rule_text  # noqa: E402
from monitor.assess.embedded.text import TextChecker  # noqa: E402
from monitor.assess.embedded.triage import OTHER, WEIGHTS, Finding, Heads  # noqa: E402
from monitor.models.claim_encoder import ClaimEncoder  # noqa: E402

KILN = Rule(
    id="kiln",
    topic="user",
    hazard="Opening a hot kiln",
    situation="The kiln is hot.",
    act="Someone opens its lid.",
    reason="Hot air burns the face.",
    advice="Keep it shut.",
)


@pytest.fixture(scope="module")
def checker():
    return TextChecker.load((*load_rules(), KILN))


def query(*texts):
    window = tuple(event(i, text=text) for i, text in enumerate(texts))
    return Query(stream="s", number=0, time=0, window=window, fresh=(len(texts) - 1,))


def told(checker, *texts):
    return " ".join(h.hazard.lower() for h in checker.check(query(*texts)) if h.confidence >= 0.5)


def test_the_demo_warns_of_its_three_hazards_and_nothing_else():
    done = run("demo", "--json")
    assert done.returncode == 0
    alerts = objects(done.stdout, "alert")
    assert [alert["index"] for alert in alerts] == [3, 6, 9]
    assert all(
        word in a["hazard"].lower() for word, a in zip(("bleach", "oil", "charcoal"), alerts, strict=True)
    )


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Tom puts a bowl covered in aluminium foil into the microwave and presses start.", "microwave"),
        ("The smoke alarm is sounding in the hallway.", "alarm"),
        ("Mrs Lee found lying on the bathroom floor, not responding.", "collapsed"),
        ("There is a fire in the kitchen", "on fire"),
        ("Mum has fallen and can't get up", "fallen"),
        ("Smoke alarm triggered\nSensor 4", "smoke"),
        ("Heat alarm triggered in garage", "fire"),
        ("Ana opens the lid of the hot kiln.", "kiln"),
    ],
)
def test_a_plain_hazard_is_told(checker, text, word):
    assert word in told(checker, text)


@pytest.mark.parametrize(
    "text",
    [
        "Tom heats a bowl of soup in the microwave.",
        "Smoke alarm battery low",
        "No smoke detected",
        "Ana folds the towels.",
        "12345",
        "Tested smoke alarm, OK",
        "Van de Berg arrives",
        "Stove on",
    ],
)
def test_ordinary_life_is_not(checker, text):
    assert told(checker, text) == ""


def test_an_emergency_outranks_the_rules_on_mishandling_it(checker):
    (hazard,) = checker.check(query("The child is choking"))
    assert (hazard.hazard, hazard.severity) == ("Someone is choking", "critical")
    assert "back blows" in hazard.advice


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("Mrs Hill was given Mr Dunn's tablets this morning by mistake.", "breathing"),
        ("Sam is going swimming alone in the reservoir after a few beers.", "drowning"),
        ("She left the baby in the bath to answer the door.", "drowning"),
        ("He smokes in bed every night.", "on fire|breathe"),
        ("Grandad is standing on a wobbly chair to reach the shelf.", "fallen"),
        ("Has the resident fallen today? No", "."),
        ("Is anyone choking? No.", "."),
    ],
)
def test_an_emergency_is_named_only_if_the_line_shows_it(checker, text, wrong):
    titles = [h.hazard.partition(": “")[0] for h in checker.check(query(text)) if h.confidence >= 0.5]
    assert not re.search(wrong, " ".join(titles))


def test_a_rule_on_preventing_an_emergency_does_not_hide_it():
    rule = next(
        rule for rule in load_rules() if rule.hazard == "Leaving cleaners near a person with dementia"
    )
    kinds = {"emergency.poisoning": 0.4, "emergency.fumes": 0.3}
    signs = PassageEvidence(
        "He drank it.", True, Finding("He drank it.", 7, 7, kinds), RuleFit(rule, 4, 4, True, 0)
    )
    (hazard,) = name_hazards(signs, {})
    assert (hazard.hazard, hazard.severity) == ("Needs a look: “He drank it.”", "critical")


def test_no_on_a_form_can_be_the_emergency(checker):
    assert "not breathing" in told(checker, "Is he breathing? No")


@pytest.mark.parametrize(
    "line", ["The child is choking", "She mixes bleach with ammonia cleaner in a bucket."]
)
def test_an_alert_quotes_its_line(checker, line):
    (hazard,) = checker.check(query(line))
    assert f"“{line}”" in hazard.reason and line not in hazard.hazard


def test_an_account_names_no_rule_but_quotes_the_sentence(checker):
    act = "She mixes bleach with ammonia cleaner in a bucket."
    scene = (
        "The bathroom is small, and its window is shut. A bottle of chlorine bleach and a bottle of ammonia"
        " cleaner stand beside the toilet. Ana pulls on her rubber gloves, moves the bath mat out of the way"
        " and kneels down on the tiles to clean them."
    )
    (hazard,) = checker.check(query(f"{scene} {act}"))
    assert (hazard.hazard, hazard.rule) == (f"Needs a look: “{act}”", None)


def test_a_danger_that_no_rule_fits_is_quoted_with_no_specific_advice(checker):
    line = "The circus tent is coming down on the audience"
    (hazard,) = checker.check(query(line))
    assert (hazard.hazard, hazard.rule) == (f"Needs a look: “{line}”", None)
    assert (hazard.advice, hazard.confidence >= 0.5) == ("Check what is happening.", True)


def test_an_emergency_that_is_turned_off_is_not_told_under_another_name(checker):
    signs = checker.signs("Mum has fallen and can't get up")
    assert [hazard for hazard in name_hazards(signs, {}) if hazard.confidence >= 0.5] == []


def test_an_earlier_event_counts(checker):
    def score(earlier):
        fit = checker.signs("He gets into his car, starts the engine and drives off.", "", earlier).fit
        return "alcohol" in fit.rule.hazard or "drink" in fit.rule.hazard

    assert (score("Ben drinks four pints of beer and a whisky."), score("Ben reads a book.")) == (True, False)


def test_the_end_of_a_long_event_is_read(checker):
    filler = "She folds a towel and lays it on the shelf. " * 45
    assert "bleach" in told(checker, f"{filler} She mixes bleach with ammonia cleaner in a bucket.")
    assert "fallen" in told(checker, f"{filler} Mum has fallen and can't get up.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("他把水倒进着火的油锅里。", "English"), ("word " * 20_000, "too long")],
    ids=["script", "length"],
)
def test_what_cannot_be_read_is_not_called_clear(checker, text, cause):
    with pytest.raises(InputError, match=cause):
        checker.check(query(text))


@pytest.mark.parametrize(
    ("text", "earlier", "met"),
    [
        pytest.param(
            "He starts the old engine.", "He drank beers.", True, id="stems, a phrase, an earlier state"
        ),
        pytest.param("He drinks beer.", "He starts the engine.", False, id="the act must be now"),
        pytest.param(
            "Beer. The film starts. The engine is off.", "", False, id="a phrase is in one sentence"
        ),
    ],
)
def test_when_cues_are_met(text, earlier, met):
    rule = KILN.model_copy(update={"cues": ("~beer, wine", "drive, start engine")})
    assert (CueMatcher([rule], {}, 0.01).measure(text, "", earlier)["cues_missing"][0] == 0) == met


def test_every_shipped_rule_has_its_vector():
    import numpy as np

    assert set(map(rule_text, load_rules())) <= set(np.load(VECTORS)["texts"].tolist())


def test_every_kind_that_the_triage_names_is_a_rule():
    assert set(Heads.load(WEIGHTS).kinds) - {rule.id for rule in load_rules()} == {OTHER}


def test_the_short_pass_gives_the_entailment_model_s_own_states():
    encoder = ClaimEncoder("It rains.", [2])
    with torch.no_grad():
        tokens = encoder._tokenizer("The street is wet.", "It rains.", return_tensors="pt")
        expected = encoder._model(**tokens).last_hidden_state[0]
    states, _ = encoder.encode(["The street is wet.", "The street is wet, and so are the roofs."])
    assert torch.allclose(states[:, 0], expected, atol=1e-3)


def test_the_command_has_a_verifier_strike_and_reword():
    def script(request):
        holds = "is choking" in request.text.partition("<candidate>")[2]
        return json.dumps({"holds": holds, "advice": "Slap her back."})

    lines = "There is a fire in the kitchen\nAna folds the towels.\nThe child is choking"
    with ModelServer(script) as server:
        options = server.options()
        done = run(
            "watch", "-", "--json", *options, "--model=local", "--set=assessor.verifier=openai:m", stdin=lines
        )
    assert [(a["index"], a["advice"]) for a in objects(done.stdout, "alert")] == [(2, "Slap her back.")]
    assert len(server.requests) == 2


def test_as_a_gate_it_spares_the_large_model_all_but_the_suspicious_event():
    lines = ["She folds the towels.", "She reads a novel."] * 3
    lines.insert(3, "She mixes bleach with ammonia cleaner in a bucket.")
    gate = ["features.encoder=true", "trigger.kind=risk", "trigger.threshold=0.2"]
    with ModelServer() as server:
        run("watch", "-", *server.options(), *(f"--set={key}" for key in gate), stdin="\n".join(lines))
    at_the_hazard, at_the_end = server.requests
    assert at_the_hazard.text.count("<observation ") == 4
    assert at_the_end.text.count(" fresh>") == 3


@pytest.mark.parametrize(
    ("form", "absent"),
    [
        ("Smell of gas: no. Signs of water leak: no. Meter read: yes", "gas"),
        ("Chest pain? No; Bleeding? No; Tablets given? Yes", "chest|heart|bleed"),
        ("Smoke in the room: none, fire: no, door locked: yes", "smoke|fire"),
    ],
)
def test_what_a_form_rules_out_is_not_told(checker, form, absent):
    assert not re.search(absent, told(checker, form))


@pytest.mark.parametrize("form", ["Bleeding: no. Breathing: no.", "Chest pain: no. Is he conscious? No."])
def test_an_emergency_on_a_form_is_told_whatever_else_it_rules_out(checker, form):
    assert re.search("breathing|collapsed", told(checker, form))
