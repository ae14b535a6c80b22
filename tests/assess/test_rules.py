"""The shipped rules, the user's file, and the search."""

import re

import pytest

from monitor.core.errors import InputError
from monitor.rules import Rule, RuleIndex, load_rules
from monitor.rules.english import sentences
from monitor.rules.load import _merged

OWN = """
[[rule]]
id = "kiln"
hazard = "Opening the kiln at the café"
situation = "The kiln is above 200 °C."
act = "Someone opens its lid."
reason = "The hot air burns the face."
advice = "Wait until it has cooled."
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "rules.toml").write_bytes(text.encode(encoding))
        return {rule.id: rule for rule in load_rules(tmp_path / "rules.toml")}

    return load


def test_over_a_thousand_rules_ship_each_under_its_own_id():
    assert len({rule.id for rule in load_rules()}) == len(load_rules()) >= 1000


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_rule_is_added_in_any_usual_encoding(load, encoding):
    rule = load(f"version = 1{OWN}".replace("\n", "\r\n"), encoding)["kiln"]
    assert (rule.hazard, rule.situation) == ("Opening the kiln at the café", "The kiln is above 200 °C.")
    assert (rule.topic, rule.severity) == ("user", "warning")


@pytest.mark.parametrize(
    ("encoding", "advice"),
    [
        ("gb18030", "请等到窑炉完全冷却以后再打开盖子，不要把脸靠近，以免被高温的空气烫伤。"),
        ("cp1251", "Подождите, пока печь полностью остынет, и только потом открывайте крышку."),
    ],
)
def test_legacy_encodings_of_other_scripts_are_read(load, encoding, advice):
    name = load_rules()[0].id
    assert load(f'version = 1\n[[rule]]\nid = "{name}"\nadvice = "{advice}"', encoding)[name].advice == advice


def test_an_override_changes_only_the_fields_it_names(load):
    rule = load_rules()[0]
    changed = load(f'version = 1\n[[rule]]\nid = "{rule.id}"\nadvice = "Ring Sam."')[rule.id]
    assert changed == rule.model_copy(update={"advice": "Ring Sam."})


def test_rules_are_turned_off_by_id_and_by_topic_but_one_written_out_stays(load):
    kept, gone = load_rules()[0], load_rules()[-1]
    rules = load(
        f'version = 1\noff = ["{gone.id}"]\noff_topics = ["{kept.topic}"]\n[[rule]]\nid = "{kept.id}"'
    )
    elsewhere = {rule.id for rule in load_rules() if rule.topic != kept.topic}
    elsewhere |= {old.into for old in _merged().values() if old.topic != kept.topic}
    assert set(rules) == elsewhere - {gone.id} | {kept.id}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWN, "version = 1"),
        ("version = 2", "version = 1"),
        ("version = 1\noff = [", "not valid TOML"),
        ("version = 1\nof = []", "of: unknown key"),
        ('version = 1\noff = ["nonesuch"]', "off: there is no 'nonesuch'"),
        ('version = 1\noff_topics = ["trafic"]', "did you mean 'traffic'"),
        ('version = 1\n[[rule]]\nact = "x"', "rule 1 needs an id"),
        ('version = 1\n[[rule]]\nid = "new"', "new rule 'new': hazard: Field required"),
        (f'version = 1{OWN}severity = "awful"', "severity"),
        (f"version = 1{OWN}{OWN}", "'kiln' is there twice"),
        pytest.param("version = 1\noff = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * 5_000_001, "larger than", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(InputError, match=rf"rules\.toml.*{cause}"):
        load(text)


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="can't be read"):
        load_rules(tmp_path / "absent.toml")


@pytest.mark.parametrize(
    ("text", "limit", "found"),
    [
        pytest.param("She CLIMBED two ladders", 9, ["ladder"], id="words are stemmed"),
        pytest.param("water and bleach", 1, ["bleach"], id="a rare word outweighs a common one"),
        pytest.param("water on oil", 9, ["oil", "swim"], id="more shared words come first"),
        pytest.param("the and of", 9, [], id="stop words match nothing"),
        pytest.param("", 9, [], id="no text"),
    ],
)
def test_search(text, limit, found):
    acts = {
        "swim": "Swimming in cold water",
        "oil": "Pouring water on oil",
        "bleach": "Mixing bleach with acid",
    }
    acts["ladder"] = "Climbing the ladder"
    rest = dict.fromkeys(("topic", "hazard", "situation", "reason", "advice"), "-")
    index = RuleIndex([Rule(id=name, act=act, **rest) for name, act in acts.items()])
    assert [rule.id for rule in index.search(text, limit)] == found


def test_with_every_rule_off_a_search_finds_nothing():
    assert RuleIndex([]).search("fire", 3) == []


@pytest.mark.parametrize(
    ("words", "first", "never"),
    [
        ("stove left on unattended", ("stove", "oil"), "drink"),
        ("water on burning oil", ("burning cooking oil",), "essential"),
    ],
)
def test_a_person_s_search_lists_fitting_rules_first(words, first, never):
    titles = [rule.hazard.lower() for rule in RuleIndex(load_rules()).look_up(words, 4)]
    assert all(word in title for word, title in zip(first, titles[: len(first)], strict=True))
    assert never not in " ".join(titles)


def test_every_merged_id_leads_to_a_rule_that_ships():
    shipped = {rule.id for rule in load_rules()}
    assert _merged()
    assert all(old.into in shipped and old.id not in shipped for old in _merged().values())


SMOKE, ALARM = "smoke-building-up-indoors", "smoke-or-fire-alarm-sounding"  # Both are now emergency.smoke.


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        pytest.param(f'off = ["{SMOKE}"]', None, id="off"),
        pytest.param(f'[[rule]]\nid = "{SMOKE}"\nadvice = "Ring Sam."', "Ring Sam.", id="changed"),
        pytest.param(
            f'[[rule]]\nid = "{SMOKE}"\nadvice = "Ring Sam."\n[[rule]]\nid = "{ALARM}"\ncommon = 2',
            "Ring Sam.",
            id="two that are now one are not there twice",
        ),
        pytest.param(
            f'off = ["{ALARM}"]\n[[rule]]\nid = "{SMOKE}"\nadvice = "Ring Sam."',
            "Ring Sam.",
            id="one off and the other wanted",
        ),
    ],
)
def test_the_id_of_a_merged_rule_still_works(load, text, advice):
    rule = load(f"version = 1\n{text}").get("emergency.smoke")
    assert (rule and rule.advice) == advice


def test_a_merged_rule_is_off_only_when_all_its_topics_are(load):
    old = next(o for o in _merged().values() if load("version = 1")[o.into].topic != o.topic)
    topic = load("version = 1")[old.into].topic
    assert old.into in load(f'version = 1\noff_topics = ["{topic}"]')
    assert old.into not in load(f'version = 1\noff_topics = ["{topic}", "{old.topic}"]')


def test_a_first_response_begins_with_a_check_and_fits_a_phones_message():
    responses = [rule.advice for rule in load_rules() if rule.id.startswith("emergency.")]
    assert len(responses) == 37
    assert [advice for advice in responses if not advice.startswith("Check") or len(advice) > 280] == []


def test_no_rule_advises_a_step_that_could_harm_without_a_condition():
    harmful = r"(?i)\bCPR|thrusts|back blows|tourniquet|inject adren|injector in|give naloxone|chew 300"
    steps = [s for rule in load_rules() for s in sentences(rule.advice) if re.search(harmful, s)]
    assert len(steps) > 20
    assert [step for step in steps if not step.startswith("If ")] == []
