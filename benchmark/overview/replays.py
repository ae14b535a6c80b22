"""The overview of replays."""

from collections.abc import Mapping

from benchmark.comparison import differences, paired
from benchmark.overview.across import Tests, cautions, correlation, pairs_to_test, tests_table
from benchmark.overview.result import Overview
from benchmark.rates import RATES, TITLES
from benchmark.report import plots
from benchmark.report.points import Dot, cell, known, trade_off, usual_columns, usual_price
from benchmark.report.tables import Cell, Table, spread_notes, timing_notes
from benchmark.runs import Run
from benchmark.summary import Scores, score

_TESTED = ("timely_rate", "hit_rate", "paired_rate")


def of_replays(runs: Mapping[str, Run]) -> Overview:
    scores = {name: _score(run) for name, run in runs.items()}
    ranked = {name: run for name, run in runs.items() if scores[name]["complete"]}
    every = list(scores.values())
    shown = [*usual_columns(every), "samples", "queries"]
    shown += (
        ["calls", "cost"] if any(row["cost"] for row in every) else ["calls"] * any(r["calls"] for r in every)
    )
    shown += ["runs"] * any(row["runs"] > 1 for row in every)
    rows = [
        [
            Cell(name if row["complete"] else f"{name} (incomplete)"),
            Cell(runs[name].manifest.model),
            *(cell(row, key) for key in shown),
        ]
        for name, row in scores.items()
    ]
    notes = [*cautions({name: run.manifest for name, run in runs.items()})]
    notes += [
        f"{name}: {note}" for name, row in scores.items() for note in (*spread_notes(row), *timing_notes(row))
    ]
    columns = ["Run", "Model", *(TITLES[key] for key in shown)]
    tables = {"table": Table("Runs", columns, rows, " ".join(notes), ["run", "model", *shown])}

    price, tests = usual_price(every), Tests()
    tested = [key for key in ("shown_rate", *_TESTED, price) if key in shown and key in RATES]
    for a, b in pairs_to_test({name: run.manifest for name, run in ranked.items()}):
        # One long stream is one sample, and a test of it could say nothing.
        if len(pairs := paired(runs[a].records, runs[b].records)) > 1:
            judged = runs[a].manifest.judged, runs[b].manifest.judged
            for key, found in differences(pairs, judged, runs[a].manifest.seed, tested).items():
                tests.setdefault(key, []).append((a, b, len(pairs), found))
    tables |= tests_table(tests)

    gain = "hit_rate" if all(scores[name]["hit_rate"] is not None for name in ranked) else "timely_rate"
    dots = [
        Dot(_family(name, runs[name], place), str(place), row)
        for place, (name, row) in enumerate(scores.items(), 1)
        if name in ranked
    ]
    both = {
        name: (_score(run, "log")[gain], _score(run, "picture")[gain])
        for name, run in ranked.items()
        if {"log", "picture"} <= {r.modality for r in run.records}
    }
    more_tables, more_plots = correlation(both)
    drawn = _plots(dots, gain, price) or _bars({name: scores[name] for name in ranked}, gain)
    return Overview(tables | more_tables, drawn | more_plots, len(ranked) == len(runs))


def _score(run: Run, modality: str | None = None) -> Scores:
    records = [record for record in run.records if modality in (None, record.modality)]
    return score(records, judged=run.manifest.judged, seed=run.manifest.seed)


def _family(name: str, run: Run, place: int) -> str:
    return run.manifest.family or f"{place}. {name}"


def _plots(dots: list[Dot], gain: str, price: str) -> dict[str, plots.Plot]:
    rows = [dot.scores for dot in dots]
    if price == "calls_per_hour":
        axes = {
            "plot": ("mean_wait", price),
            "shown": ("shown_rate", price),
            "cost": ("mean_wait", "tokens_per_hour"),
        }
    else:
        spend = "cost" if any(row["cost"] for row in rows) else "tokens_sent"
        axes = {"plot": (gain, price), "cost": (gain, spend)}
        axes |= {"delay": ("median_delay", price)} if price == "false_alarms_per_hour" else {}
    if any(row[key] is None for row in rows for key in axes["plot"]):
        return {}
    return {name: trade_off({"": dots}, *keys) for name, keys in axes.items() if len(known(rows, keys)) == 2}


def _bars(scores: Mapping[str, Scores], gain: str) -> dict[str, plots.Plot]:
    key = gain if any(row[gain] is not None for row in scores.values()) else "harmless_alarm_rate"
    values = {name: (row[key], row["intervals"][key]) for name, row in scores.items() if row[key] is not None}
    return {"plot": plots.bars(RATES[key].title, values, main=len(values))} if values else {}
