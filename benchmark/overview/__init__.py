"""Any number of runs side by side: a table, a plot, and paired tests."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmark.overview.protocol import of_protocol
from benchmark.overview.replays import of_replays
from benchmark.overview.result import Overview
from benchmark.protocol.figures import Graded
from benchmark.run_folder import RunFolder
from benchmark.runs import Run, read_runs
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
    runs = [
        (run, one.name if isinstance(one, Path) else "")
        for one in given
        for run in (read_runs(one) if isinstance(one, Path) else [one])
    ]
    names = _unique([(run.name, where) for run, where in runs])
    return of_replays({name: run for name, (run, _) in zip(names, runs, strict=True)})


def _unique(names: Sequence[tuple[str, str]]) -> list[str]:
    """Runs of one name are told apart by their folders, or else by their places."""
    alone, whole = Counter(name for name, _ in names), Counter(names)
    return [
        name if alone[name] == 1 else f"{name} ({where if where and whole[name, where] == 1 else place})"
        for place, (name, where) in enumerate(names, 1)
    ]
