"""Tables of figures, for the terminal and the page alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from benchmark.rates import RATES, Interval
from benchmark.summary import Scores
from monitor.core.text import plain

NOT_MEASURED = "not measured"


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # An interval, shown small.


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def figure(value: float | None, interval: Interval | None = None, *, share: bool, sign: str = "") -> Cell:
    if value is None:
        return Cell(NOT_MEASURED)
    scale, digits, unit = (100, 1, "%") if share else (1, 3 if 0 < abs(value) < 0.2 else 2, "")
    # An interval with no width would pass for certainty.
    ends = interval if interval and interval[0] != interval[1] else ()
    aside = " to ".join(f"{scale * end:{sign}.{digits}f}" for end in ends)
    return Cell(f"{scale * value:{sign}.{digits}f}{unit}", aside)


def rate_cell(scores: Scores, name: str) -> Cell:
    return figure(scores[name], scores["intervals"][name], share=RATES[name].scale == 1)


def measured(scores: Iterable[Scores], names: Iterable[str] = RATES) -> list[str]:
    """The rates worth a column. False alarms always are, so that their absence shows."""
    rows = list(scores)
    return [n for n in names if n == "false_alarms_per_100" or any(row[n] is not None for row in rows)]


def score_table(title: str, rows: Mapping[str, Scores], names: Sequence[str], note: str = "") -> Table:
    cells = [
        [Cell(name), Cell(str(row["samples"] + row["harmless"])), *(rate_cell(row, n) for n in names)]
        for name, row in rows.items()
    ]
    return Table(title, ["", "n", *(RATES[name].title for name in names)], cells, note)


def show(*items: Table | str) -> None:
    """Print to standard output. Names from data sets and models stay text."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 160
    for item in items:
        if isinstance(item, str):
            console.print(Text(plain(item)), soft_wrap=True)
            continue
        table = RichTable(title=Text(plain(item.title)), title_justify="left", box=box.SIMPLE_HEAD)
        for place, column in enumerate(item.columns):
            table.add_column(Text(plain(column)), justify="right" if place else "left", overflow="fold")
        for row in item.rows:
            table.add_row(*(Text.assemble(plain(c.text), (c.aside and f"\n{c.aside}", "dim")) for c in row))
        console.print(table)
        if item.note:
            console.print(Text(plain(item.note)), soft_wrap=True)
