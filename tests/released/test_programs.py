"""Code that was written against the docs of release 0.1.0 keeps working."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.released.script import GAS, TOWEL
from tests.support.commands import objects, run, write_log


def alerts(model, *settings):
    log = write_log(
        Path("home.jsonl"), "Ana cooks.", "Ana drops a towel.", "Ana drops a towel.", "Ana smells gas.", gap=1
    )
    words = [word for setting in settings for word in ("--set", setting)]
    done = run("watch", log, "--json", "--journal", "new.db", *model.options(), *words)
    assert done.returncode == 0, done.stderr
    return [alert["hazard"] for alert in objects(done.stdout, "alert")]


def test_a_program_gets_what_it_got_from_the_release(model, tmp_path):
    said = subprocess.check_output([sys.executable, "program.py", model.base_url(), tmp_path], timeout=120)
    assert json.loads(said) == json.loads(Path("program.json").read_text())


def test_a_users_trigger_and_context_policy_cut_the_windows(model):
    trigger = "trigger.kind=policies:OnWord", "trigger.word=."
    assert alerts(model, *trigger, "context.kind=policies:FirstAndFresh") == [TOWEL["hazard"], GAS["hazard"]]
    last = model.requests[-1].text
    assert "Ana cooks." in last and "Ana drops" not in last


def test_a_users_trigger_decides_when_to_ask(model):
    assert alerts(model, "trigger.kind=policies:OnWord", "trigger.word=gas") == [GAS["hazard"]]
    assert len(model.requests) == 1


@pytest.mark.parametrize(("policy", "told"), [("TellAll", [TOWEL, TOWEL, GAS]), ("OnlyCritical", [GAS])])
def test_a_users_alerting_policy_decides_what_is_told(model, policy, told):
    assert alerts(model, f"alerting.kind=policies:{policy}") == [hazard["hazard"] for hazard in told]
