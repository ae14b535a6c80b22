"""Writes and shows the results of a sweep."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from benchmark.rates import RATES
from benchmark.report import plots
from benchmark.report.page import render
from benchmark.report.tables import Cell, Table, figure, measured, rate_cell, score_table, show
from benchmark.run_folder import Manifest, RunFolder
from benchmark.studies.choosing import Result, choose, pareto_front
from benchmark.studies.study import Study, label
from benchmark.summary import Scores

_TITLES = {name: rate.title for name, rate in RATES.items()} | {
    "needs_kept": "Needs kept",
    "window_tokens": "Tokens a window",
    "tokens_sent": "Tokens sent",
    "saving": "Times fewer than the day",
    "median_delay": "Median delay, s",
    "queries": "Queries",
    "cost": "Cost",
}
_RATES = ("timely_rate", "hit_rate", "paired_rate", "false_alarms_per_100", "alerts_per_hour")


def publish(
    folder: RunFolder,
    manifest: Manifest,
    study: Study,
    results: Sequence[Result],
    baselines: Mapping[str, Scores],
) -> bool:
    """Returns whether every point is complete."""
    choice = study.choose
    if choice.best in ("hit_rate", "paired_rate") and manifest.judge == "none":
        choice = choice.model_copy(update={"best": "timely_rate"})
    truncation = choice.best == "needs_kept"
    spend = "cost" if any(result.scores["cost"] for result in results) else "tokens_sent"
    prices = ["window_tokens"] if truncation else ["false_alarms_per_100", spend]
    front = {result.number for result in pareto_front(results, choice.best, prices)}
    chosen, complete = choose(results, choice), all(result.scores["complete"] for result in results)

    limits = "".join(f", with {key} at most {most:g}" for key, most in choice.limits.items())
    headline = [f"No complete point has a {choice.best}{limits}."]
    if chosen:
        folder.write_config("chosen.toml", chosen.config, f"Chosen by a sweep with {manifest.model}.")
        headline = [
            f"Chosen, for the best {choice.best}{limits}: point {chosen.number}, {label(chosen.point)}.",
            f"Its config is {folder.path / 'chosen.toml'}. Report it on data that it was not chosen on.",
        ]
    notes = [*manifest.notes, *_warnings(study, complete)]
    rows = [
        {
            "point": r.number,
            "model": manifest.model,
            "family": r.family,
            **r.point,
            "pareto": r.number in front,
        }
        | r.scores
        for r in results
    ]
    folder.write_csv("points.csv", [{k: v for k, v in row.items() if k != "intervals"} for row in rows])
    tables = [_table(manifest.model, results, front, truncation=truncation)]
    if not truncation:
        tables.append(score_table("Baselines", baselines, measured(baselines.values(), _RATES)))
    across = prices if truncation else [*prices, "alerts_per_hour"]
    page = render(
        "page.html",
        title=study.title or "Sweep",
        manifest=manifest,
        headline=headline,
        incomplete=not complete,
        notes=notes,
        tables=tables,
        plots=[_plot(results, choice.best, price, simulated=bool(study.simulated)) for price in across],
    )
    folder.write("report.html", page)
    about = {"model": manifest.model, "complete": complete, "chosen": chosen.number if chosen else None}
    folder.write_json("summary.json", about | {"points": rows, "baselines": baselines})
    show(tables[0], *headline, *notes, f"The report is {folder.path / 'report.html'}")
    return complete


def _warnings(study: Study, complete: bool) -> Iterator[str]:
    if study.simulated and study.choose.best != "needs_kept":
        yield "The assessor is SIMULATED: these figures show what policies do, and are not detection quality."
    if not complete:
        yield "INCOMPLETE: points with errors are not ranked. Run the same command again to resume."


def _table(model: str, results: Sequence[Result], front: set[int], *, truncation: bool) -> Table:
    rates = [] if truncation else measured((result.scores for result in results), _RATES)
    others = ["window_tokens", "saving"] if truncation else ["median_delay", "queries", "tokens_sent"]
    rows = []
    for result in results:
        scores = result.scores
        mark = " ★" if result.number in front else "" if scores["complete"] else " (incomplete)"
        kept = [figure(scores["needs_kept"], scores["intervals"]["needs_kept"], share=True)] * truncation
        cells = [
            *kept,
            *(rate_cell(scores, name) for name in rates),
            *(_amount(scores[name]) for name in others),
        ]
        rows.append([Cell(f"{result.number}. {label(result.point)}{mark}"), *cells])
    columns = ["needs_kept"] * truncation + rates + others
    note = "★ is on the Pareto front. Intervals are 95%, by bootstrap."
    return Table(f"Points, with {model}", ["", *(_TITLES[name] for name in columns)], rows, note)


def _amount(value: float | None) -> Cell:
    return (
        Cell(f"{value:,.0f}")
        if value is not None and (value >= 100 or isinstance(value, int))
        else figure(value, share=False)
    )


def _plot(results: Sequence[Result], gain: str, price: str, *, simulated: bool) -> plots.Plot:
    def series(members: Sequence[Result], *, named: bool) -> plots.Series:
        known = [r for r in members if r.scores["complete"] and None not in (r.scores[gain], r.scores[price])]
        known.sort(key=lambda r: (r.scores[price], r.scores[gain]))
        points = [(r.scores[price], 100 * r.scores[gain]) for r in known]
        return plots.Series(points, [str(r.number) for r in known] if named else (), backdrop=not named)

    families = defaultdict(list)
    for result in results:
        families[result.family].append(result)
    lines = {"Pareto front": series(pareto_front(results, gain, [price]), named=False)}
    lines |= {name: series(members, named=True) for name, members in families.items()}
    marked = " (SIMULATED assessor)" if simulated and gain != "needs_kept" else ""
    title = f"{_TITLES[gain]} against {_TITLES[price].lower()}{marked}"
    return plots.curves(title, _TITLES[price], f"{_TITLES[gain]}, %{marked}", lines)
