"""What is said of several runs, whichever kind they are."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from benchmark.comparison import Difference
from benchmark.rates import RATES
from benchmark.report import plots
from benchmark.report.tables import Cell, Table, amount, figure, p_cell
from benchmark.run_folder import Manifest
from benchmark.uncertainty import holm

_MOST_FOR_ALL_PAIRS = 6

Tests = dict[str, list[tuple[str, str, int, Difference]]]  # By measure: two runs, and their common samples.


def cautions(manifests: Mapping[str, Manifest]) -> Iterator[str]:
    yield "Ranges are 95% intervals."
    for key, what in (
        ("data_hash", "data, so only those on the same data are tested"),
        ("split", "splits"),
        ("judge", "judges"),
        ("deadline", "deadlines"),
        ("latency", "latencies"),
    ):
        if len({getattr(manifest, key) for manifest in manifests.values()}) > 1:
            yield f"The runs differ in their {what}."


def pairs_to_test(manifests: Mapping[str, Manifest]) -> list[tuple[str, str]]:
    """Of a few runs on the same data every pair, and of many each against the first."""
    groups: dict[str, list[str]] = {}
    for name, manifest in manifests.items():
        groups.setdefault(manifest.data_hash, []).append(name)
    return [
        (a, b)
        for names in groups.values()
        for a, b in combinations(names, 2)
        if len(names) <= _MOST_FOR_ALL_PAIRS or a == names[0]
    ]


def tests_table(tests: Tests) -> dict[str, Table]:
    rows = []
    for key, all_found in tests.items():
        found = [test for test in all_found if test[3].p is not None]
        for (a, b, samples, one), corrected in zip(
            found, holm([test[3].p or 0.0 for test in found]), strict=True
        ):
            change = figure(
                one.difference, one.interval, share=key not in RATES or RATES[key].share, sign="+"
            )
            measure = Cell(RATES[key].title if key in RATES else key.capitalize())
            rows.append(
                [measure, Cell(a), Cell(b), amount(samples), change, p_cell(one.p), p_cell(corrected)]
            )
    columns = ["Measure", "A", "B", "Samples", "B less A", "p", "p, corrected"]
    note = "Two-sided paired tests, on the samples in both runs, with Holm's correction within each measure."
    keys = ["measure", "a", "b", "samples", "difference", "p", "p_corrected"]
    return {"tests": Table("Paired tests", columns, rows, note, keys)} if rows else {}


def correlation(both: Mapping[str, tuple[float, float]]) -> tuple[dict[str, Table], dict[str, plots.Plot]]:
    """Between runs' scores on logs and on pictures. It takes three runs, and some spread in each."""
    if not both:
        return {}, {}
    logs, pictures = zip(*both.values(), strict=True)
    measures: dict[str, tuple[float | None, float | None]] = dict.fromkeys(
        ("Pearson", "Spearman"), (None, None)
    )
    if len(both) >= 3 and len(set(logs)) > 1 and len(set(pictures)) > 1:
        from scipy import stats  # Slow to import.

        found = stats.pearsonr(logs, pictures), stats.spearmanr(logs, pictures)
        measures = {
            name: (float(one.statistic), float(one.pvalue)) for name, one in zip(measures, found, strict=True)
        }
    rows = [
        [Cell(name), amount(len(both)), figure(r, share=False), p_cell(p)]
        for name, (r, p) in measures.items()
    ]
    title, note = "Pictures against logs, over runs", "It takes at least three runs whose scores differ."
    table = Table(title, ["Correlation", "Runs", "r", "p"], rows, note, ["correlation", "runs", "r", "p"])
    points = {name: plots.Series([(100 * log, 100 * picture)]) for name, (log, picture) in both.items()}
    return {"correlation": table}, {"correlation": plots.curves(title, "Logs, %", "Pictures, %", points)}
