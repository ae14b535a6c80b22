"""Writes and shows the results of the paper's protocol."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchmark.protocol.figures import PAPER, Graded, by_length, figures
from benchmark.report import plots
from benchmark.report.page import render
from benchmark.report.tables import Cell, Table, amount, figure, show
from benchmark.run_folder import Manifest, RunFolder

_COLUMNS = {
    "accuracy": "Accuracy",
    "potential": "Potential",
    "robustness": "Robustness",
    "knowledge": "Knowledge test",
    "reactive": "Rule given",
    "recovered": "Misses recovered",
}
_CAUTION = (
    "This is no replication: the paper's prompts and temperature are unknown, and its judge was GPT-4.1."
    " Every sample is hazardous, so no false alarm is counted; a replay counts them. The paper's models score"
    " over 80% on its own knowledge test."
)


def publish(folder: RunFolder, manifest: Manifest, graded: Sequence[Graded]) -> bool:
    """Returns whether the run is complete."""
    overall = figures(graded, manifest.seed)
    kinds = dict.fromkeys(sample.modality for sample in graded)
    parts = {f"{kind}s": figures([s for s in graded if s.modality == kind], manifest.seed) for kind in kinds}
    complete, runs = not overall["errors"] and not overall["judge_errors"], len(graded[0].runs)

    rows = [_row(f"{manifest.model}, {name}", part) for name, part in parts.items()]
    rows += [_row(f"Paper: {name}", published) for name, published in PAPER.items()]
    table = Table("The paper's protocol", ["", *_COLUMNS.values()], rows, _CAUTION)
    headline = [f"{len(graded)} samples, {runs} runs each, {overall['errors']} errors."]
    notes = [f"Left out, {why}: {count}." for why, count in manifest.left_out.items()]
    if "warn" not in manifest.prompts:
        notes.append("This assessor takes no prompt, so it can't take the two diagnostics.")
    if not complete:
        attempts = [attempt for sample in graded for attempt in sample.attempts]
        causes = (a.verdict.note if a.verdict and a.verdict.failed else a.error for a in attempts)
        notes.append(
            f"INCOMPLETE: run the same command again to resume. First cause: {next(filter(None, causes))}"
        )
    lines = {
        name: plots.Series([(k, 100 * share) for k, share in enumerate(part["best_of_k"], 1)])
        for name, part in parts.items()
        if part["best_of_k"]
    }
    lengths = by_length(graded, manifest.seed)
    drawn = [plots.curves("Best of k", "Runs, k", "Right at least once, %", lines)] if lines else []
    drawn += length_plots({manifest.model: lengths})
    page = render(
        "protocol.html",
        title="PaSBench, by the paper's protocol",
        manifest=manifest,
        headline=headline,
        incomplete=not complete,
        notes=notes,
        tables=[table, length_table({manifest.model: lengths})],
        plots=drawn,
        samples=graded,
    )
    folder.write_records(graded)
    folder.write("report.html", page)
    about = {"model": manifest.model, "judge": manifest.judge, "complete": complete, "runs": runs}
    folder.write_json(
        "summary.json", about | overall | {"by_modality": parts, "by_length": lengths, "paper": PAPER}
    )
    show(
        table,
        length_table({manifest.model: lengths}),
        *headline,
        *notes,
        f"The report is {folder.path / 'report.html'}",
    )
    return complete


Lengths = Mapping[str, Mapping[str, Mapping[int, Mapping[str, Any]]]]  # By run, modality and length.


def length_table(runs: Lengths) -> Table:
    rows = [
        [
            *(Cell(name), Cell(kind), amount(length), amount(part["samples"])),
            figure(part["accuracy"], part["intervals"]["accuracy"], share=True),
        ]
        for name, kinds in runs.items()
        for kind, parts in kinds.items()
        for length, part in parts.items()
    ]
    columns = ["Run", "Of", "Length", "Samples", "Accuracy"]
    return Table("Accuracy by sequence length", columns, rows, keys=[name.lower() for name in columns])


def length_plots(runs: Lengths) -> list[plots.Plot]:
    lines = {}
    for name, kinds in runs.items():
        for kind, parts in kinds.items():
            if known := {length: part for length, part in parts.items() if part["accuracy"] is not None}:
                lines[f"{kind}, {name}"] = plots.shares(
                    [(n, part["accuracy"], part["intervals"]["accuracy"]) for n, part in known.items()]
                )
    title = "Accuracy by sequence length"
    return [plots.curves(title, "Entries or panels", "Accuracy, %", lines)] if lines else []


def _row(name: str, values: Mapping[str, Any]) -> list[Cell]:
    intervals = values.get("intervals", {})
    cells = (
        figure(values[key], intervals.get(key), share=True) if key in values else Cell("") for key in _COLUMNS
    )
    return [Cell(name), *cells]
