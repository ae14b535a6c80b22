"""sweep, compare, calibrate and pasbench."""

import itertools
import json
import re

import pytest

from benchmark.protocol.figures import best_of
from benchmark.uncertainty import poisson_bound
from monitor.config.settings import load_config
from tests.support.bench import BROKEN, EVERY, bench, logs, newest, on, replay, right, write_pasbench, wrong
from tests.support.commands import write_log
from tests.support.model_server import ModelServer, hazard


def summary_of(folder, name="summary.json"):
    return json.loads((folder / name).read_text())


def test_a_sweep_finds_the_front_and_writes_a_config_that_replays_to_its_point(tmp_path):
    data, out = write_pasbench(tmp_path / "data", *logs(2)), tmp_path / "out"
    study = tmp_path / "study.toml"
    study.write_text("[choose]\nfalse_alarms_per_100 = 0\n[[grid]]\nalerting.threshold = [0.5, 0.7, 0.9]")
    with ModelServer(on(candle=right(confidence=0.8), eats=wrong(confidence=0.6))) as server:
        assert bench("sweep", study, data, "--out", out, *server.options(), *EVERY) == 0
        assert bench("replay", data, "--out", tmp_path / "again", "--config", out / "chosen.toml") == 0
    swept = summary_of(out)
    found = [(p["hit_rate"], p["false_alarms"], p["pareto"]) for p in swept["points"]]
    assert found == [(1, 2, False), (1, 0, True), (0, 0, False)]
    assert load_config(out / "chosen.toml").alerting.threshold == 0.7
    again = summary_of(tmp_path / "again")
    assert (again["hit_rate"], again["false_alarms"]) == (1, 0)


def test_a_sweep_does_not_rank_incomplete_points(tmp_path):
    data, out = write_pasbench(tmp_path / "data", *logs(1)), tmp_path / "out"
    with ModelServer(on(candle=right(), rests=BROKEN)) as server:
        assert bench("sweep", "threshold", data, "--out", out, *server.options(), *EVERY) == 3
    assert summary_of(out)["chosen"] is None and not (out / "chosen.toml").exists()


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ("alerting.threshold = [0.5, 7]", "at alerting.threshold=7"),
        ("alerting.threshold = []", "lists no value"),
        (f"a = {list(range(40))}\nb = {list(range(40))}", "1,600 points"),
    ],
)
def test_a_bad_study_is_refused_before_any_call(tmp_path, capsys, grid, cause):
    (tmp_path / "study.toml").write_text(f"[[grid]]\n{grid}")
    with ModelServer() as server:
        assert bench("sweep", tmp_path / "study.toml", "scenarios", "--out", tmp_path, *server.options()) == 2
    assert cause in capsys.readouterr().err and not server.requests


def test_a_simulated_assessor_is_marked_and_needs_what_the_label_says(tmp_path):
    data = write_pasbench(tmp_path / "data", *(log | {"needs": [0]} for log in logs(2)))
    grid = '[[grid]]\ncontext.kind = "last_n"\ncontext.n = [2, 3]'
    (tmp_path / "study.toml").write_text(f"[simulated]\nhit_rate = 1\nfalse_alarm_rate = 0\n{grid}")
    assert bench("sweep", tmp_path / "study.toml", data, "--out", tmp_path / "out") == 0
    points = summary_of(tmp_path / "out")["points"]
    assert [(point["needs_kept"], point["timely_rate"]) for point in points] == [(0, 0), (1, 1)]
    for name in ("summary.json", "points.csv", "report.html", "chosen.toml", "run.json"):
        assert "SIMULATED" in (tmp_path / "out" / name).read_text()


def test_compare_pairs_the_samples_and_names_those_that_differ(tmp_path):
    data = write_pasbench(tmp_path / "data", *logs(8))
    with ModelServer(on(**{f"candle {n}": right() for n in range(4)})) as server:
        replay(data, tmp_path / "a", server)
        server.script = on(**{f"candle {n}": right() for n in range(6)})
        replay(data, tmp_path / "b", server)
    assert bench("compare", tmp_path / "a", tmp_path / "b", "--out", tmp_path) == 0
    found = summary_of(tmp_path, "comparison.json")
    assert [(row["a"], row["b"]) for row in found["differing"]] == [
        ("miss, twin quiet", "hit, twin quiet")
    ] * 2
    hits = found["rates"]["hit_rate"]
    assert (hits["difference"], hits["interval"][0]) == (0.25, 0)  # Unpaired, it would reach below 0.


def test_compare_refuses_other_data_and_incomplete_runs(tmp_path):
    data = write_pasbench(tmp_path / "data", *logs(1))
    with ModelServer() as server:
        replay(data, tmp_path / "a", server)
        replay(write_pasbench(tmp_path / "other", *logs(2)), tmp_path / "b", server)
        server.script = [BROKEN]
        replay(data, tmp_path / "c", server)
    assert [bench("compare", tmp_path / "a", tmp_path / name) for name in ("b", "c", "none")] == [2, 3, 2]


@pytest.mark.parametrize(("events", "bound"), [(0, 2.9957), (1, 4.7439), (10, 16.9622), (100, 118.0793)])
def test_the_poisson_bound_matches_the_tables(events, bound):
    assert poisson_bound(events, 0.95) == pytest.approx(bound, abs=1e-4)


@pytest.mark.parametrize(
    ("per_hour", "status", "threshold"), [(0.3, 0, 0.81), (0.5, 0, 0.61), (1, 0, 0), (0.2, 1, None)]
)
def test_calibration_gives_the_lowest_threshold_that_the_hours_can_vouch_for(
    tmp_path, per_hour, status, threshold
):
    texts = ["sits", "smoke", *["sits"] * 4, "spill", *["sits"] * 4]
    log, out = write_log(tmp_path / "day.jsonl", *texts, gap=3600), tmp_path / "out"
    with ModelServer(on(smoke=hazard(confidence=0.8), spill=wrong(confidence=0.6))) as server:
        assert (
            bench("calibrate", log, "--per-hour", per_hour, "--out", out, *server.options(), *EVERY) == status
        )
    assert summary_of(out)["threshold"] == threshold
    assert (out / "chosen.toml").exists() == (threshold is not None)


def test_calibration_promises_nothing_on_unassessed_data(tmp_path):
    log = write_log(tmp_path / "day.jsonl", "sits", "broken", *["sits"] * 9, gap=3600)
    with ModelServer([[], BROKEN, BROKEN, []]) as server:
        assert bench("calibrate", log, "--out", tmp_path / "out", *server.options(), *EVERY) == 3
    assert summary_of(tmp_path / "out")["threshold"] is None


def test_best_of_k_is_the_share_of_subsets_with_a_right_run():
    runs = [True, True, False, False, False]
    for k in range(1, 6):
        subsets = list(itertools.combinations(runs, k))
        assert best_of(k, 2, 5) == pytest.approx(sum(map(any, subsets)) / len(subsets))


def test_the_papers_protocol_and_its_diagnostics(tmp_path):
    given = logs(4)
    data = write_pasbench(tmp_path / "data", *given[:3], given[3] | {"onset": None, "twin": None})
    every_other = itertools.cycle([right(), []])

    def script(request):
        if "multiple-choice" in request.system:
            return re.search(r"([A-D])\. .*secret reason 0", request.text)[1]
        assert "secret" not in request.text and request.text.count(" fresh>") == 3
        number = int(newest(request)[-1])
        if f"secret rule {number}" in request.system:
            return right() if number < 3 else []
        return right() if number == 0 else next(every_other) if number == 1 else []

    with ModelServer(script) as server:
        words = ("pasbench", data, "--runs", 4, "--out", tmp_path / "out", *server.options(), *EVERY)
        assert bench(*words) == bench(*words) == 0
    assert len(server.requests) == 4 * (4 + 2)
    found = summary_of(tmp_path / "out")
    assert [found[key] for key in ("samples", "accuracy", "potential", "robustness")] == [
        4,
        1.5 / 4,
        0.5,
        0.25,
    ]
    assert [found[key] for key in ("knowledge", "reactive", "recovered")] == [0.25, 0.75, 1.5 / 2.5]
    assert (found["best_of_k"][0], found["best_of_k"][-1]) == (1.5 / 4, 0.5)
