"""Writes the results of a sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from benchmark.rates import TITLES
from benchmark.report import plots
from benchmark.report.formats import save_plot, save_table
from benchmark.report.page import render
from benchmark.report.points import Dot, cell, known, point_names, trade_off, usual_columns, usual_price
from benchmark.report.tables import Cell, Published, Table, measured, score_table
from benchmark.run_folder import RunFolder
from benchmark.studies.choosing import Result, choose, pareto_front
from benchmark.studies.study import Choice, Study
from benchmark.studies.sweeping import Swept
from benchmark.summary import Scores

_BASELINES = ("timely_rate", "hit_rate", "paired_rate", "false_alarms_per_100", "false_alarms_per_hour")
_DECIDED = ("heartbeat_decided", "deadline_decided")


@dataclass(frozen=True)
class _Ranking:
    results: Sequence[Result]
    choice: Choice
    names: Sequence[tuple[str, str]]  # Each point's family, and its own settings.
    front: set[int]
    chosen: Result | None


def publish(folder: RunFolder, swept: Swept) -> Published:
    manifest, results = swept.manifest, swept.results
    study = Study.model_validate(manifest.study)
    every = [result.scores for result in results]
    choice = _measurable(study.choose, manifest.judged, assessed=study.ask != "none")
    truncation = choice.best == "needs_kept" or study.ask == "onsets"
    spend = "cost" if any(scores["cost"] for scores in every) else "tokens_sent"
    prices = [usual_price(every), "tokens_per_hour" if study.ask == "none" else spend]
    prices = ["window_tokens"] if truncation else prices
    front = {result.number for result in pareto_front(results, choice.best, prices)}
    names = point_names([result.manifest for result in results])
    ranking = _Ranking(results, choice, names, front, chosen := choose(results, choice))
    complete = all(result.scores["complete"] for result in results)

    limits = "".join(f", with {key} at most {most:g}" for key, most in choice.limits.items())
    limits += "".join(f", with {key} at least {least:g}" for key, least in choice.at_least.items())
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
    columns = study.columns or _columns(every, choice, truncation=truncation)
    table = _table(manifest.model, ranking, columns)
    save_table(folder, "table", table)
    tables = [_marked(table, ranking)]
    if swept.baselines and not truncation:
        rates = measured(swept.baselines.values(), _BASELINES)
        tables.append(score_table("Baselines", swept.baselines, rates))
    drawn = _plots(study, ranking, prices)
    for name, plot in drawn.items():
        save_plot(folder, f"plots/{name}", plot)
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


def _measurable(choice: Choice, judged: bool, *, assessed: bool) -> Choice:
    """The nearest figure to choose by that this sweep has."""
    if not assessed and choice.best in ("hit_rate", "paired_rate", "timely_rate"):
        return choice.model_copy(update={"best": "mean_wait"})
    if not judged and choice.best in ("hit_rate", "paired_rate"):
        return choice.model_copy(update={"best": "timely_rate"})
    return choice


def _row(result: Result, ranking: _Ranking) -> Scores:
    return {
        "point": result.number,
        "model": result.manifest.model,
        "family": result.manifest.family,
        **(result.manifest.point or {}),
        "pareto": result.number in ranking.front,
        "chosen": result is ranking.chosen,
        "within_limits": result.within(ranking.choice),
        **result.scores,
        **({"parts": result.parts} if result.parts else {}),
    }


def _flat(row: Scores) -> Scores:
    return {
        key: value for key, value in row.items() if key not in ("intervals", "fractions", "spread", "parts")
    }


def _warnings(study: Study, results: Sequence[Result]) -> Iterator[str]:
    if study.simulated and study.choose.best != "needs_kept":
        yield "The assessor is SIMULATED: these figures show what policies do, and are not detection quality."
    if study.ask == "onsets":
        yield "Only windows in which a hazard begins were asked about, so false alarms are not measured."
    if not study.open_hazards:
        yield "The model saw no open hazards and no notes, so repeats were found by their wording alone."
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
            yield f"{note}. See “{TITLES[key]}” at points {', '.join(numbers)}."
    if not all(result.scores["complete"] for result in results):
        yield "INCOMPLETE: points with errors are not ranked. Run the same command again to resume."


def _columns(every: Sequence[Scores], choice: Choice, *, truncation: bool) -> list[str]:
    keys = (
        ["needs_kept", "timely_rate", "hit_rate", "window_tokens", "saving"]
        if truncation
        else usual_columns(every)
    )
    decided = [key for key in _DECIDED if any(scores[key] for scores in every)]
    return known(every, dict.fromkeys([*keys, choice.best, *choice.limits, *decided]))


def _table(model: str, ranking: _Ranking, keys: Sequence[str]) -> Table:
    """As it is saved for a paper. Where the study has parts, each has its own columns."""
    shown = [(part, key) for part in ranking.results[0].parts or [""] for key in keys]
    rows = [
        [
            Cell(
                f"{r.number}. {': '.join(filter(None, name))}" + " (incomplete)" * (not r.scores["complete"])
            ),
            *(cell(r.parts[part] if part else r.scores, key) for part, key in shown),
        ]
        for r, name in zip(ranking.results, ranking.names, strict=True)
    ]
    columns = [f"{part.capitalize()}: {TITLES[key].lower()}" if part else TITLES[key] for part, key in shown]
    named = ["point", *(f"{part}: {key}" if part else key for part, key in shown)]
    return Table(f"Points, with {model}", ["Point", *columns], rows, keys=named)


def _marked(table: Table, ranking: _Ranking) -> Table:
    rows = [
        [Cell(name.text + " ★" * (r.number in ranking.front), _standing(r, ranking)), *cells]
        for r, (name, *cells) in zip(ranking.results, table.rows, strict=True)
    ]
    return replace(table, rows=rows, note="★ is on the Pareto front. Intervals are 95%.")


def _standing(result: Result, ranking: _Ranking) -> str:
    if result is ranking.chosen:
        return "chosen"
    return "past the limit" if result.scores["complete"] and not result.within(ranking.choice) else ""


def _plots(study: Study, ranking: _Ranking, prices: Sequence[str]) -> dict[str, plots.Plot]:
    """By the names of their files."""
    results, choice = ranking.results, ranking.choice
    every, others = [result.scores for result in results], ["alerts_per_hour"] * (study.ask == "all")
    axes: dict[str, tuple[str, str]] = {
        f"against_{price}": (choice.best, price) for price in (*prices, *others, *choice.limits)
    }
    if every[0]["video"]:
        gains = (
            ["mean_wait", "shown_rate"]
            if study.ask == "none"
            else ["hit_rate", "median_delay", "median_lead"]
        )
        axes |= {f"{gain}_against_{prices[0]}": (gain, prices[0]) for gain in gains if gain != choice.best}
    parts = {
        part.capitalize(): [
            Dot(family or "all points", str(r.number), r.parts[part] if part else r.scores)
            for r, (family, _) in zip(results, ranking.names, strict=True)
        ]
        for part in results[0].parts or [""]
    }
    chosen = None if ranking.chosen is None else str(ranking.chosen.number)
    mark = " (SIMULATED assessor)" if study.simulated and choice.best != "needs_kept" else ""
    return {
        name: trade_off(parts, gain, price, limit=choice.limits.get(price), chosen=chosen, mark=mark)
        for name, (gain, price) in axes.items()
        if len(known(every, (gain, price))) == 2
    }
