"""Plots, for files and, as data URLs, for pages that need no other file."""

import base64
import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

from benchmark.uncertainty import Interval

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE, _GREY, _RED = "#1f5fbf", "#8a8f98", "#b3261e"
_MARKERS = "os^Dv<>PX*h"
_LOGARITHMIC = 12  # Times the least value, from which an axis is logarithmic.
_MOST_NAMED = 40
_SAVING: Any = {"svg.hashsalt": "plot", "pdf.fonttype": 42}  # Publishers refuse the default Type 3 fonts.
_UNDATED = {"svg": ("Date", "Creator", "Format", "Type"), "pdf": ("CreationDate", "Creator", "Producer")}


@dataclass(frozen=True)
class Plot:
    title: str
    figure: "Figure"

    def saved(self, form: Literal["svg", "pdf"]) -> bytes:
        from matplotlib import rc_context

        file = io.BytesIO()
        # The warnings are of letters that the font lacks; the tables have them.
        with warnings.catch_warnings(action="ignore"), rc_context(_SAVING):
            self.figure.savefig(
                file, format=form, bbox_inches="tight", metadata=dict.fromkeys(_UNDATED[form])
            )
        return file.getvalue()

    @property
    def url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.saved("svg")).decode()


@dataclass(frozen=True)
class Series:
    points: Sequence[tuple[float, float]]
    names: Sequence[str] = ()  # Their numbers, written beside them.
    spans: Sequence[Interval] = ()  # Upright, through the points.


@dataclass(frozen=True)
class Panel:
    series: Mapping[str, Series]
    chosen: tuple[float, float] | None = None


def shares(points: Sequence[tuple[float, float, Interval]], names: Sequence[str] = ()) -> Series:
    """Shares with their intervals, in percent."""
    spans = [(100 * low, 100 * high) for _, _, (low, high) in points]
    return Series([(x, 100 * share) for x, share, _ in points], names, spans)


def bars(title: str, values: Mapping[str, tuple[float, Interval]], *, main: int = 1) -> Plot:
    """Shares, with their intervals. The first `main` bars are the run's own."""
    figure, axes = _start(0.9 + 0.32 * len(values))
    for place, (value, (low, high)) in enumerate(values.values()):
        axes.barh(place, 100 * value, color=_BLUE if place < main else _GREY, height=0.6)
        axes.plot([100 * low, 100 * high], [place, place], color="black", linewidth=1)
    axes.set_yticks(
        range(len(values)), [f"{_literal(name)}: {value:.1%}" for name, (value, _) in values.items()]
    )
    axes.set(xlim=(0, 100), xlabel="%, with its 95% interval")
    axes.invert_yaxis()
    return Plot(title, figure)


def curves(title: str, across: str, up: str, series: Mapping[str, Series]) -> Plot:
    return panels(title, across, up, {"": Panel(series)})


def panels(
    title: str, across: str, up: str, parts: Mapping[str, Panel], *, limit: float | None = None
) -> Plot:
    """Side by side, on the same axes and under one legend."""
    from matplotlib.figure import Figure  # Slow to import.

    names = list(dict.fromkeys(name for panel in parts.values() for name in panel.series))
    columns = min(len(parts), 3)
    rows = math.ceil(len(parts) / columns)
    figure = Figure(figsize=(max(5.4, 3.2 * columns), 3.3 * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    legend: dict[str, Artist] = {}
    for axes, (part, panel) in zip(grid, parts.items(), strict=False):
        for name, one in panel.series.items():
            place = names.index(name)
            # Markers differ too, since a paper may be printed in grey.
            style: dict[str, Any] = {"color": f"C{place % 10}", "marker": _MARKERS[place % len(_MARKERS)]}
            xs, ys = [x for x, _ in one.points], [y for _, y in one.points]
            (legend[name],) = axes.plot(xs, ys, markersize=4, linewidth=1.2, clip_on=False, **style)
            for x, span in zip(xs, one.spans, strict=False):
                axes.plot([x, x], span, color=style["color"], linewidth=0.8, alpha=0.35)
        if limit is not None:
            legend[f"limit, {limit:g}"] = axes.axvline(limit, color=_RED, linestyle="--", linewidth=1)
        if panel.chosen is not None:
            ring: dict[str, Any] = {"color": _RED, "markersize": 12, "fillstyle": "none", "clip_on": False}
            (legend["chosen"],) = axes.plot(*panel.chosen, "o", **ring)
        axes.set(xlabel=across, ylabel=up, title=_literal(part))
        axes.label_outer()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    for spare in grid[len(parts) :]:
        spare.set_visible(False)
    _scale(
        grid[: len(parts)],
        [at for panel in parts.values() for one in panel.series.values() for at in one.points],
    )
    for axes, panel in zip(grid, parts.values(), strict=False):
        _name_points(axes, panel.series.values())
    labels = [_literal(name) for name in legend]
    fitting = int(14 * figure.get_figwidth() // (8 + max(map(len, "\n".join(labels).split("\n")))))
    # Below the figure, which grows to hold it when it is saved.
    below: dict[str, Any] = {
        "loc": "upper center",
        "bbox_to_anchor": (0.5, 0),
        "fontsize": 8,
        "frameon": False,
    }
    if legend:
        figure.legend(legend.values(), labels, ncols=max(1, fitting), **below)
    return Plot(title, figure)


def _scale(grid: Sequence["Axes"], points: Sequence[tuple[float, float]]) -> None:
    """An axis begins at 0, unless its values lie so far apart that only a logarithmic one shows them all."""
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    axes = grid[0]  # The others share its scales.
    for place, (name, axis) in enumerate((("x", axes.xaxis), ("y", axes.yaxis))):
        values = [point[place] for point in points] or [0.0]
        if 0 < _LOGARITHMIC * min(values) < max(values):
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_locator(LogLocator(subs=(1, 3)))
            axis.set_minor_formatter(NullFormatter())
        else:
            most = max(filter(math.isfinite, (each.dataLim.max[place] for each in grid)), default=0.0)
            axes.set(**{f"{name}lim": (0, 1.1 * most or 1)})
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))


def _name_points(axes: "Axes", all_series: Iterable[Series]) -> None:
    """Points that lie close share one note, or their names would be printed over each other."""
    notes: dict[tuple[float, float], list[str]] = {}
    named = [pair for series in all_series for pair in zip(series.points, series.names, strict=False)]
    to_share = (axes.transScale + axes.transLimits).transform
    axes.autoscale_view()
    for point, name in named if len(named) <= _MOST_NAMED else ():
        near = (at for at in notes if math.dist(to_share(at), to_share(point)) < 0.06)
        notes.setdefault(next(near, point), []).append(name)
    for point, names in notes.items():
        text = textwrap.fill(_in_ranges(names), 20)
        axes.annotate(text, point, (4, 4), textcoords="offset points", size=7)


def _in_ranges(names: Sequence[str]) -> str:
    """Points are named by their numbers, so 2, 3, 4 and 7 become "2-4, 7"."""
    numbers = enumerate(sorted(map(int, names)))
    runs = ([number for _, number in run] for _, run in groupby(numbers, lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _literal(text: str) -> str:
    """Long names are wrapped, never cut."""
    return textwrap.fill("".join(c for c in text if c.isprintable()), 44).replace("$", r"\$")


def _start(height: float) -> tuple["Figure", "Axes"]:
    from matplotlib.figure import Figure  # Slow to import.

    figure = Figure(figsize=(5.4, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
