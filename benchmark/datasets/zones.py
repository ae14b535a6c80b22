"""Plays footage with a scenario's own zones, since each clip shows another room."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmark.datasets.files import inside
from benchmark.samples import Play
from monitor.core.inputs import Input
from monitor.engine.intake import Intake
from monitor.perception.settings import Zone
from monitor.perception.zone_models import Zoning
from monitor.perception.zone_store import ZoneStore


def with_zones(play: Play, zones: Sequence[Zone], file: Path) -> Play:
    """Examples are named from the scenario's `file`."""

    def placed(zone: Zone) -> Zone:
        paths = {"safe": zone.safe, "dangerous": zone.dangerous}
        found = {
            k: tuple(inside(file.parent, str(p), str(file)) for p in named) for k, named in paths.items()
        }
        return zone.model_copy(update={"stream": None, **found})

    own = [placed(zone) for zone in zones]

    def played(intake: Intake, fps: float) -> Iterator[Input]:
        intake.zoning = replace(intake.zoning or Zoning(), store=ZoneStore(own))
        intake.zoning.models.load(own)
        yield from play(intake, fps)

    return played if zones else play
