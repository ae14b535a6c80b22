"""A study file: which policies to try, and how to choose among them."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, TypeAdapter, model_validator
from pydantic_core import to_jsonable_python

from benchmark.datasets import SHIPPED
from benchmark.datasets.files import validate
from benchmark.datasets.splice import Splice
from benchmark.rates import TITLES
from benchmark.samples import Ask
from benchmark.studies.simulated import Simulated
from monitor.config.own import is_object
from monitor.core.secrets import mask_urls
from monitor.core.types import Settings
from monitor.tomlfile import read_toml

MAX_POINTS = 1000

Gain = Literal[
    "paired_rate",
    "hit_rate",
    "timely_rate",
    "shown_rate",
    "needs_kept",
    "median_lead",
    "median_delay",
    "mean_wait",
    "median_wait",
]
Point = dict[str, Any]  # Dotted config keys, and their values.


class Choice(Settings, frozen=True):
    """The chosen point is the best within these limits, then the quietest, then the cheapest."""

    best: Gain = "hit_rate"
    false_alarms_per_100: NonNegativeFloat | None = None
    false_alarms_per_hour: NonNegativeFloat | None = None
    alerts_per_hour: NonNegativeFloat | None = None
    calls_per_hour: NonNegativeFloat | None = None
    tokens_per_hour: NonNegativeFloat | None = None
    window_tokens: NonNegativeFloat | None = None
    cost: NonNegativeFloat | None = None
    # A delay is a median over the timely alerts alone, so a policy that tells almost nothing can win on it.
    at_least: dict[Literal["paired_rate", "hit_rate", "timely_rate", "shown_rate"], NonNegativeFloat] = Field(
        default_factory=dict
    )

    @property
    def limits(self) -> dict[str, float]:
        return self.model_dump(exclude={"best", "at_least"}, exclude_none=True)

    def allows(self, scores: Mapping[str, Any]) -> bool:
        """A limit on what was not measured is not met."""
        under = (scores[key] is not None and scores[key] <= most for key, most in self.limits.items())
        over = (scores[key] is not None and scores[key] >= least for key, least in self.at_least.items())
        return all(under) and all(over)


def _check_measure(name: str) -> str:
    if name not in TITLES:
        raise ValueError(f"{name!r} is none of {', '.join(TITLES)}")
    return name


class Study(Settings, frozen=True):
    version: Literal[1] = 1
    title: str = ""
    only: Literal["all", "needs"] = "all"  # "needs": the samples whose hazard needs an earlier entry.
    splice: Splice | None = None
    seconds: PositiveFloat | None = None  # Only so much of each clip from a file is played.
    ask: Ask = "all"  # "onsets": only windows in which a hazard begins reach the model.
    open_hazards: bool = True  # False hides them and the notes: one answer then serves all alerting.
    settings: dict[str, Any] = Field(
        default_factory=dict
    )  # Keys that every point has, unless it sets them itself.
    by: Literal["source", "domain", "severity", "length"] | None = None  # Splits the table and the plots.
    columns: tuple[Annotated[str, AfterValidator(_check_measure)], ...] = ()  # Of the table.
    simulated: Simulated | None = None  # In place of the model.
    # Each table is a family of points: every combination of the values that its keys list.
    grid: Annotated[tuple[dict[str, Any], ...], Field(min_length=1)]
    choose: Choice = Choice()

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        sizes = [math.prod(map(len, _axes(family).values())) for family in self.grid]
        if not all(sizes):
            raise ValueError("grid: a key lists no value")
        if sum(sizes) > MAX_POINTS:
            raise ValueError(f"the grid has {sum(sizes):,} points, and the limit is {MAX_POINTS:,}")
        if any(len(values) != 1 for values in _axes(self.settings).values()):
            raise ValueError("settings: a key has one value here; list several under [[grid]]")
        return self

    @property
    def table(self) -> dict[str, Any]:
        """As run.json keeps it."""
        keys = {"settings": written(self.settings), "grid": [written(family) for family in self.grid]}
        return self.model_dump(exclude=set(keys)) | keys

    @property
    def shared(self) -> Point:
        return {key: values[0] for key, values in _axes(self.settings).items()}

    def points(self) -> Iterator[tuple[str, Point]]:
        """Each point, with the name of its family."""
        for family in self.grid:
            axes = _axes(family)
            fixed = {key: values[0] for key, values in axes.items() if len(values) == 1}
            for values in product(*axes.values()):
                yield str(family.get("name") or label(fixed)), dict(zip(axes, values, strict=True))


def label(point: Point) -> str:
    return " ".join(f"{key}={value}" for key, value in written(point).items()) or "as configured"


def written(table: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON, with a program's own objects by their names."""
    named = {key: _named(value) for key, value in table.items()}
    return dict(to_jsonable_python(named, inf_nan_mode="strings"))


def _named(value: object) -> object:
    if isinstance(value, Mapping):
        return written(value)
    if isinstance(value, list | tuple):
        return [_named(item) for item in value]
    if isinstance(value, str):
        return mask_urls(value)
    if not is_object(value) or isinstance(value, Path):
        return value
    return repr(value) if " at 0x" not in repr(value) else type(value).__name__


def load_study(path: Path) -> Study:
    """A bare name, such as "truncation", stands for a study that ships."""
    shipped = SHIPPED / "studies" / f"{path.name}.toml"
    if str(path) == path.name and not path.is_file() and shipped.is_file():
        path = shipped
    return validate(TypeAdapter(Study), read_toml(path), str(path))


def _axes(table: Mapping[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    axes: dict[str, list[Any]] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            axes |= _axes(value, f"{prefix}{key}.")
        elif prefix or key != "name":
            axes[prefix + key] = value if isinstance(value, list) else [value]
    return axes
