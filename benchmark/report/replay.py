"""Writes and shows the results of a replay."""

from collections.abc import Iterator, Sequence

from benchmark.rates import RATES
from benchmark.records import Record
from benchmark.report import plots
from benchmark.report.page import render
from benchmark.report.tables import (
    NOT_MEASURED,
    Published,
    Table,
    measured,
    score_table,
    spread_notes,
    timing_notes,
)
from benchmark.report.timeline import sample_view
from benchmark.run_folder import Manifest, RunFolder
from benchmark.scoring import error_of, failures, false_alarms, outcomes, twin_result
from benchmark.summary import Scores, summarise

_BASELINES = (
    "Intervals are 95%. Baselines answer at once and are judged offline; “Timely, twin quiet” is the most"
    " that any judge could pair them."
)


def publish(folder: RunFolder, manifest: Manifest, records: Sequence[Record], *, new_calls: int) -> Published:
    scores = summarise(records, judged=manifest.judged, seed=manifest.seed)
    about = manifest.model_dump(
        include={"version", "model", "judge", "latency", "deadline", "split", "left_out"}
    )
    folder.write_json("run.json", manifest.model_dump())
    folder.write_records(records)
    folder.write_csv("samples.csv", [row for record in records for row in _rows(record)])
    headline, notes = _headline(scores), [*_problems(scores, records), *_notes(manifest, scores)]
    tables = _tables(manifest, scores)
    page = render(
        "replay.html",
        title=f"Replay of {manifest.dataset}",
        manifest=manifest,
        headline=headline,
        incomplete=not scores["complete"],
        notes=notes,
        tables=tables,
        plots=_plots(manifest, scores),
        samples=[sample_view(record) for record in records],
    )
    folder.write("report.html", page)
    folder.write_json("summary.json", summary := about | {"new_calls": new_calls} | scores)
    last = f"New calls: {new_calls}. The report is {folder.path / 'report.html'}"
    return Published(summary, [tables[0], *headline, *notes, last])


def _headline(scores: Scores) -> list[str]:
    lines = []
    if (samples := scores["samples"]) and scores["video"]:
        lines.append(f"Shown to the model in time: {scores['fractions']['shown_rate'][0]} of {samples}.")
    if samples:
        hits = f" Hits: {scores['hits']} of {samples}." if scores["hit_rate"] is not None else ""
        lines.append(f"Timely: {scores['timely']} of {samples}, {scores['errors']} errors.{hits}")
    alarms = f"{scores['false_alarms']} in {scores['quiet_observations']:,} quiet observations"
    hours = scores["quiet_hours"]
    span = f", over {hours:.2f} h" if hours >= 0.1 else f", over {3600 * hours:.0f} s"
    if scores["video"] and scores["false_alarms_per_hour"] is not None:
        span += f", which is {scores['false_alarms_per_hour']:,.1f} an hour"
    lines.append(f"False alarms: {alarms + span if scores['quiet_observations'] else NOT_MEASURED}.")
    if scores["median_delay"] is not None:
        lead = (
            "" if scores["median_lead"] is None else f", and {scores['median_lead']:g} s before the accident"
        )
        lines.append(f"The median timely alert came {scores['median_delay']:g} s after the onset{lead}.")
    tokens = scores["input_tokens"] + scores["output_tokens"]
    cost = f", cost {scores['cost']:.4g}" if scores["cost"] else ""
    return [
        *lines,
        f"Queries: {scores['queries']:,}, in {scores['calls']:,} calls and {tokens:,} tokens{cost}.",
    ]


def _problems(scores: Scores, records: Sequence[Record]) -> Iterator[str]:
    if scores["complete"]:
        return
    yield (
        f"INCOMPLETE: errors in {scores['errors']} hazardous samples, {scores['twin_errors']} twins,"
        f" {scores['harmless_errors']} harmless samples and {scores['judge_errors']} verdicts."
        " Run the same command again to repeat only what failed."
    )
    yield from (f"Cause: {cause}" for cause in failures(records)[:5])


def _notes(manifest: Manifest, scores: Scores) -> Iterator[str]:
    yield from spread_notes(scores)
    yield from timing_notes(scores)
    yield from manifest.notes
    yield from (
        f"Left out of the whole data set, {why}: {count}." for why, count in manifest.left_out.items()
    )
    if manifest.judge == manifest.model:
        yield "The model under test is its own judge, which flatters it."
    real = scores["measured_latency"]
    if isinstance(manifest.latency, float) and real is not None and real > manifest.latency:
        yield (
            f"Replies were dated {manifest.latency:g} s after their queries, but took {real:g} s (median), so"
            " live alerts would come later. --latency measured scores that, from the cache where it can."
        )


def _tables(manifest: Manifest, scores: Scores) -> list[Table]:
    names = measured([scores], (name for name in RATES if name not in ("alerts_per_hour", "needs_kept")))
    tables = [score_table("Scores", {manifest.model: scores, **scores["baselines"]}, names, _BASELINES)]
    groups = {
        key.replace("_", " ").capitalize(): rows for key, rows in scores.items() if key.startswith("by_")
    }
    return tables + [score_table(title, rows, names) for title, rows in groups.items() if len(rows) > 1]


def _plots(manifest: Manifest, scores: Scores) -> list[plots.Plot]:
    shares = [n for n in measured([scores]) if RATES[n].share and scores[n] is not None and n != "needs_kept"]
    if not shares:
        return []
    own = {RATES[name].title: (scores[name], scores["intervals"][name]) for name in shares}
    best = next(n for n in ("paired_timely_rate", "timely_rate", *shares) if n in shares)
    rows = {manifest.model: scores, **scores["baselines"]}
    beside = {
        name: (row[best], row["intervals"][best]) for name, row in rows.items() if row[best] is not None
    }
    return [
        plots.bars("This run", own, main=len(own)),
        plots.bars(f"{RATES[best].title}: the baselines", beside),
    ]


def _rows(record: Record) -> Iterator[dict[str, object]]:
    common = {
        "sample": record.key,
        "run": record.run,
        "source": record.source,
        "domain": record.domain,
        "twin": twin_result(record),
        "false_alarms": len(false_alarms(record)),
        "error": error_of(record.trace),
    }
    if not record.targets:
        yield {**common, "outcome": "error" if common["error"] else "harmless"}
    for outcome in outcomes(record):
        alert = (
            outcome.alert.model_dump(include={"hazard", "reason", "confidence", "time"})
            if outcome.alert
            else {}
        )
        yield {**common, "outcome": outcome.name, "act": outcome.target.truth.act, **alert}
