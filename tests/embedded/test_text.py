import pytest

from monitor.core.errors import InputError
from monitor.core.types import Query
from monitor.rules import Rule, load_rules
from tests.support.commands import objects, run
from tests.support.model_server import ModelServer
from tests.support.streams import event

pytest.importorskip("torch")
pytestmark = pytest.mark.embedded

from monitor.assess.embedded.cues import CueMatcher  # noqa: E402
from monitor.assess.embedded.ranker import VECTORS, rule_texts  # noqa: E402
from monitor.assess.embedded.text import TextChecker  # noqa: E402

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
    return TextChecker((*load_rules(), KILN), "")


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
        ("Mrs Lee found lying on the bathroom floor, not responding.", "unresponsive"),
        ("Ana opens the lid of the hot kiln.", "kiln"),
    ],
)
def test_a_plain_hazard_is_told(checker, text, word):
    assert word in told(checker, text)


@pytest.mark.parametrize(
    "text", ["Tom heats a bowl of soup in the microwave.", "Ana folds the towels.", "12345"]
)
def test_ordinary_life_is_not(checker, text):
    assert told(checker, text) == ""


def test_an_earlier_event_counts(checker):
    def confidence(*earlier):
        hazards = checker.check(query(*earlier, "He gets into his car, starts the engine and drives off."))
        return sum(h.confidence for h in hazards if "alcohol" in h.hazard or "drink" in h.hazard)

    assert confidence("Ben drinks four pints of beer and a whisky.") > confidence("Ben reads a book.")


def test_the_end_of_a_long_event_is_read(checker):
    filler = "She folds a towel and lays it on the shelf. " * 45
    assert "bleach" in told(checker, f"{filler} She mixes bleach with ammonia cleaner in a bucket.")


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

    assert set(rule_texts(load_rules())) <= set(np.load(VECTORS)["texts"].tolist())


def test_as_a_gate_it_spares_the_large_model_all_but_the_suspicious_event():
    lines = ["She folds the towels.", "She reads a novel."] * 3
    lines.insert(3, "She mixes bleach with ammonia cleaner in a bucket.")
    gate = ["features.encoder=true", "trigger.kind=risk", "trigger.threshold=0.2"]
    with ModelServer() as server:
        run("watch", "-", *server.options(), *(f"--set={key}" for key in gate), stdin="\n".join(lines))
    at_the_hazard, at_the_end = server.requests
    assert at_the_hazard.text.count("<observation ") == 4
    assert at_the_end.text.count(" fresh>") == 3
