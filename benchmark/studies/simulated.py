"""A stand-in for a model, with stated rates, for grids too big for a real one.

It reads the labels. So its scores show what a policy does to a detector, and never how good a detector is.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from benchmark.samples import Log, Sample, Target
from monitor.core.types import SEVERITIES, Assessment, Hazard, Query, Settings

Chance = Annotated[float, Field(ge=0, le=1)]


class Simulated(Settings, frozen=True):
    """The [simulated] section of a study."""

    hit_rate: Chance = 0.7  # Of finding a hazard whose onset is fresh, and whose needs are in the window.
    false_alarm_rate: Chance = 0.1  # Of inventing a hazard, for each observation.
    persistence: Chance = 0.6  # Of reporting either again with the next observation, and so on.
    seed: int = 0

    @property
    def name(self) -> str:
        return (
            f"SIMULATED assessor (hits {self.hit_rate:g}, false alarms {self.false_alarm_rate:g},"
            f" persistence {self.persistence:g})"
        )


@dataclass(frozen=True)
class SimulatedAssessor:
    """Each draw depends only on the sample and the observation, so that all policies meet the same luck."""

    settings: Simulated
    sample: Sample

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        shown = {o.index for o in query.window}
        targets = {self._onset(target, query): target for target in self.sample.targets}
        if isinstance(twin := self.sample.twin, Log) and query.window[-1].text == twin.readings[-1].text:
            targets = {}
        found = (self._hazard(index, targets.get(index), shown, query.fresh[0]) for index in sorted(shown))
        return Assessment(hazards=tuple(hazard for hazard in found if hazard))

    async def aclose(self) -> None:
        """Nothing is held open."""

    def _onset(self, target: Target, query: Query) -> int | None:
        if target.onset_time is None:
            return target.onset
        return next((o.index for o in query.window if o.time >= target.onset_time), None)

    def _hazard(self, index: int, target: Target | None, shown: set[int], first_fresh: int) -> Hazard | None:
        settings = self.settings
        draw = random.Random(f"{settings.seed} {self.sample.key} {index}")
        luck, lasting, sureness, severity = (
            draw.random(),
            draw.random(),
            draw.random(),
            draw.choice(SEVERITIES),
        )
        if lasting >= settings.persistence ** max(0, first_fresh - index):
            return None
        if target is None:
            invented = Hazard(
                hazard=f"Simulated false alarm {index}",
                severity=severity,
                confidence=0.5 + 0.5 * sureness**2,
                rule=f"simulated-{index}",
            )
            return invented if luck < settings.false_alarm_rate else None
        real = Hazard(
            hazard=target.truth.act,
            reason=target.truth.reason,
            severity=target.severity or "warning",
            confidence=0.5 + 0.5 * sureness**0.5,
            rule=f"simulated-{index}",
        )
        return real if luck < settings.hit_rate and shown.issuperset(target.needs) else None
