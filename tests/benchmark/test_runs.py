"""Several draws of a model's replies, pooled as the paper pools them."""

import json
from collections import Counter

import pytest

import benchmark
from tests.support.bench import bench, logs, newest, replay, right, write_pasbench
from tests.support.model_server import ModelServer


@pytest.fixture
def data(tmp_path):
    return write_pasbench(tmp_path / "data", *logs(4))


@pytest.fixture
def server():
    """It finds candle 0 always, candle 1 every other time, and the others never."""
    asked = Counter()

    def script(request):
        asked[entry := newest(request)[-8:]] += 1
        return [right()] * (entry == "candle 0" or (entry == "candle 1" and asked[entry] % 2 == 1))

    with ModelServer(script) as server:
        yield server


def test_runs_are_pooled_with_their_spread_and_are_not_more_samples(data, server, tmp_path):
    status, summary = replay(data, tmp_path / "out", server, "--runs", 4)
    figures = [summary[key] for key in ("runs", "samples", "hit_rate", "potential", "robustness", "calls")]
    assert (status, figures) == (0, [4, 4, 0.375, 0.5, 0.25, len(server.requests)])
    assert summary["spread"]["hit_rate"]["each"] == [0.5, 0.25, 0.5, 0.25]
    assert summary["intervals"]["hit_rate"][1] > 0.75  # Sixteen samples would give 0.61.
    assert bench("rescore", tmp_path / "out") == 0
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["robustness"] == 0.25


def test_a_sweep_pools_the_same_draws_at_each_point(data, server):
    study = {"open_hazards": False, "grid": [{"alerting.threshold": [0.5, 0.6]}]}
    runs = benchmark.sweep(data, study, model="openai:a", base_url=server.base_url(), runs=2)
    assert [(run.scores["hit_rate"], run.scores["potential"]) for run in runs] == [(0.375, 0.5)] * 2
    assert len(server.requests) == 2 * 4 * 4


def test_a_table_pools_repeats_and_tests_only_what_differs(data, server, tmp_path):
    replay(data, tmp_path / "a", server)
    replay(data, tmp_path / "b", server, "--run", 1)
    replay(data, tmp_path / "c", server, "--set", "alerting.threshold=1", "--name", "strict")
    table = benchmark.table(*(tmp_path / name for name in "abc"))
    rows = [(row["run"], row["runs"], row["hit_rate"], row["robustness"]) for row in table.rows]
    assert rows == [("openai:scripted", 2, 0.375, 0.25), ("strict", 1, 0, 0)]
    assert {(test["a"], test["b"]) for test in table.tests} == {("openai:scripted", "strict")}
    assert {"median_delay", "calls"} <= set(table.rows[0])
