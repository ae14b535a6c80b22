"""Kept answers remake a result with no model."""

import json
import stat

import cv2
import pytest

import benchmark
from monitor.core.errors import InputError
from tests.support.bench import bench, logs, on, replay, right, write_pasbench
from tests.support.clips import counting_clip
from tests.support.model_server import ModelServer

SCORES = ("hit_rate", "false_alarms", "twin_alarms", "input_tokens", "complete")


def scores(folder):
    summary = json.loads((folder / "summary.json").read_text())
    return [summary[key] for key in SCORES]


def test_answers_give_the_same_scores_with_no_server_and_hold_none_of_the_data(tmp_path):
    data, kept = write_pasbench(tmp_path / "data", *logs(3)), tmp_path / "answers.jsonl"
    with ModelServer(on(candle=right())) as server, ModelServer(['{"correct": true}'] * 9) as judge:
        judged = "--judge", "openai:judge", "--judge-base-url", judge.settings("openai")["base_url"]
        replay(data, tmp_path / "a", server, *judged)
        # The replies are in the folder's cache by now, and must be kept all the same.
        replay(data, tmp_path / "a", server, *judged, "--keep-answers", kept)

    assert bench("replay", data, "--answers", kept, "--out", tmp_path / "b") == 0
    assert scores(tmp_path / "b") == scores(tmp_path / "a")
    assert benchmark.replay(data, answers=kept).scores["hit_rate"] == 1
    assert not any(word in kept.read_text() for word in ("wakes", "secret"))


def test_a_request_with_no_answer_is_an_error_and_never_clear(tmp_path):
    data, kept = write_pasbench(tmp_path / "data", *logs(1)), tmp_path / "answers.jsonl"
    with ModelServer(on(candle=right())) as server:
        replay(data, tmp_path / "a", server, "--keep-answers", kept)
    run = benchmark.replay(write_pasbench(tmp_path / "other", *logs(1, "fire")), answers=kept)
    assert not run.scores["complete"]
    assert "has no answer" in run.records[0].trace.problem


def test_pictures_keep_their_answers_under_another_codec_but_not_in_other_footage(tmp_path, monkeypatch):
    (data := tmp_path / "clips").mkdir()
    kept = tmp_path / "answers.jsonl"
    counting_clip(data / "hall.mp4", 30)
    with ModelServer(lambda request: []) as server:
        replay(data, tmp_path / "a", server, "--keep-answers", kept)
    encode = cv2.imencode
    monkeypatch.setattr(
        cv2, "imencode", lambda form, image, _: encode(form, image, [cv2.IMWRITE_JPEG_QUALITY, 9])
    )
    assert benchmark.replay(data, answers=kept, trigger="every", latency=0.25).scores["complete"]
    counting_clip(data / "hall.mp4", 29)
    assert not benchmark.replay(data, answers=kept, trigger="every", latency=0.25).scores["complete"]


@pytest.mark.parametrize("option", ["answers", "keep_answers"])
def test_a_file_that_holds_no_answers_is_refused_and_left_alone(tmp_path, option):
    (notes := tmp_path / "notes.txt").write_text("my notes")
    with pytest.raises(InputError, match="no file of answers"):
        benchmark.replay("scenarios", **{option: notes})
    assert notes.read_text() == "my notes"


def test_only_its_owner_can_read_what_a_run_writes(tmp_path):
    data, out = write_pasbench(tmp_path / "data", *logs(1)), tmp_path / "run"
    with ModelServer(on(candle=right())) as server:
        replay(data, out, server)
    assert bench("replay", data, "--model", "openai:a", "--batch", out / "batch", "--out", out / "b") == 4
    assert [path for path in (out, *out.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
