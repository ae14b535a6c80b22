import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from benchmark.datasets import load_dataset
from benchmark.datasets.panels import split_panels
from benchmark.datasets.splice import Splice, splice
from monitor.core.errors import InputError
from monitor.sources.frames import decode_picture
from tests.support.bench import bench, logs, on, record, replay, right, write_pasbench
from tests.support.clips import encode, solid, write_clip
from tests.support.data import shared_data
from tests.support.model_server import ModelServer, hazard

FALLS = "file,label,fall_start_s,seconds,description\n"
METADATA = "\ufefffile_name,sample_id,dataset,risk_start_time_sec,accident_time_sec,risk_reason\n"


def scene(seed, size=(160, 120)):
    """Smooth, like a photograph, and unlike its neighbours."""
    random = np.random.default_rng(seed)
    across, down = np.meshgrid(np.linspace(0, 1, size[0]), np.linspace(0, 1, size[1]))
    waves = [
        np.sin(random.uniform(2, 6) * across + random.uniform(2, 6) * down + random.uniform(0, 6))
        for _ in "bgr"
    ]
    return (128 + 90 * np.stack(waves, axis=2) + random.normal(0, 2, (size[1], size[0], 3))).astype(np.uint8)


def when_bright(reply):
    return lambda request: reply if decode_picture(request.pictures[-1]).mean() > 128 else []


def brightening(path, at, seconds=4):
    return write_clip(path, [solid(255 if frame >= 10 * at else 0) for frame in range(10 * seconds + 1)])


def test_the_real_data_sets_have_their_documented_sizes():
    pasbench = load_dataset(shared_data("pasbench"))
    assert (len(pasbench.samples), pasbench.left_out) == (174, {"no onset": 18, "picture not found": 77})
    assert all(sample.twin for sample in pasbench.samples)
    assert [len(sample.targets) for sample in load_dataset(shared_data("falls")).samples].count(1) == 8
    assert sum(sample.events for sample in load_dataset(shared_data("cooking")).samples) == 1232
    assert [sample.targets for sample in load_dataset(shared_data("harmless-video")).samples] == [()]


def test_the_shipped_labels_serve_a_folder_that_has_none(tmp_path):
    name = "text_eval_hugging.json"
    (tmp_path / name).write_bytes((shared_data("pasbench") / name).read_bytes())
    assert sum(sample.twin is not None for sample in load_dataset(tmp_path).samples) == 174


def test_the_two_splits_share_no_sample(tmp_path):
    folder = write_pasbench(tmp_path / "data", *logs(12))
    tune, report = ({s.id for s in load_dataset(folder, split=split).samples} for split in ("tune", "report"))
    assert len(tune | report) == 12
    assert {int(id_, 16) % 2 for id_ in tune} == {0} and {int(id_, 16) % 2 for id_ in report} == {1}


def test_the_shipped_scenarios_cover_five_domains_each_with_a_harmless_one():
    samples = load_dataset(Path("scenarios")).samples
    assert len(samples) == 20
    assert len({sample.domain for sample in samples if not sample.targets}) == 5
    assert all(sample.twin for sample in samples if sample.targets)


def test_a_fall_is_timely_for_five_seconds_and_an_earlier_alert_is_false(tmp_path):
    rows = {"early": (1, 2), "caught": (2, 2), "late": (7, 1)}
    for name, (bright, _) in rows.items():
        brightening(tmp_path / f"{name}.mp4", bright, seconds=8)
    brightening(tmp_path / "calm.mp4", 9)
    lines = "".join(f"{name}.mp4,fall,{start},8,\n" for name, (_, start) in rows.items())
    (tmp_path / "clips.csv").write_text(f"{FALLS}{lines}calm.mp4,harmless,,4,\n")
    with ModelServer(when_bright(hazard("A person has fallen", reason="They may be injured."))) as server:
        status, summary = replay(tmp_path, tmp_path / "out", server)
    assert (status, summary["samples"], summary["timely_rate"], summary["hit_rate"]) == (0, 3, 1 / 3, 1 / 3)
    assert summary["false_alarms_per_100"] == 100 * 1 / (4 + 4 + 2 + 9)
    assert (summary["twin_alarm_rate"], summary["paired_rate"]) == (None, None)
    assert not any(name in request.text for request in server.requests for name in (*rows, "calm"))


def test_a_clip_with_an_accident_time_has_that_deadline(tmp_path):
    brightening(tmp_path / "a.mp4", 2)
    (tmp_path / "metadata.csv").write_text(f"{METADATA}a.mp4,1,road,1,3,x\na.mp4,2,road,1,2.1,x\n", "utf-8")
    with ModelServer(when_bright(hazard())) as server:
        _, summary = replay(tmp_path, tmp_path / "out", server)
    assert (summary["timely_rate"], summary["median_lead"]) == (0.5, 0.75)


def test_with_nothing_to_judge_by_hits_are_not_measured(tmp_path):
    brightening(tmp_path / "a.mp4", 2)
    (tmp_path / "metadata.csv").write_text(f"{METADATA}a.mp4,1,road,1,3,\n", "utf-8")
    with ModelServer(when_bright(hazard())) as server:
        status, summary = replay(tmp_path, tmp_path / "out", server)
    assert (status, summary["timely_rate"], summary["hit_rate"]) == (0, 1, None)


@pytest.mark.parametrize("times", [",", ",8", "-1,-1", "0,0", "NaN,nan", "N/A,None"])
def test_a_clip_with_no_risk_time_is_harmless(tmp_path, times):
    (tmp_path / "metadata.csv").write_text(f"{METADATA}a.mp4,1,road,{times},\n", "utf-8")
    assert load_dataset(tmp_path).samples[0].targets == ()


def test_an_unreadable_clip_is_an_error_and_never_quiet(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"not a video")
    (tmp_path / "clips.csv").write_text(f"{FALLS}a.mp4,fall,1,2,\ngone.mp4,harmless,,2,\n")
    with ModelServer() as server:
        status, summary = replay(tmp_path, tmp_path / "out", server)
    assert (status, summary["errors"], summary["timely_rate"], summary["false_alarms_per_100"]) == (
        3,
        1,
        0,
        None,
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_reads_the_same_as_a_spreadsheet_saves_it(tmp_path, encoding):
    text = "My clips;;\r\n\r\n File ;LABEL;Fall start s\r\ncafé.mp4;Fall;1,5\r\n;;\r\n"
    (tmp_path / "clips.csv").write_bytes(text.encode(encoding))
    (sample,) = load_dataset(tmp_path).samples
    assert (sample.id, sample.targets[0].onset_time) == ("café", 1.5)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("clips.csv", f"{FALLS}a.mp4,fell,1,2,\n", "line 2: label is 'fell'"),
        ("clips.csv", f"{FALLS}a.mp4,fall,,2,\n", "needs fall_start_s"),
        ("clips.csv", f"{FALLS}a.mp4,fall,soon,2,\n", "not a number of seconds"),
        ("clips.csv", f"{FALLS}../a.mp4,fall,1,2,\n", "inside"),
        ("clips.csv", "name,kind\n", "needs a header"),
        ("clips.csv", FALLS, "no sample"),
        ("metadata.csv", f"{METADATA}a.mp4,1,road,3,2,x\n", "before"),
        ("metadata.csv", f"{METADATA}a.mp4,1,road\n", "has 3 cells"),
        ("metadata.csv", f"{METADATA}Total,,,3,5,\n", "names no clip"),
        ("sessions.jsonl", '{"id": 1, "events": []}\n{"id": 2', "line 2 is not valid JSON"),
        ("text_eval_hugging.json", "{}", "array"),
        ("text_eval_hugging.json", '[{"input": "x"}]', "record 1: safety_knowledge"),
        ("a.toml", 'log = "one line"\n[[hazards]]\nonset = 1\nact = "x"', "labels observation 1"),
        ("a.toml", 'log = "one line"\n[[hazard]]\nonset = 0', "hazard: unknown key"),
        ("a.toml", 'version = 2\nlog = "one line"', "version"),
        ("notes.txt", "hello", "not a data set"),
    ],
)
def test_bad_data_is_refused_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        load_dataset(tmp_path)


def test_cooking_is_harmless_and_lasts_to_its_last_step_s_end(tmp_path):
    steps = [{"start_s": 600, "end_s": 1800, "text": "candle"}, {"start_s": 0, "end_s": 5, "text": "stir"}]
    (tmp_path / "sessions.jsonl").write_text(json.dumps({"id": "1_7", "events": steps}))
    with ModelServer(on(candle=right())) as server:
        _, summary = replay(tmp_path, tmp_path / "out", server)
    assert (summary["samples"], summary["timely_rate"], summary["hit_rate"]) == (0, None, None)
    assert (summary["false_alarms_per_100"], summary["false_alarms_per_hour"]) == (50, 2)


def test_after_a_hazard_s_last_observation_a_stream_is_quiet_again(tmp_path):
    (tmp_path / "a").mkdir()
    label = '[[hazards]]\nact = "Leaving a candle beside a curtain"\n'
    (tmp_path / "a/scenario.toml").write_text(f"{label}onset = 0\nuntil = 0\n{label}onset_time = 250")
    texts = ("candle", "sits", "sits", "smoke", "sits")
    lines = (json.dumps({"time": 1000 + 80 * n, "text": text}) for n, text in enumerate(texts))
    (tmp_path / "a/events.jsonl").write_text("\n".join(lines))
    with ModelServer(on(candle=right(), smoke=hazard())) as server:
        _, summary = replay(tmp_path, tmp_path / "out", server)
    assert (summary["samples"], summary["hit_rate"], summary["false_alarms_per_100"]) == (2, 0.5, 100 / 3)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("separator", [0, 6])
def test_panels_are_found_in_either_direction(axis, count, separator):
    panels = [scene(seed) for seed in range(count)]
    line = solid(255, (separator, 120) if axis else (160, separator))
    found = split_panels(np.concatenate([part for panel in panels for part in (line, panel)][1:], axis))
    assert len(found) == count and all(map(np.array_equal, found, panels))


@pytest.mark.parametrize(
    "picture",
    [
        scene(1, (480, 120)),
        solid(90, (320, 120)),
        np.random.default_rng(0).integers(0, 255, (120, 320, 3), np.uint8),
    ],
    ids=["a panorama", "blank", "noise"],
)
def test_a_picture_with_no_plain_join_is_passed_whole(picture):
    assert [panel.shape for panel in split_panels(picture)] == [picture.shape]


def test_a_picture_is_replayed_as_frames_and_is_a_sample_apart_from_its_log(tmp_path):
    folder = write_pasbench(tmp_path / "data", *logs(1))
    (folder / "multi_modal_eval_hugging.json").write_text(
        json.dumps([record(0, "7.png"), record(1, "8.png")])
    )
    with zipfile.ZipFile(folder / "combine_images.zip", "w") as archive:
        archive.writestr("images/7.png", encode(np.concatenate([scene(n) for n in range(3)], 1), "PNG"))
    with ModelServer(
        lambda request: right() if request.pictures and 'index="2"' in request.text else []
    ) as server:
        _, summary = replay(folder, tmp_path / "out", server)
    assert (summary["samples"], summary["left_out"]) == (2, {"picture not found": 1})
    assert [summary["by_source"][source]["hit_rate"] for source in ("logs", "pictures")] == [0, 1]
    assert {decode_picture(jpeg).shape for r in server.requests for jpeg in r.pictures} == {(120, 160, 3)}


def test_splicing_uses_each_log_once_between_twins_and_moves_its_labels(tmp_path):
    given = [log | {"needs": [0], "twin": f"rests {n}"} for n, log in enumerate(logs(6))]
    streams = splice(load_dataset(write_pasbench(tmp_path / "d", *given)).samples, Splice(twins=2, logs=3))
    found = []
    for stream in streams:
        readings = stream.play.readings
        assert [r.time for r in readings] == sorted({r.time for r in readings})
        assert len(readings) == 3 * (3 + 2 * 4) and "rests" in readings[-1].text
        found += [(readings[t.needs[0]].text[-7:], readings[t.onset].text[-8:]) for t in stream.targets]
    assert sorted(found) == [(f"wakes {n}", f"candle {n}") for n in range(6)]


def test_download_fetches_whole_files_and_names_what_is_missing(tmp_path, monkeypatch, capsys):
    hub = tmp_path / "hub"
    (hub / "datasets/Youliang/PaSBench/resolve").mkdir(parents=True)
    write_pasbench(hub / "datasets/Youliang/PaSBench/resolve/main", *logs(2))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=hub)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        assert bench("download", tmp_path / "got", "--no-pictures") == 0
        assert bench("download", tmp_path / "got") == 2
        server.shutdown()
    assert "multi_modal_eval_hugging.json" in capsys.readouterr().err.splitlines()[-1]
    assert [file.name for file in (tmp_path / "got").iterdir()] == ["text_eval_hugging.json"]
    assert len(load_dataset(tmp_path / "got").samples) == 2
