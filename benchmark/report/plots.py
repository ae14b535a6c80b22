"""Plots, for files and, as data URLs, for pages that need no other file."""

import base64
import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from benchmark.uncertainty import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE, _GREY, _RED = "#1f5fbf", "#8a8f98", "#b3261e"
_UNDATED = {"svg": ("Date", "Creator", "Format", "Type"), "pdf": ("CreationDate", "Creator", "Producer")}


@dataclass(frozen=True)
class Plot:
    title: str
    figure: "Figure"

    def saved(self, form: Literal["svg", "pdf"]) -> bytes:
        from matplotlib import rc_context

        file = io.BytesIO()
        # The warnings are of letters that the font lacks; the tables have them.
        with warnings.catch_warnings(action="ignore"), rc_context({"svg.hashsalt": "plot"}):
            self.figure.savefig(file, format=form, metadata=dict.fromkeys(_UNDATED[form]))
        return file.getvalue()

    @property
    def url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.saved("svg")).decode()


@dataclass(frozen=True)
class Series:
    points: Sequence[tuple[float, float]]
    names: Sequence[str] = ()  # Written beside the points.
    spans: Sequence[Interval] = ()  # Upright, through the points.
    backdrop: bool = False  # Drawn wide and pale, behind the others.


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


def curves(
    title: str,
    across: str,
    up: str,
    series: Mapping[str, Series],
    *,
    limit: float | None = None,
    chosen: tuple[float, float] | None = None,
) -> Plot:
    figure, axes = _start(3.6 + 0.1 * min(len(series), 40))
    for name, one in series.items():
        xs, ys = [x for x, _ in one.points], [y for _, y in one.points]
        style: dict[str, Any] = (
            {"color": "#dde1e6", "linewidth": 7} if one.backdrop else {"marker": "o", "markersize": 4}
        )
        (line,) = axes.plot(xs, ys, label=_literal(name), clip_on=False, **style)
        for x, span in zip(xs, one.spans, strict=False):
            axes.plot([x, x], span, color=line.get_color(), linewidth=0.8, alpha=0.35)
    if limit is not None:
        axes.axvline(limit, color=_RED, linestyle="--", linewidth=1, label=f"limit, {limit:g}")
    if chosen is not None:
        axes.plot(*chosen, "o", color=_RED, markersize=12, fillstyle="none", label="chosen", clip_on=False)
    axes.set(xlabel=across, ylabel=up)
    axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    _name_points(axes, series.values())
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2, fontsize=8, frameon=False)
    return Plot(title, figure)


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
    return "".join(c for c in text[:44] if c.isprintable()).replace("$", r"\$")


def _start(height: float) -> tuple["Figure", "Axes"]:
    from matplotlib.figure import Figure  # Slow to import.

    figure = Figure(figsize=(5.4, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
