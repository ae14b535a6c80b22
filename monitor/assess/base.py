"""What every assessor offers."""

from collections.abc import Mapping
from typing import Protocol

from monitor.core.types import Assessment, Query


class Assessor(Protocol):
    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        """Judge one window. `pictures` maps each `Observation.frame` to its JPEG.

        A model's failure is never raised: it comes back as an unassessed window with its cause.
        The caller fills in the latency.
        """
        ...

    async def aclose(self) -> None: ...
