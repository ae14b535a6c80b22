"""Turns to a second assessor when the first leaves a window unassessed."""

from collections.abc import Mapping

from monitor.assess.base import Assessor
from monitor.core.types import Assessment, Query


class FallbackAssessor:
    def __init__(self, first: Assessor, second: Assessor) -> None:
        self._first = first
        self._second = second

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        first = await self._first.assess(query, pictures)
        if first.cause is None:
            return first
        second = await self._second.assess(query, pictures)
        return Assessment(
            hazards=second.hazards,
            cause=None if second.cause is None else f"{first.cause}; then the fallback, {second.cause}",
            final=first.final and second.final,
            outage=second.cause is not None and (first.outage or second.outage),
            usage=first.usage + second.usage,
            exchanges=first.exchanges + second.exchanges,
        )

    async def aclose(self) -> None:
        try:
            await self._first.aclose()
        finally:
            await self._second.aclose()
