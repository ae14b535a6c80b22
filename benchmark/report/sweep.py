"""Writes the results of a sweep."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from benchmark.rates import RATES
from benchmark.report import plots
from benchmark.report.page import render
from benchmark.report.tables import Cell, Published, Table, amount, measured, rate_cell, score_table
from benchmark.run_folder import RunFolder
from benchmark.studies.choosing import Result, choose, pareto_front
from benchmark.studies.study import Choice, Study
from benchmark.studies.sweeping import Swept
from benchmark.summary import Scores

_TITLES = {name: rate.title for name, rate in RATES.items()} | {
    "window_tokens": "Tokens a window",
    "tokens_sent": "Tokens sent",
    "saving": "Times fewer than the day",
    "median_delay": "Median delay, s",
    "queries": "Queries",
    "cost": "Cost",
    "heartbeat_decided": "Asked by the heartbeat",
    "deadline_decided": "Too late",
}
_RATES = ("timely_rate", "hit_rate", "paired_rate", "false_alarms_per_100", "alerts_per_hour")


@dataclass(frozen=True)
class _Ranking:
    results: Sequence[Result]
    choice: Choice
    truncation: bool  # The price is the window's size, and not false alarms.
    front: set[int]
    chosen: Result | None


def publish(folder: RunFolder, swept: Swept) -> Published:
    manifest, results = swept.manifest, swept.results
    study = Study.model_validate(manifest.study)
    choice = study.choose
    if choice.best in ("hit_rate", "paired_rate") and not manifest.judged:
        choice = choice.model_copy(update={"best": "timely_rate"})
    truncation = choice.best == "needs_kept" or study.ask == "onsets"
    spend = "cost" if any(result.scores["cost"] for result in results) else "tokens_sent"
    prices = ["window_tokens"] if truncation else ["false_alarms_per_100", spend]
    front = {result.number for result in pareto_front(results, choice.best, prices)}
    ranking = _Ranking(results, choice, truncation, front, chosen := choose(results, choice))
    complete = all(result.scores["complete"] for result in results)

    limits = "".join(f", with {key} at most {most:g}" for key, most in choice.limits.items())
    headline = [f"No complete point has a {choice.best}{limits}."]
    if chosen:
        folder.write_config(
            "chosen.toml", chosen.manifest.config, f"Chosen by a sweep with {manifest.model}."
        )
        headline = [
            f"Chosen, for the best {choice.best}{limits}: point {chosen.number}, {chosen.manifest.name}.",
            f"Its config is {folder.path / 'chosen.toml'}. Report it on data that it was not chosen on.",
        ]
    else:
        (folder.path / "chosen.toml").unlink(missing_ok=True)
    notes = [*manifest.notes, *_warnings(study, results)]
    rows = [_row(result, ranking) for result in results]
    folder.write_csv("points.csv", [_flat(row) for row in rows])
    tables = [_table(manifest.model, ranking)]
    if not truncation:
        tables.append(score_table("Baselines", swept.baselines, measured(swept.baselines.values(), _RATES)))
    across = dict.fromkeys([*prices, *([] if truncation else ["alerts_per_hour"]), *choice.limits])
    drawn = {price: _plot(ranking, price, simulated=bool(study.simulated)) for price in across}
    for price, plot in drawn.items():
        folder.write(f"plots/against_{price}.svg", plot.saved("svg"))
    page = render(
        "page.html",
        title=study.title or "Sweep",
        manifest=manifest,
        headline=headline,
        incomplete=not complete,
        notes=notes,
        tables=tables,
        plots=drawn.values(),
    )
    folder.write("report.html", page)
    folder.write_json("run.json", manifest.model_dump())
    about = {"model": manifest.model, "complete": complete, "chosen": chosen.number if chosen else None}
    folder.write_json("summary.json", summary := about | {"points": rows, "baselines": swept.baselines})
    return Published(summary, [tables[0], *headline, *notes, f"The report is {folder.path / 'report.html'}"])


def _row(result: Result, ranking: _Ranking) -> Scores:
    return {
        "point": result.number,
        "model": result.manifest.model,
        "family": result.manifest.family,
        **(result.manifest.point or {}),
        "pareto": result.number in ranking.front,
        "chosen": result is ranking.chosen,
        "within_limits": ranking.choice.allows(result.scores),
        **result.scores,
    }


def _flat(row: Scores) -> Scores:
    return {key: value for key, value in row.items() if key not in ("intervals", "fractions")}


def _warnings(study: Study, results: Sequence[Result]) -> Iterator[str]:
    if study.simulated and study.choose.best != "needs_kept":
        yield "The assessor is SIMULATED: these figures show what policies do, and are not detection quality."
    if study.ask == "onsets":
        yield "Only windows in which a hazard begins were asked about, so false alarms are not measured."
    if not study.open_hazards:
        yield "The model was not shown the open hazards, so repeats were found by their wording alone."
    for key, note in (
        (
            "heartbeat_decided",
            "trigger.heartbeat, not the trigger, decided when some hazards were asked about",
        ),
        (
            "deadline_decided",
            "The deadline decided some hazards, which had an alert too late to count (--deadline)",
        ),
    ):
        if numbers := [str(result.number) for result in results if result.scores[key]]:
            yield f"{note}. See “{_TITLES[key]}” at points {', '.join(numbers)}."
    if not all(result.scores["complete"] for result in results):
        yield "INCOMPLETE: points with errors are not ranked. Run the same command again to resume."


def _table(model: str, ranking: _Ranking) -> Table:
    all_scores = [result.scores for result in ranking.results]
    names = ("needs_kept", *_RATES) if ranking.truncation else _RATES
    rates = [name for name in names if any(scores[name] is not None for scores in all_scores)]
    others = ["window_tokens", "saving"] if ranking.truncation else ["median_delay", "queries", "tokens_sent"]
    others += [
        name
        for name in ("heartbeat_decided", "deadline_decided")
        if any(scores[name] for scores in all_scores)
    ]
    rows = [
        [
            Cell(f"{r.number}. {r.manifest.name}{' ★' * (r.number in ranking.front)}", _standing(r, ranking)),
            *(rate_cell(r.scores, name) for name in rates),
            *(amount(r.scores[name]) for name in others),
        ]
        for r in ranking.results
    ]
    note = "★ is on the Pareto front. Intervals are 95%."
    return Table(f"Points, with {model}", ["", *(_TITLES[name] for name in rates + others)], rows, note)


def _standing(result: Result, ranking: _Ranking) -> str:
    if not result.scores["complete"]:
        return "incomplete"
    return (
        "chosen"
        if result is ranking.chosen
        else ""
        if ranking.choice.allows(result.scores)
        else "past the limit"
    )


def _plot(ranking: _Ranking, price: str, *, simulated: bool) -> plots.Plot:
    gain = ranking.choice.best

    def series(members: Sequence[Result]) -> plots.Series:
        known = [r for r in members if r.scores["complete"] and None not in (r.scores[gain], r.scores[price])]
        known.sort(key=lambda r: (r.scores[price], r.scores[gain]))
        points = [(r.scores[price], r.scores[gain], r.scores["intervals"][gain]) for r in known]
        return plots.shares(points, [str(r.number) for r in known])

    families = defaultdict(list)
    for result in ranking.results:
        families[result.manifest.family or ""].append(result)
    front = series(pareto_front(ranking.results, gain, [price]))
    lines = {"Pareto front": replace(front, names=(), spans=(), backdrop=True)}
    lines |= {name: series(members) for name, members in families.items()}
    marked = " (SIMULATED assessor)" if simulated and gain != "needs_kept" else ""
    return plots.curves(
        f"{_TITLES[gain]} against {_TITLES[price].lower()}{marked}",
        _TITLES[price],
        f"{_TITLES[gain]}, %{marked}",
        lines,
        limit=ranking.choice.limits.get(price),
        chosen=next(iter(series([ranking.chosen] if ranking.chosen else []).points), None),
    )
