"""Any number of runs side by side: a table, a plot, and paired tests."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmark.overview.protocol import of_protocol
from benchmark.overview.replays import of_replays
from benchmark.overview.result import Overview
from benchmark.protocol.figures import Graded
from benchmark.report.points import point_names
from benchmark.run_folder import RunFolder
from benchmark.runs import Run, read_runs
from benchmark.scoring import failures
from monitor.core.errors import InputError

__all__ = ["Overview", "overview"]


def overview(given: Sequence[Run | Path]) -> Overview:
    """Of replays and sweeps, or of runs of the paper's protocol."""
    if not given:
        raise InputError("a table needs at least one run")
    papers = [
        RunFolder(one)
        for one in given
        if isinstance(one, Path) and RunFolder(one).manifest().command == "pasbench"
    ]
    if len(papers) == len(given):
        read = [(folder.manifest(), folder.records(Graded)) for folder in papers]
        names = _unique(
            [(about.model, folder.path.name) for (about, _), folder in zip(read, papers, strict=True)]
        )
        return of_protocol(dict(zip(names, read, strict=True)))
    if papers:
        raise InputError(
            f"{papers[0].path} follows the paper's protocol, and can't share a table with replays"
        )
    runs: list[tuple[Run, str]] = []
    for one in given:
        runs += [(run, one.name) for run in read_runs(one)] if isinstance(one, Path) else [(one, "")]
    runs = _pooled(runs)
    points = iter(point_names([run.manifest for run, _ in runs if run.manifest.point is not None]))
    short = [
        run.name if run.manifest.point is None else ": ".join(filter(None, next(points))) for run, _ in runs
    ]
    names = _unique([(name, where) for name, (_, where) in zip(short, runs, strict=True)])
    return of_replays({name: run for name, (run, _) in zip(names, runs, strict=True)})


def _pooled(runs: Sequence[tuple[Run, str]]) -> list[tuple[Run, str]]:
    """Runs that differ only in their draw of the replies are one run, drawn several times."""
    groups: dict[str, list[tuple[Run, str]]] = {}
    for place, (run, where) in enumerate(runs):
        about = run.manifest
        same = {key: value for key, value in about.asked.items() if key not in ("run", "runs")}
        key = json.dumps([same, run.name, about.judge, about.family], sort_keys=True)
        # A program's own objects may differ in ways that run.json can't show.
        own = ":" in about.model and not about.model.startswith(("openai:", "gemini:", "local:"))
        drawn = {other.manifest.run for other, _ in groups.get(key, [])}
        apart = failures(run.records) or (own and about.run in drawn)
        groups.setdefault(str(place) if apart else key, []).append((run, where))
    return [(_joined([run for run, _ in group]), group[0][1]) for group in groups.values()]


def _joined(runs: Sequence[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    numbers: dict[tuple[int, int], int] = {}
    records = [
        record.model_copy(update={"run": numbers.setdefault((place, record.run), len(numbers))})
        for place, run in enumerate(runs)
        for record in run.records
    ]
    return Run(runs[0].name, runs[0].manifest.model_copy(update={"runs": len(numbers)}), records)


def _unique(names: Sequence[tuple[str, str]]) -> list[str]:
    """Runs of one name are told apart by their folders, or else by their places."""
    alone, whole = Counter(name for name, _ in names), Counter(names)
    return [
        name if alone[name] == 1 else f"{name} ({where if where and whole[name, where] == 1 else place})"
        for place, (name, where) in enumerate(names, 1)
    ]
