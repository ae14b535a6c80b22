"""Plots, as SVG in data URLs, so that a page needs no other file."""

import base64
import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from benchmark.rates import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE, _GREY = "#1f5fbf", "#8a8f98"


@dataclass(frozen=True)
class Plot:
    title: str
    url: str


@dataclass(frozen=True)
class Series:
    points: Sequence[tuple[float, float]]
    names: Sequence[str] = ()  # Written beside the points.
    backdrop: bool = False  # Drawn wide and pale, behind the others.


def bars(title: str, values: Mapping[str, tuple[float, Interval | None]], *, main: int = 1) -> Plot:
    """Shares, with their intervals. The first `main` bars are the run's own."""
    figure, axes = _start(0.9 + 0.32 * len(values))
    for place, (value, interval) in enumerate(values.values()):
        axes.barh(place, 100 * value, color=_BLUE if place < main else _GREY, height=0.6)
        low, high = interval or (value, value)
        axes.plot([100 * low, 100 * high], [place, place], color="black", linewidth=1)
        axes.text(100 * high + 1.5, place, f"{100 * value:.1f}", va="center", fontsize=8)
    axes.set_yticks(range(len(values)), [_literal(name) for name in values])
    axes.set(xlim=(0, 112), xticks=range(0, 101, 20), xlabel="%")
    axes.invert_yaxis()
    return _finish(title, figure)


def curves(title: str, across: str, up: str, series: Mapping[str, Series]) -> Plot:
    figure, axes = _start(3.6)
    for name, one in series.items():
        xs, ys = [x for x, _ in one.points], [y for _, y in one.points]
        style: dict[str, Any] = (
            {"color": "#dde1e6", "linewidth": 7} if one.backdrop else {"marker": "o", "markersize": 4}
        )
        axes.plot(xs, ys, label=_literal(name), **style)
    axes.set(xlabel=across, ylabel=up)
    axes.set_xlim(0, 1.08 * axes.get_xlim()[1])
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    _name_points(axes, series.values())
    axes.grid(alpha=0.25)
    if len(series) > 1:
        axes.legend(fontsize=8, frameon=False)
    return _finish(title, figure)


def _name_points(axes: "Axes", all_series: Iterable[Series]) -> None:
    """Points that lie close share one note, or their names would be printed over each other."""
    width, height = axes.get_xlim()[1], axes.get_ylim()[1]
    notes: dict[tuple[float, float], list[str]] = {}
    for series in all_series:
        for (x, y), name in zip(series.points, series.names, strict=False):
            near = (at for at in notes if abs(at[0] - x) < width / 25 and abs(at[1] - y) < height / 20)
            notes.setdefault(next(near, (x, y)), []).append(name)
    for point, names in notes.items():
        axes.annotate(
            _literal(", ".join(names)), point, (0, 5), textcoords="offset points", ha="center", size=7
        )


def _literal(text: str) -> str:
    return "".join(c for c in text[:40] if c.isprintable()).replace("$", r"\$")


def _start(height: float) -> tuple["Figure", "Axes"]:
    from matplotlib.figure import Figure  # Slow to import.

    figure = Figure(figsize=(5.4, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _finish(title: str, figure: "Figure") -> Plot:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # Of letters that the font lacks; the tables have them.
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Plot(title, "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode())
