"""What a sweep keeps and says, the deadline and the heartbeat, and the streams that studies play."""

import csv
import json

import numpy as np
import pytest

import benchmark
from benchmark.datasets.splice import Splice, splice
from benchmark.uncertainty import Ratio, paired_p, ratio_interval
from tests.support.bench import BROKEN, EVERY, bench, logs, newest, on, replay, right, write_pasbench, wrong
from tests.support.model_server import ModelServer

PERFECT = {"hit_rate": 1, "false_alarm_rate": 0, "persistence": 1}


class Asleep:
    def due_at(self, unseen, last_query):
        return None


@pytest.fixture
def data(tmp_path):
    return write_pasbench(tmp_path / "data", *(log | {"needs": [0]} for log in logs(2)), *logs(5)[2:])


def sweep(tmp_path, data, study, *words):
    (tmp_path / "study.toml").write_text(study)
    assert bench("sweep", tmp_path / "study.toml", data, "--out", tmp_path / "out", *words) == 0
    return list(csv.DictReader((tmp_path / "out" / "points.csv").read_text("utf-8-sig").splitlines()))


def test_a_sweep_says_when_the_heartbeat_or_the_deadline_decided(tmp_path, data, capsys):
    grid = 'trigger.kind = "every_n"\ntrigger.n = [1, 5]\ntrigger.heartbeat = [59, 60]'
    rows = sweep(tmp_path, data, f"[simulated]\nhit_rate = 1\nfalse_alarm_rate = 0\n[[grid]]\n{grid}")
    found = [[int(row[key]) for key in ("hits", "heartbeat_decided", "deadline_decided")] for row in rows]
    assert found == [[5, 0, 0], [5, 0, 0], [5, 5, 0], [0, 5, 5]]
    assert {row["false_alarms"] for row in rows} == {"0"}  # Not even on a twin.
    for text in (capsys.readouterr().out, (tmp_path / "out" / "report.html").read_text()):
        assert "“Asked by the heartbeat” at points 3, 4." in text and "“Too late” at points 4." in text


@pytest.mark.parametrize("trigger", [Asleep(), {"kind": f"{__name__}:Asleep"}, {"kind": "every_n", "n": 99}])
def test_every_trigger_has_the_same_heartbeat_and_the_deadline_can_move(data, trigger):
    grid = [{"deadline": [60, 61]}, {"trigger.heartbeat": 30}]
    settings = {
        f"trigger.{k}": v for k, v in (trigger if isinstance(trigger, dict) else {"kind": trigger}).items()
    }
    runs = benchmark.sweep(data, {"simulated": PERFECT, "grid": grid}, settings=settings)
    assert [(run.scores["hits"], run.scores["median_delay"]) for run in runs] == [
        (0, None),
        (5, 60.25),
        (5, 30.25),
    ]


def test_a_recording_made_while_a_users_trigger_had_no_heartbeat_still_replays(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "sleepy.py").write_text("class Asleep:\n    def due_at(self, unseen, last): return None")
    (tmp_path / "scenario.toml").write_text('recorded = true\ncutting = "0a8e391b8bf38bc6"')  # From 0.1.0.
    lines = [{"time": 3600.0 * hour, "text": "wakes"} for hour in range(3)]
    lines += [{"type": "end", "time": 0.0}, {"type": "latency", "query": 0, "seconds": 0.0, "time": 7200.0}]
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (run,) = benchmark.sweep(tmp_path, {"simulated": PERFECT, "grid": [{}]}, trigger="sleepy:Asleep")
    assert [query.window for query in run.records[0].trace.queries] == [(0,), (0, 1), (0, 1, 2)]


def test_rescoring_moves_the_deadline_but_lets_no_streams_end_rescue_a_trigger(tmp_path, data, capsys):
    with ModelServer(on(candle=right())) as server:
        assert replay(data, tmp_path / "a", server, "--latency", 90)[1]["hits"] == 0
        asleep = ("--set", "trigger.kind=every_n", "--set", "trigger.heartbeat=1e6")
        replay(data, tmp_path / "b", server, *asleep)
    assert [bench("rescore", tmp_path / name, "--deadline", 100) for name in "ab"] == [0, 2]
    assert benchmark.read(tmp_path / "a")[0].scores["hits"] == 5


def test_each_point_names_its_model_and_can_be_compared_and_rescored(tmp_path, data, capsys):
    with ModelServer(lambda r: on(candle=right() if r.body["model"] == "b" else wrong())(r)) as server:
        study, url = '[[grid]]\nmodel.name = ["openai:a", "openai:b"]', ("--base-url", server.base_url())
        rows = sweep(tmp_path, data, study, *url, "--judge", "none", "--run", 1)
        asked = len(server.requests)
        assert [row["model"] for row in rows] == ["openai:a", "openai:b"]
        assert "Points, with openai:a, openai:b" in capsys.readouterr().out
        assert bench("rescore", tmp_path / "out") == 0
        assert bench("compare", tmp_path / "out/points/1", tmp_path / "out/points/2", "--out", tmp_path) == 0
        assert len(server.requests) == asked
        sweep(tmp_path, data, study, *url, "--run", 2)
        assert len(server.requests) == 2 * asked
    assert json.loads((tmp_path / "comparison.json").read_text())["rates"]["hit_rate"]["difference"] == 1


def test_a_second_sweep_sets_the_first_aside_and_leaves_the_users_files(tmp_path, data):
    (own := tmp_path / "out" / "plots" / "mine.svg").parent.mkdir(parents=True)
    own.write_text("mine")
    for thresholds in ([0.5, 0.6], [0.7]):
        benchmark.sweep(
            data, {"simulated": PERFECT, "grid": [{"alerting.threshold": thresholds}]}, out=tmp_path / "out"
        )
    assert [len(benchmark.read(tmp_path / folder)) for folder in ("out/earlier/1", "out")] == [2, 1]
    assert own.read_text() == "mine"


def test_the_report_marks_the_chosen_point_and_the_limit(tmp_path, data):
    with ModelServer(on(candle=right(), eats=wrong(confidence=0.6))) as server:
        study = "[choose]\nfalse_alarms_per_100 = 5\n[[grid]]\nalerting.threshold = [0.5, 0.7]"
        rows = sweep(tmp_path, data, study, *server.options())
    assert [(row["chosen"], row["within_limits"]) for row in rows] == [("False", "False"), ("True", "True")]
    page, plot = (
        tmp_path / "out" / name for name in ("report.html", "plots/against_false_alarms_per_100.svg")
    )
    assert "<small>chosen" in page.read_text() and "<small>past the limit" in page.read_text()
    assert "limit, 5" in plot.read_text() and "chosen" in plot.read_text()


def test_the_truncation_study_asks_the_model_only_at_onsets_that_need_something(tmp_path, data):
    def needs_the_first(request):
        return [right()] * (f"wakes {newest(request)[-1]}" in request.text)

    with ModelServer(needs_the_first) as server:
        assert bench("sweep", "truncation", data, "--out", tmp_path / "out", *server.options()) == 0
    assert {newest(request)[-8:] for request in server.requests} == {"candle 0", "candle 1"}
    points = json.loads((tmp_path / "out" / "summary.json").read_text())["points"]
    assert {(p["hit_rate"], p["needs_kept"], p["false_alarms_per_100"]) for p in points} == {
        (0, 0, None),
        (1, 1, None),
    }


def test_entries_in_between_are_quiet_ones_of_other_logs_and_carry_the_streams_clock(data):
    own, _, *spare = benchmark.load(data).samples
    (stream,) = splice([own], Splice(logs=1, twins=0, between=2), spare)
    texts = [reading.text.split("\n")[-1] for reading in stream.play.readings]
    assert texts == ["wakes 0", "wakes 2", "eats 2", "eats 0", "wakes 3", "eats 3", "candle 0"]
    assert [reading.clock for reading in stream.play.readings][:4] == ["09:00", "09:20", "09:40", "10:00"]
    assert (stream.targets[0].onset, stream.targets[0].needs) == (6, (0,))


def test_a_finished_run_is_never_overwritten(tmp_path, data, capsys):
    out = tmp_path / "out"
    with ModelServer([BROKEN]) as server:
        words = ("replay", data, "--out", out, "--base-url", server.base_url(), *EVERY, "--model")
        assert bench(*words, "openai:misspelt") == 3
        server.script = on(candle=right())
        assert bench(*words, "openai:a") == bench(*words, "openai:a") == 0
        assert bench(*words, "openai:b") == 2 and "finished run of openai:a" in capsys.readouterr().err
        assert bench(*words, "openai:a", "--set", "alerting.threshold=1") == 0
    kept = [benchmark.read(folder)[0] for folder in (*sorted(out.glob("earlier/*")), out)]
    assert [(run.name, run.scores["hits"]) for run in kept] == [
        ("openai:misspelt", 0),
        ("openai:a", 5),
        ("openai:a", 0),
    ]


@pytest.mark.parametrize(
    ("above", "below", "share", "ends"),
    [
        pytest.param([1] * 8, [1] * 8, True, (0.6756, 1), id="8 of 8"),
        pytest.param([0] * 8, [1] * 8, True, (0, 0.3244), id="0 of 8"),
        pytest.param([0, 0], [1, 1], False, (0, 1.8444), id="no alarm in two hours"),
        pytest.param([50, 0], [50, 50], True, (0, 1), id="counts that cluster"),
    ],
)
def test_intervals_do_not_collapse(above, below, share, ends):
    ratio = Ratio(np.array(above, float), np.array(below, float), share)
    assert ratio_interval(ratio, 0) == pytest.approx(ends, abs=1e-4)


def test_the_paired_test_of_counts_matches_all_swaps():
    ones = np.ones(4)  # Of the 16 ways to swap four gains, only none and all give so large a sum.
    assert paired_p(Ratio(0 * ones, ones), Ratio(np.array([2.0, 3, 1, 4]), ones), 0) == pytest.approx(
        2 / 16, abs=0.01
    )


def test_each_share_is_printed_with_what_it_is_out_of(tmp_path, capsys):
    with ModelServer() as server:
        replay("scenarios", tmp_path, server)
    shown = capsys.readouterr().out
    assert "0 of 15" in shown and "0 of 5" in shown and " n " not in shown


def test_a_wrong_label_says_what_the_form_is(tmp_path, data, capsys):
    (data / "labels.jsonl").write_text('{"id": "a", "onset": 1, "twin": "rests"}\n')
    assert bench("replay", data, "--out", tmp_path / "out") == 2
    assert 'line 1: twin: must be null, or an object with the texts "environment"' in capsys.readouterr().err
