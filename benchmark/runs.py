"""Finished replays, as a program or a table takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from benchmark.records import Record
from benchmark.run_folder import Manifest, RunFolder
from benchmark.summary import Scores, summarise


@dataclass(frozen=True)
class Run:
    """A replay, or one point of a sweep."""

    name: str
    manifest: Manifest = field(repr=False)
    records: Sequence[Record] = field(repr=False)

    @cached_property
    def scores(self) -> Scores:
        """With the keys of summary.json."""
        return summarise(self.records, judged=self.manifest.judged, seed=self.manifest.seed)


def read_runs(path: Path) -> list[Run]:
    """A replay gives one, and a sweep one for each point."""
    folder = RunFolder(path)
    shared: dict[int, list[Record]] = {}
    read = (
        each.read(shared) for each in (folder.points() if folder.manifest().command == "sweep" else [folder])
    )
    return [Run(manifest.name or manifest.model, manifest, records) for manifest, records in read]
