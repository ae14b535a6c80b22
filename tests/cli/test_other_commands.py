import subprocess
import sys

import pytest
from PIL import Image

import monitor
from tests.support.commands import objects, run, write_log
from tests.support.model_server import CLEAR, Answer, ModelServer, hazard


@pytest.mark.parametrize("words", [["--help"], ["watch", "--help"]])
def test_help_imports_no_sdk_and_no_torch(words):
    command = [sys.executable, "-X", "importtime", "-m", "monitor", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "monitor.cli" in imported
    assert not imported & {"torch", "transformers", "openai", "google.genai", "cv2", "fastapi", "faststream"}


def test_doctor_makes_one_request_and_passes_a_sound_setup(tmp_path):
    with ModelServer() as server:
        done = run("doctor", write_log(tmp_path / "a.jsonl", "Tea."), *server.options())
    assert (done.returncode, len(server.requests)) == (0, 1)
    assert "FAIL" not in done.stdout


def test_doctor_names_every_fault(tmp_path):
    with ModelServer([Answer(status=503)]) as server:
        done = run("doctor", tmp_path / "gone.mp4", *server.options())
    failures = [line for line in done.stdout.splitlines() if line.startswith("FAIL")]
    assert (done.returncode, len(server.requests)) == (2, 1)
    assert ["gone.mp4" in failures[0], "503" in failures[1]] == [True, True]


def test_rules_finds_a_users_own_rule(tmp_path):
    fields = ("hazard", "situation", "act", "reason", "advice")
    rule = "".join(f'{name} = "The zeppelin hangar door"\n' for name in fields)
    (tmp_path / "mine.toml").write_text(f'version = 1\n[[rule]]\nid = "door"\nseverity = "warning"\n{rule}')
    (tmp_path / "c.toml").write_text('[assessor]\nrules_file = "mine.toml"\n')
    done = run("rules", "zeppelin", "--json", "--config", tmp_path / "c.toml")
    assert objects(done.stdout)[0]["id"] == "door"


def test_the_python_api_gives_alerts_and_then_the_summary():
    with ModelServer([CLEAR, hazard()]) as server:
        events = ["Tea is made.", {"text": "Oil is put on."}, {"time": 3}]
        notices = list(monitor.watch(events=events, model="openai:x", base_url=server.base_url()))
    (alert,) = [n for n in notices if isinstance(n, monitor.Alert)]
    (problem,) = [n for n in notices if isinstance(n, monitor.Problem)]
    assert (alert.index, alert.evidence[0].text) == (1, "Oil is put on.")
    assert problem.message.startswith("event 3")
    assert notices[-1].observations == 2


def test_leaving_the_loop_stops_a_followed_log(tmp_path):
    log = write_log(tmp_path / "a.jsonl", "Oil is put on.")
    with ModelServer([hazard()]) as server:
        notices = monitor.watch(log, follow=True, model="openai:x", base_url=server.base_url())
        assert next(notices).hazard == hazard()["hazard"]
        notices.close()


def test_the_python_api_refuses_bad_input_before_iterating():
    with pytest.raises(monitor.InputError, match="absent"):
        monitor.watch("absent.log")


@pytest.mark.parametrize(("stream", "warned"), [("hall", False), ("hal", True)])
def test_a_mask_for_a_misspelt_stream_is_pointed_out(tmp_path, stream, warned):
    Image.new("RGB", (64, 48)).save(tmp_path / "hall.png")
    masks = f'video.masks=[{{rectangle=[0, 0, 1, 1], stream="{stream}"}}]'
    assert ("hides nothing" in run("events", tmp_path / "hall.png", "--set", masks).stderr) is warned
