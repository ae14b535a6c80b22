"""Batch mode: requests go to files, and results come back from files."""

import json
import re

import pytest

from tests.support.batch import answer, requests_in, text_of
from tests.support.bench import EVERY, bench, logs, on, replay, right, write_pasbench, wrong
from tests.support.model_server import ModelServer

MODEL = ("--model", "openai:big", *EVERY)


@pytest.fixture
def data(tmp_path):
    return write_pasbench(tmp_path / "data", *logs(3))


def in_batch(tmp_path, *words):
    return bench(*words, "--out", tmp_path / "out", "--batch", tmp_path / "batch", *MODEL)


def rounds(tmp_path, script, *words):
    """The number of requests in each round, and the last exit status."""
    sizes = []
    while (status := in_batch(tmp_path, *words)) == 4:
        assert not (tmp_path / "out" / "summary.json").exists()
        sizes.append(answer(tmp_path / "batch", script))
    return sizes, status


def summary_of(tmp_path):
    return json.loads((tmp_path / "out" / "summary.json").read_text())


def test_one_round_does_when_no_window_follows_an_alert_and_the_results_stay_in_the_cache(tmp_path, data):
    assert rounds(tmp_path, on(candle=right()), "replay", data) == ([3 * 4], 0)
    assert (summary_of(tmp_path)["paired_rate"], requests_in(tmp_path / "batch")) == (1, [])
    for file in (tmp_path / "batch").iterdir():
        file.unlink()
    assert in_batch(tmp_path, "replay", data) == 0


def test_a_batch_sends_what_a_live_run_does_and_scores_the_same(tmp_path, data):
    script = on(candle=right(), eats=wrong())
    with ModelServer(script) as server:
        _, live = replay(data, tmp_path / "live", server)
    asked = set()
    found = rounds(tmp_path, lambda request: asked.add(request.text) or script(request), "replay", data)
    assert found == ([12, 6], 0)  # The second round has the open hazards.
    assert [summary_of(tmp_path)[key] for key in ("hits", "false_alarms", "calls")] == [3, 3, live["calls"]]
    assert {request.text for request in server.requests} <= asked


def test_requests_have_openais_form_and_give_nothing_away(tmp_path, data):
    assert in_batch(tmp_path, "replay", data) == 4
    (lines,) = requests_in(tmp_path / "batch")
    ids = [line["custom_id"] for line in lines]
    assert ids == sorted(set(ids)) and all(re.fullmatch("[0-9a-f]{32}", each) for each in ids)
    assert {(line["method"], line["url"], line["body"]["model"]) for line in lines} == {
        ("POST", "/v1/chat/completions", "big")
    }
    assert "secret" not in json.dumps(lines)


@pytest.mark.parametrize("study", [None, "[splice]\nlogs = 1\ntwins = 0\nbetween = 1\n[[grid]]"])
def test_no_blind_part_holds_two_windows_of_one_log_or_its_twin(tmp_path, data, study):
    (tmp_path / "study.toml").write_text(study or "")
    command = ("sweep", tmp_path / "study.toml") if study else ("replay",)
    assert in_batch(tmp_path, *command, data, "--blind") == 4
    parts = requests_in(tmp_path / "batch")
    assert study or [len(part) for part in parts] == [3] * 4
    for part in parts:
        shown = [n for line in part for n in set(re.findall(r"(?:wakes|eats|candle) (\d)", text_of(line)))]
        assert len(shown) == len(set(shown)) > 0


def test_the_judges_two_questions_share_a_round_and_a_file_holds_one_model(tmp_path, data):
    def script(request):
        return '{"correct": true}' if "<reference>" in request.text else on(candle=right())(request)

    assert rounds(tmp_path, script, "replay", data, "--judge", "openai:judge") == ([12, 6], 0)
    assert summary_of(tmp_path)["hit_rate"] == 1


@pytest.mark.parametrize(
    ("words", "sizes"),
    [
        (("sweep", "alerts"), [12]),
        (("pasbench", "--runs", 2), [3 * (2 + 2)]),
        (("replay", "--set", "assessor.kind=vote"), [36]),
        (("calibrate", "--per-hour", 9), [12]),
    ],
)
def test_every_command_takes_one_round(tmp_path, data, words, sizes):
    def script(request):
        return '{"answer": "A"}' if "multiple-choice" in request.system else on(candle=right())(request)

    found = []
    common = ("--out", tmp_path / "out", "--batch", tmp_path / "batch", "--model", "openai:big")
    while (status := bench(*words, data, *common)) == 4:
        found.append(answer(tmp_path / "batch", script))
    assert (found, status) == (sizes, 0)


@pytest.mark.parametrize(
    "failure",
    [
        {"response": None, "error": {"code": "batch_expired", "message": "Too late."}},
        {"response": {"status_code": 500, "body": {"error": {"message": "Down."}}}},
        {"response": {"status_code": 200, "body": {"choices": [{"message": {"content": "Prose."}}]}}},
        {"response": {"status_code": 200, "body": {"choices": "none"}}},
    ],
)
def test_a_failed_result_is_an_error_and_is_requested_again(tmp_path, failure):
    data = write_pasbench(tmp_path / "data", {"entries": ["candle"], "twin": None})
    in_batch(tmp_path, "replay", data)
    ((line,),) = requests_in(tmp_path / "batch")
    (tmp_path / "batch" / "errors.jsonl").write_text(json.dumps({"custom_id": line["custom_id"], **failure}))
    assert (in_batch(tmp_path, "replay", data), summary_of(tmp_path)["errors"]) == (3, 1)
    assert answer(tmp_path / "batch", on(candle=right())) == 1
    assert (in_batch(tmp_path, "replay", data), summary_of(tmp_path)["hits"]) == (0, 1)


def test_the_cap_on_calls_holds_for_what_is_written(tmp_path, data, capsys):
    assert in_batch(tmp_path, "replay", data, "--set", "model.max_calls=5") == 4
    assert len(requests_in(tmp_path / "batch")[0]) == 5 and "max_calls" in capsys.readouterr().out


@pytest.mark.parametrize("text", ['{"custom_id": "a", "respo', '{"custom_id": "a", "body": {}}', "[]"])
def test_a_file_that_holds_no_results_is_named(tmp_path, data, capsys, text):
    (tmp_path / "batch").mkdir()
    (tmp_path / "batch" / "out.jsonl").write_text(f"\n{text}")
    assert in_batch(tmp_path, "replay", data) == 2
    assert "out.jsonl, line 2" in capsys.readouterr().err


def test_a_model_with_no_batch_form_is_refused(tmp_path, data, capsys):
    assert bench("replay", data, "--out", tmp_path / "out", "--batch", tmp_path, "--model", "gemini:a") == 2
    assert "openai:MODEL" in capsys.readouterr().err
