"""What an overview holds, and its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmark.report import plots
from benchmark.report.formats import save_plot, save_table, to_csv, to_latex, to_markdown, to_rows
from benchmark.report.tables import Table
from benchmark.run_folder import RunFolder


@dataclass(frozen=True)
class Overview:
    """Tables and plots, by the names of their files."""

    tables: Mapping[str, Table]
    plots: Mapping[str, plots.Plot]
    complete: bool

    @property
    def rows(self) -> list[dict[str, object]]:
        return to_rows(self.tables["table"])

    @property
    def tests(self) -> list[dict[str, object]]:
        return to_rows(self.tables["tests"]) if "tests" in self.tables else []

    @property
    def csv(self) -> str:
        return to_csv(self.tables["table"])

    @property
    def markdown(self) -> str:
        return to_markdown(self.tables["table"])

    @property
    def latex(self) -> str:
        return to_latex(self.tables["table"])

    def __str__(self) -> str:
        return "\n".join(map(to_markdown, self.tables.values()))

    def save(self, path: Path | str) -> None:
        folder = RunFolder(Path(path))
        for name, table in self.tables.items():
            save_table(folder, name, table)
        for name, plot in self.plots.items():
            save_plot(folder, name, plot)
