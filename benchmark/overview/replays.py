"""The overview of replays."""

from collections.abc import Mapping

from benchmark.comparison import differences, paired
from benchmark.overview.across import Tests, cautions, correlation, pairs_to_test, tests_table
from benchmark.overview.result import Overview
from benchmark.rates import RATES
from benchmark.report import plots
from benchmark.report.tables import Cell, Table, amount, rate_cell, timing_notes
from benchmark.runs import Run
from benchmark.summary import Scores, score

_SHOWN = (
    "timely_rate",
    "hit_rate",
    "twin_alarm_rate",
    "paired_rate",
    "false_alarms_per_100",
    "false_alarms_per_hour",
)
_TESTED = ("timely_rate", "hit_rate", "paired_rate", "false_alarms_per_100")


def of_replays(runs: Mapping[str, Run]) -> Overview:
    scores = {name: _score(run) for name, run in runs.items()}
    ranked = {name: run for name, run in runs.items() if scores[name]["complete"]}
    shown = [key for key in _SHOWN if any(row[key] is not None for row in scores.values())]
    counted = {"samples": "Hazards", "quiet_observations": "Quiet", "window_tokens": "Tokens a window"}
    counted |= {"cost": "Cost"} if any(row["cost"] for row in scores.values()) else {}
    rows = [
        [
            Cell(name if row["complete"] else f"{name} (incomplete)"),
            Cell(runs[name].manifest.model),
            *(rate_cell(row, key) for key in shown),
            *(amount(row[key]) for key in counted),
        ]
        for name, row in scores.items()
    ]
    notes = [*cautions({name: run.manifest for name, run in runs.items()})]
    notes += [f"{name}: {note}" for name, row in scores.items() for note in timing_notes(row)]
    columns = ["Run", "Model", *(RATES[key].title for key in shown), *counted.values()]
    tables = {"table": Table("Runs", columns, rows, " ".join(notes), ["run", "model", *shown, *counted])}

    tests: Tests = {}
    for a, b in pairs_to_test({name: run.manifest for name, run in ranked.items()}):
        if pairs := paired(runs[a].records, runs[b].records):
            found = differences(
                pairs, (runs[a].manifest.judged, runs[b].manifest.judged), runs[a].manifest.seed
            )
            for key in _TESTED:
                tests.setdefault(key, []).append((a, b, len(pairs), found[key]))
    tables |= tests_table(tests)

    gain = "hit_rate" if all(scores[name]["hit_rate"] is not None for name in ranked) else "timely_rate"
    drawn = _main_plot({name: scores[name] for name in ranked}, gain)
    both = {
        name: (_score(run, "log")[gain], _score(run, "picture")[gain])
        for name, run in ranked.items()
        if {"log", "picture"} <= {r.modality for r in run.records}
    }
    more_tables, more_plots = correlation(both)
    return Overview(tables | more_tables, drawn | more_plots, len(ranked) == len(runs))


def _score(run: Run, modality: str | None = None) -> Scores:
    records = [record for record in run.records if modality in (None, record.modality)]
    return score(records, judged=run.manifest.judged, seed=run.manifest.seed)


def _main_plot(scores: Mapping[str, Scores], gain: str) -> dict[str, plots.Plot]:
    price = "false_alarms_per_100"
    if any(row[gain] is None or row[price] is None for row in scores.values()):
        key = gain if any(row[gain] is not None for row in scores.values()) else "harmless_alarm_rate"
        values = {
            name: (row[key], row["intervals"][key]) for name, row in scores.items() if row[key] is not None
        }
        return {"plot": plots.bars(RATES[key].title, values, main=len(values))} if values else {}
    lines = {
        f"{place}. {name}": plots.shares([(row[price], row[gain], row["intervals"][gain])], [str(place)])
        for place, (name, row) in enumerate(scores.items(), 1)
    }
    return (
        {"plot": plots.curves("Runs", RATES[price].title, f"{RATES[gain].title}, %", lines)} if lines else {}
    )
