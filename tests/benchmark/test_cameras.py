"""A user's own clips: their table, long streams of them, exposure, and the report."""

import csv
import json
import re
from pathlib import Path

import pytest

import benchmark
import monitor
from benchmark.datasets import splice_clips, unlabelled
from monitor.core.inputs import Observed
from monitor.core.state import State
from monitor.core.types import Observation
from monitor.core.watcher import Watcher
from monitor.engine.executor import Executor
from tests.support.bench import bench
from tests.support.clips import encode, room, solid, with_box, write_clip
from tests.support.model_server import ModelServer, hazard

DOCS = Path(__file__).parents[2] / "docs"
TABLE = "file,onset,accident,hazard,reason\nspill.mp4,2,5,Oil on the floor,Someone may slip\nwalk.mp4,,,,\n"


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A dark patch appears at 2 s of one clip. A small box crosses the other."""
    folder, scene = tmp_path_factory.mktemp("footage"), room((160, 90))
    write_clip(folder / "spill.mp4", [scene] * 4 + [with_box(scene, 20, 20, 120, 60)] * 8, fps=2)
    write_clip(folder / "walk.mp4", [with_box(scene, 15 * n, 30, 10, 20) for n in range(8)], fps=2)
    return folder


@pytest.fixture
def table(footage, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    for clip in footage.iterdir():
        (folder / clip.name).write_bytes(clip.read_bytes())
    (folder / "labels.csv").write_text(TABLE)
    return folder / "labels.csv"


class SeesTheSpill:
    def assess(self, query, pictures):
        dark = query.window[-1].pixels.mean() < 100
        return [monitor.Hazard(hazard="Oil on the floor", reason="Someone may slip")] * int(dark)


def polled(seconds):
    return {"kind": "interval", "seconds": seconds}


@pytest.mark.parametrize(
    ("seconds", "latency", "shown", "wait"),
    [
        pytest.param(3, 2, 1, 1, id="the reply is due at the accident"),
        pytest.param(3, 2.1, 0, 1, id="the reply is due after it"),
        pytest.param(1.5, 0, 1, 1, id="a window from before the onset does not count"),
        pytest.param(60, 0, 0, 3.5, id="the clip's end does not rescue a trigger"),
    ],
)
def test_a_hazard_is_shown_if_a_reply_about_it_was_due_in_time(table, seconds, latency, shown, wait):
    scores = benchmark.replay(table, assessor=SeesTheSpill(), trigger=polled(seconds), latency=latency).scores
    assert (scores["samples"], scores["harmless"], scores["false_alarms_per_hour"]) == (1, 1, 0)
    assert (scores["shown_rate"], scores["hit_rate"], scores["mean_wait"]) == (shown, shown, wait)


def test_a_folder_is_played_by_the_table_beside_its_videos_and_the_report_shows_what_it_names(
    table, tmp_path
):
    with ModelServer([[], hazard("Oil on the floor", reason="Someone may slip"), []]) as server:
        words = ("--out", tmp_path / "out", *server.options(), "--set", "model.concurrency=1")
        assert bench("replay", table.parent, *words) == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["samples"], summary["shown_rate"], summary["latency"]) == (1, 1, 2)
    for sample in (tmp_path / "out" / "report.html").read_text().split('<details class="sample')[1:]:
        named = {n for window in re.findall(r"Window ([\d, ]+);", sample) for n in window.split(", ")}
        assert len(named) > 2 and named == set(re.findall(r'alt="Frame (\d+)"', sample))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("labels.csv", "video,start,end\nspill.mp4,2,5", "seems to label these videos"),
        ("labels.xlsx", "PK", "seems to label these videos"),
        ("labels.csv", "file,onset,accident\ngone.mp4,2,5", "line 2: there is no clip"),
        ("labels.csv", "file,onset,accident\nspill.mp4,,5", "line 2: a hazard needs an onset"),
        ("labels.csv", "file,onset,accident\nspill.mp4,5,2", "is before onset"),
        ("labels.csv", "file,onset,accident\n../clips/spill.mp4,2,5", "inside"),
    ],
)
def test_labels_that_cannot_be_used_are_refused_before_any_call(table, tmp_path, capsys, name, text, cause):
    table.unlink()
    table.with_name(name).write_text(text)
    with ModelServer() as server:
        assert bench("replay", table.parent, "--out", tmp_path / "out", *server.options()) == 2
    assert cause in capsys.readouterr().err and not server.requests


def test_a_table_as_people_type_it_gives_one_stream_for_each_clip(table, tmp_path):
    text = (
        "My clips\r\nFile;Onset (s);Accident (s)\r\nclips\\spill.mp4;1,5;\r\nclips/spill.mp4;0:04;0:04.5\r\n"
    )
    (tmp_path / "clips.csv").write_bytes(text.encode("utf-8-sig"))
    (sample,) = benchmark.load(tmp_path / "clips.csv").samples
    assert [(t.onset_time, t.within, t.foreseen) for t in sample.targets] == [(1.5, 5, False), (4, 0.5, True)]


def test_an_onset_after_the_clips_end_is_an_error_and_no_plain_miss(table):
    table.write_text("file,onset,accident\nspill.mp4,2000,5000")
    assert benchmark.replay(table, assessor=SeesTheSpill()).scores["errors"] == 1


def test_spliced_streams_hold_each_hazard_where_its_label_says_and_nowhere_else(table):
    study = {"splice": {"busy": [0, 1], "gap": 10, "minutes": 1}, "grid": [{"latency": [0, 2.5]}]}
    runs = benchmark.sweep(table, study, assessor=SeesTheSpill(), trigger="every")
    assert (runs[0].scores["hit_rate"], runs[0].scores["median_delay"]) == (1, 0)
    assert [(run.scores["false_alarms"], run.manifest.latency) for run in runs] == [(0, 0), (0, 2.5)]
    assert runs[1].scores["hit_rate"] < 1
    still, busy = (sum(bool(o.motion) for o in record.trace.observations) for record in runs[0].records)
    assert still < 8 and busy > 24
    assert not any(o.flaw for record in runs[0].records for o in record.trace.observations)


def test_exposure_decodes_once_asks_no_model_and_claims_nothing_of_one(table, tmp_path, monkeypatch):
    opened = []

    def read_file(path, fps):
        opened.append(path.name)
        return unlabelled.read_file(path, fps)

    monkeypatch.setattr(splice_clips, "read_file", read_file)
    grid = [{"name": "polling", "trigger.kind": "interval", "trigger.seconds": [2, 30]}, {"name": "default"}]
    study = {
        "ask": "none",
        "splice": {"minutes": 2, "gap": 10},
        "choose": {"best": "mean_wait"},
        "grid": grid,
    }
    often, seldom, gate = benchmark.sweep(table, study, model="openai:no-key", out=tmp_path / "out")
    assert sorted(opened) == ["spill.mp4", "walk.mp4"]
    assert often.scores["calls_per_hour"] == pytest.approx(1800, rel=0.03)
    assert often.scores["mean_wait"] <= 2 < seldom.scores["mean_wait"]
    assert gate.scores["mean_wait"] < gate.scores["polling_wait"]
    assert {often.scores[key] for key in ("timely_rate", "hit_rate", "false_alarms_per_hour")} == {None}
    assert len(gate.records[0].trace.observations) == len(often.records[0].trace.observations) > 240
    assert '"motion"' not in (tmp_path / "out/points/2/records.jsonl").read_text()
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["chosen"] != 2
    assert b"Type3" not in (tmp_path / "out/plots/against_tokens_per_hour.pdf").read_bytes()


def test_a_sweep_can_choose_by_delay_among_points_that_are_timely_enough(table, tmp_path):
    choose = {"best": "median_delay", "at_least": {"timely_rate": 1}}
    study = {"choose": choose, "grid": [{"latency": [1, 0.5, 9]}]}
    benchmark.sweep(table, study, assessor=SeesTheSpill(), trigger="every", out=tmp_path / "out")
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["chosen"] == 2


def test_the_script_in_the_docs_plots_a_trigger_of_ones_own_against_polling(table, monkeypatch):
    script = re.findall(r"```python\n(.*?)```", (DOCS / "research.md").read_text(), re.DOTALL)[0]
    assert len(script.splitlines()) <= 20
    monkeypatch.chdir(table.parent)
    table.rename("clips.csv")
    exec(script, {"__name__": "__main__"})
    rows = list(csv.DictReader(Path("results/table.csv").read_text("utf-8-sig").splitlines()))
    mine = [row for row in rows if row["run"].startswith("mine")]
    assert len(rows) > len(mine) > 1 and float(mine[0]["mean_wait"]) < float(mine[0]["polling_wait"])
    assert all(name in Path("results/plot.svg").read_text() for name in ("mine", "polling", "Calls an hour"))
    assert Path("results/plot.pdf").exists()


def test_a_policy_sees_a_small_picture_that_is_never_stored():
    steps = []
    frame = Observation(stream="a", index=0, time=0, frame="key")
    executor = Executor(Watcher(), None, State(stream="a"), steps.append)
    executor.feed(Observed(observation=frame, jpeg=encode(solid((200, 100, 0), (640, 360)))))
    (seen,) = executor.state.in_flight.window
    assert seen.pixels.shape == (36, 64, 3) and seen.pixels[9, 9].tolist() == pytest.approx(
        [200, 100, 0], abs=3
    )
    assert seen.model_dump_json() == frame.model_dump_json()
    assert State.model_validate_json(executor.state.model_dump_json()) == executor.state
