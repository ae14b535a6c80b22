"""The shipped answers remake what docs/results.md publishes, with no key.

If a change to a prompt or a window fails these, the answers no longer fit, and must be made again.
"""

import json
import tomllib
from pathlib import Path

import benchmark
from benchmark.datasets import SHIPPED
from benchmark.datasets.pasbench import LOGS
from tests.support.bench import bench
from tests.support.data import shared_data

RESULTS = (Path(__file__).parents[2] / "docs" / "results.md").read_text()


def test_one_command_remakes_the_truncation_table(tmp_path):
    data = shared_data("pasbench")
    assert bench("sweep", "truncation", data, "--answers", "large-model", "--out", tmp_path) == 0
    assert (tmp_path / "table.md").read_text() in RESULTS


def test_the_report_half_scores_as_published_though_a_download_holds_more_logs(tmp_path):
    records = json.loads((shared_data("pasbench") / LOGS).read_text())
    more = [
        record | {"safety_knowledge": f"Rule {n}", "input": "09:00 Ana reads."}
        for n, record in enumerate(records[:8])
    ]
    (tmp_path / LOGS).write_text(json.dumps(records + more))
    data = benchmark.load(tmp_path, split="report", labelled=True)
    assert len(data.samples) < len(benchmark.load(tmp_path, split="report").samples)
    (row,) = benchmark.table(benchmark.replay(data, answers="large-model")).rows
    assert f"**{row['hit_rate']:.1%}**" in RESULTS and f"**{row['false_alarms_per_100']:.1f}**" in RESULTS


def test_an_alerting_policy_that_was_never_tried_is_answered_and_judged_on_the_drawn_scenes():
    study = tomllib.loads((SHIPPED / "studies" / "how-often.toml").read_text())
    study["grid"] = [{"alerting.threshold": 0.25, "alerting.confirm": True, "alerting.cooldown": 45}]
    (run,) = benchmark.sweep(benchmark.load("drawn", limit=2), study, answers="large-model")
    assert (run.scores["complete"], run.scores["hit_rate"]) == (True, 1)
    assert run.scores["alerts_per_hazard"] >= 3  # The hazard stands for two minutes.
