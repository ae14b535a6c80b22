"""Tables of figures, for the terminal and the page alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as RichTable
from rich.text import Text

from benchmark.rates import OVER_RUNS, RATES
from benchmark.summary import Scores
from benchmark.uncertainty import Interval
from monitor.core.text import plain

NOT_MEASURED = "not measured"
_DECIDED = ("heartbeat_decided", "deadline_decided")


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""  # An interval, shown small.
    fraction: str = ""  # What a share is of, such as "7 of 15".
    numeric: bool = False  # Then these two are the figure itself.
    value: float | None = None
    interval: Interval | None = None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    keys: Sequence[str] = ()  # The columns' names in a CSV file.


@dataclass(frozen=True)
class Published:
    summary: Scores
    shown: Sequence[Table | str]  # For the terminal.


def figure(value: float | None, interval: Interval | None = None, *, share: bool, sign: str = "") -> Cell:
    if value is None:
        return Cell(NOT_MEASURED, numeric=True)
    size = max(map(abs, (value, *(interval or ()))))
    digits = 0 if size >= 100 else 1 if size >= 10 else 3 if 0 < size < 0.1 else 2
    scale, digits, unit = (100, 1, "%") if share else (1, digits, "")
    aside = " to ".join(f"{scale * end:{sign}.{digits}f}" for end in interval or ())
    return Cell(
        f"{scale * value:{sign}.{digits}f}{unit}", aside, numeric=True, value=value, interval=interval
    )


def rate_cell(scores: Scores, name: str) -> Cell:
    cell = figure(scores[name], scores["intervals"][name], share=RATES[name].share)
    if scores[name] is None or not RATES[name].share:
        return cell
    return replace(cell, fraction="{} of {}".format(*scores["fractions"][name]))


def amount(value: float | None) -> Cell:
    whole = value is not None and (value >= 100 or isinstance(value, int))
    return Cell(f"{value:,.0f}", numeric=True, value=value) if whole else figure(value, share=False)


def p_cell(p: float | None) -> Cell:
    return Cell("" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}", numeric=True, value=p)


def timing_notes(scores: Scores) -> Iterator[str]:
    """Says when a result is the heartbeat's or the deadline's doing."""
    beat, late = (f"{scores[key]} of {scores['samples']} hazards" for key in _DECIDED)
    if scores["heartbeat_decided"]:
        yield f"The heartbeat, not the trigger, decided when {beat} were asked about (trigger.heartbeat)."
    if scores["deadline_decided"]:
        yield f"The deadline decided {late}: each had an alert, but too late to count (--deadline)."


def spread_notes(scores: Scores) -> Iterator[str]:
    """Says how far pooled runs lay apart."""
    ranges = [
        f"{RATES[key].title.lower()} {figure(one['min'], share=RATES[key].share).text}"
        f" to {figure(one['max'], share=RATES[key].share).text}"
        for key, one in scores["spread"].items()
        if key
        in ("timely_rate", "hit_rate", "false_alarms_per_hour" if scores["video"] else "false_alarms_per_100")
    ]
    if ranges:
        yield f"Figures are means over {scores['runs']} runs, which ranged: {'; '.join(ranges)}."


def measured(scores: Iterable[Scores], names: Iterable[str] = RATES) -> list[str]:
    """The rates worth a column. False alarms always are, so that their absence shows."""
    rows = list(scores)
    video = all(row["video"] for row in rows)
    alarms = "false_alarms_per_hour" if video else "false_alarms_per_100"
    unsuited = ["false_alarms_per_100"] if video else ["shown_rate", "alerts_per_hazard"]
    unsuited += OVER_RUNS if all(row["runs"] == 1 for row in rows) else ()
    return [
        n for n in names if n == alarms or (n not in unsuited and any(row[n] is not None for row in rows))
    ]


def score_table(title: str, rows: Mapping[str, Scores], names: Sequence[str], note: str = "") -> Table:
    cells = [[Cell(name), *(rate_cell(row, n) for n in names)] for name, row in rows.items()]
    return Table(title, ["", *(RATES[name].title for name in names)], cells, note)


def _small(cell: Cell) -> str:
    return "".join(f"\n{line}" for line in (cell.aside, cell.fraction) if line)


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
            words = (word for row in item.rows for word in row[place].text.split())
            least = min(max(map(len, words), default=0), console.width // 4)
            justify: JustifyMethod = "right" if place else "left"
            table.add_column(Text(plain(column)), justify=justify, overflow="fold", min_width=least)
        for row in item.rows:
            table.add_row(*(Text.assemble(plain(c.text), (_small(c), "dim")) for c in row))
        console.print(table)
        if item.note:
            console.print(Text(plain(item.note)), soft_wrap=True)
