"""Users' own classes, by name and as objects."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import monitor
from monitor.config.export import config_table
from monitor.config.settings import Config, load_config
from tests.support.commands import objects, write_log

EVENTS = ["Tea is made.", "The stove is left on."]
# As the installed command starts: without the working directory on its path.
INSTALLED = [sys.executable, "-P", "-m", "monitor"]


@pytest.fixture
def folder(tmp_path, monkeypatch, pytestconfig):
    """A working directory with the examples of the docs in it."""
    docs = (pytestconfig.rootpath / "docs/extending.md").read_text()
    (tmp_path / "mine.py").write_text(
        "\n\n".join(re.findall(r"```python\n((?:from|class).*?)```", docs, re.S))
    )
    write_log(tmp_path / "home.jsonl", *EVENTS)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    sys.modules.pop("mine", None)


class Sees:
    def __init__(self, answer=None):
        self.lock, self.asked, self.answer = threading.Lock(), [], answer  # A lock can't be copied.

    def assess(self, query, pictures):
        self.asked.append([o.text for o in query.window])
        return self.answer() if self.answer else [monitor.Hazard(hazard="Stove")]


def notices(kind, **arguments):
    return [notice for notice in monitor.watch(events=EVENTS, **arguments) if isinstance(notice, kind)]


@pytest.mark.parametrize(
    "looker",
    ['[assessor]\nkind = "mine:Keyword"\nword = "stove"', '[model]\nname = "mine:Canned"\nword = "left on."'],
)
def test_the_examples_of_the_docs_run_from_the_working_directory(folder, looker):
    policies = '[trigger]\nkind = "mine:OnWord"\nword = "stove"\n[context]\nkind = "mine:OnlyFresh"\n'
    Path("c.toml").write_text(f'{looker}\n{policies}[alerting]\nkind = "mine:TellAll"')
    words = ["watch", "home.jsonl", "--config", "c.toml", "--json", "--journal", "journal.db"]
    done = subprocess.run([*INSTALLED, *words], capture_output=True, text=True, timeout=120)
    assert [alert["index"] for alert in objects(done.stdout, "alert")] == [1], done.stderr


@pytest.mark.parametrize("key", ["assessor", "assessor.kind"])
def test_an_object_is_used_as_it_is(key):
    mine = Sees()
    [alert] = notices(monitor.Alert, settings={key: mine, "assessor.situation": "A flat."})
    assert (alert.hazard, mine.asked[0]) == ("Stove", EVENTS[:1])
    assert Config(assessor=mine).assessor.own is mine


def test_a_model_may_be_an_object():
    class Mine:
        async def complete(self, request):
            return monitor.Reply(json.dumps({"hazards": [{"hazard": "Stove"}]}))

    assert [alert.hazard for alert in notices(monitor.Alert, model=Mine())] == ["Stove"]


def test_a_policy_may_be_an_object_that_no_file_could_hold():
    class Now:
        def __init__(self):
            self.lock = threading.Lock()

        def due_at(self, unseen, last_query):
            return last_query

    config = load_config(None, {"trigger": (mine := Now())})
    assert config.trigger.own is mine
    assert config_table(config)["trigger"]["kind"].endswith("Now")


@pytest.mark.parametrize(
    ("answer", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: None, "neither")]
)
def test_an_assessor_that_fails_is_never_taken_for_clear(answer, cause):
    assert cause in notices(monitor.Blind, settings={"assessor": Sees(answer)})[0].cause


def test_a_section_with_arguments_is_written_as_it_was_read(folder):
    Path("c.toml").write_text('[assessor]\nkind = "mine:Keyword"\nword = "gas"\nlanguage = "German"')
    again = Config.model_validate(config_table(load_config(Path("c.toml"))))
    assert (again.assessor.own.word, again.assessed_by) == ("gas", "mine:Keyword")
    assert load_config(Path("c.toml"), {"assessor.kind": "vote"}).assessor.language == "German"


def test_a_key_for_a_class_is_not_kept_beside_a_result(folder):
    Path("keyed.py").write_text("class Hosted(dict):\n    def complete(self, request): ...")
    config = load_config(None, {"model.name": "keyed:Hosted", "model.api_key": "hunter2", "model.size": "xl"})
    assert config.model.own == {"api_key": "hunter2", "size": "xl"}
    assert ["hunter2" in str(config_table(config)), config_table(config)["model"]["size"]] == [False, "xl"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"assessor.kind": "mine:Keyword", "assessor.wrod": "x"}, "wrod"),
        ({"assessor.kind": "mine:OnlyFresh"}, "lacks the methods of an assessor: assess"),
        ({"assessor.kind": "broken:Any"}, "SyntaxError"),
        ({"assessor.kind": "votes"}, "none of direct"),
        ({"assessor.word": "x"}, "word"),
        ({"model.name": "ollama:llama3"}, "openai:MODEL"),
        ({"trigger.kind": "mine:Missing"}, "can't load mine:Missing"),
    ],
)
def test_a_class_that_cant_be_used_is_refused_with_the_cause(folder, settings, cause):
    Path("broken.py").write_text("def (")
    with pytest.raises(monitor.InputError, match=cause):
        load_config(None, settings)
