"""A table as CSV, Markdown and LaTeX. Names from data sets and models stay text in each."""

import re

from benchmark.report.plots import Plot
from benchmark.report.tables import Cell, Table
from benchmark.run_folder import RunFolder, as_csv
from monitor.core.text import plain

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def save_table(folder: RunFolder, name: str, table: Table) -> None:
    folder.write_csv(f"{name}.csv", to_rows(table))
    folder.write(f"{name}.md", to_markdown(table))
    folder.write(f"{name}.tex", to_latex(table))


def save_plot(folder: RunFolder, name: str, plot: Plot) -> None:
    folder.write(f"{name}.svg", plot.saved("svg"))
    folder.write(f"{name}.pdf", plot.saved("pdf"))


def to_rows(table: Table) -> list[dict[str, object]]:
    """Figures are unrounded, shares run from 0 to 1, and an interval's ends get columns of their own."""
    ranged = {place for row in table.rows for place, cell in enumerate(row) if cell.interval}
    rows = []
    for cells in table.rows:
        row: dict[str, object] = {}
        for place, (key, cell) in enumerate(zip(table.keys or table.columns, cells, strict=True)):
            row[key] = cell.value if cell.numeric else cell.text
            if place in ranged:
                row[f"{key}_low"], row[f"{key}_high"] = cell.interval or (None, None)
        rows.append(row)
    return rows


def to_csv(table: Table) -> str:
    return as_csv(to_rows(table))


def to_markdown(table: Table) -> str:
    rows = [table.columns, *([_whole(cell) for cell in row] for row in table.rows)]
    lines = [f"| {' | '.join(map(_markdown, row))} |" for row in rows]
    lines.insert(1, "|" + "".join("--:|" if right else "---|" for right in _numeric(table)))
    return "\n".join([*lines, *(["", _markdown(table.note)] if table.note else []), ""])


def to_latex(table: Table) -> str:
    """A tabular that needs no package."""
    rows = [table.columns, *([_whole(cell) for cell in row] for row in table.rows)]
    head, *body = (" & ".join(_line(text).translate(_LATEX) for text in row) + r" \\" for row in rows)
    begin = r"\begin{tabular}{" + "".join("r" if right else "l" for right in _numeric(table)) + "}"
    note = [f"% {_line(table.note)}"] if table.note else []
    return "\n".join([*note, begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def _numeric(table: Table) -> list[bool]:
    return [any(row[place].numeric for row in table.rows) for place in range(len(table.columns))]


def _whole(cell: Cell) -> str:
    return f"{cell.text} ({cell.aside})" if cell.aside else cell.text


def _line(text: str) -> str:
    return " ".join(plain(text).split())


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", _line(text))
