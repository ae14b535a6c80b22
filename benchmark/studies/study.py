"""A study file: which policies to try, and how to choose among them."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, TypeAdapter, model_validator

from benchmark.datasets import SHIPPED
from benchmark.datasets.files import validate
from benchmark.datasets.splice import Splice
from benchmark.studies.simulated import Simulated
from monitor.core.types import Settings
from monitor.tomlfile import read_toml

MAX_POINTS = 1000

Point = dict[str, Any]  # Dotted config keys, and their values.


class Choice(Settings, frozen=True):
    """The chosen point is the best within these limits, then the quietest, then the cheapest."""

    best: Literal["paired_rate", "hit_rate", "timely_rate", "needs_kept"] = "hit_rate"
    false_alarms_per_100: NonNegativeFloat | None = None
    false_alarms_per_hour: NonNegativeFloat | None = None
    alerts_per_hour: NonNegativeFloat | None = None
    window_tokens: NonNegativeFloat | None = None
    cost: NonNegativeFloat | None = None

    @property
    def limits(self) -> dict[str, float]:
        return self.model_dump(exclude={"best"}, exclude_none=True)


class Study(Settings, frozen=True):
    version: Literal[1] = 1
    title: str = ""
    splice: Splice | None = None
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
        return self

    def points(self) -> Iterator[tuple[str, Point]]:
        """Each point, with the name of its family."""
        for family in self.grid:
            axes = _axes(family)
            fixed = {key: values[0] for key, values in axes.items() if len(values) == 1}
            for values in product(*axes.values()):
                yield str(family.get("name") or label(fixed)), dict(zip(axes, values, strict=True))


def label(point: Point) -> str:
    return " ".join(f"{key}={value}" for key, value in point.items()) or "as configured"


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
