"""The overview of runs of the paper's protocol."""

from collections.abc import Mapping, Sequence

from benchmark.comparison import Difference
from benchmark.overview.across import cautions, correlation, pairs_to_test, tests_table
from benchmark.overview.result import Overview
from benchmark.protocol.figures import Graded, by_length, figures
from benchmark.report import plots
from benchmark.report.protocol import length_plots, length_table
from benchmark.report.tables import Cell, Table, amount, figure
from benchmark.run_folder import Manifest
from benchmark.uncertainty import Ratio, difference_interval, paired_p


def of_protocol(runs: Mapping[str, tuple[Manifest, Sequence[Graded]]]) -> Overview:
    parts = {
        (name, kind): figures(of_kind, about.seed)
        for name, (about, graded) in runs.items()
        for kind in ("log", "picture")
        if (of_kind := [sample for sample in graded if sample.modality == kind])
    }
    failed = {name for (name, _), part in parts.items() if part["errors"] or part["judge_errors"]}
    keys = ("accuracy", "potential", "robustness", "knowledge", "reactive")
    rows = [
        [
            Cell(f"{name} (incomplete)" if name in failed else name),
            Cell(f"{kind}s"),
            amount(part["samples"]),
            *(figure(part[key], part["intervals"][key], share=True) for key in keys),
        ]
        for (name, kind), part in parts.items()
    ]
    columns = ["Run", "Of", "Samples", "Accuracy", "Potential", "Robustness", "Knowledge test", "Rule given"]
    note = " ".join(cautions({name: about for name, (about, _) in runs.items()}))
    tables = {"table": Table("The paper's protocol", columns, rows, note, ["run", "of", "samples", *keys])}

    ranked = {name: run for name, run in runs.items() if name not in failed}
    pairs = pairs_to_test({name: about for name, (about, _) in ranked.items()})
    tables |= tests_table({"accuracy": [(a, b, *_accuracy_gap(runs[a][1], runs[b][1])) for a, b in pairs]})
    lengths = {name: by_length(graded, about.seed) for name, (about, graded) in ranked.items()}
    known = {
        key: (part["accuracy"], part["intervals"]["accuracy"])
        for key, part in parts.items()
        if key[0] in ranked
    }
    values = {f"{name}, {kind}s": value for (name, kind), value in known.items()}
    drawn = {"plot": plots.bars("Accuracy", values, main=len(values))} if values else {}
    drawn |= dict(zip(["by-length"], length_plots(lengths), strict=False))
    both = {
        n: (known[n, "log"][0], known[n, "picture"][0])
        for n in ranked
        if {(n, "log"), (n, "picture")} <= set(known)
    }
    more_tables, more_plots = correlation(both)
    return Overview(
        tables | {"by-length": length_table(lengths)} | more_tables, drawn | more_plots, not failed
    )


def _accuracy_gap(first: Sequence[Graded], second: Sequence[Graded]) -> tuple[int, Difference]:
    a, b = ({sample.key: sample.rights / len(sample.runs) for sample in graded} for graded in (first, second))
    if not (common := [key for key in a if key in b]):
        return 0, Difference(None, None)
    ratios = Ratio.of_shares([a[key] for key in common]), Ratio.of_shares([b[key] for key in common])
    one, other = (float(ratio.above.mean()) for ratio in ratios)
    return len(common), Difference(
        one, other, other - one, difference_interval(*ratios, 0), paired_p(*ratios, 0)
    )
