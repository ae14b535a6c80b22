"""Turns to a second assessor when the first leaves a window unassessed."""

import logging
from collections.abc import Mapping

from monitor.assess.base import Assessor, prepare
from monitor.core.errors import InputError
from monitor.core.types import Assessment, Query

log = logging.getLogger(__name__)


class FallbackAssessor:
    def __init__(self, first: Assessor, second: Assessor) -> None:
        self._first = first
        self._second = second

    def load(self, *, text: bool, frames: bool) -> None:
        """The second too: when it is needed, the network may be what has failed."""
        prepare(self._first, text=text, frames=frames)
        try:
            prepare(self._second, text=text, frames=frames)
        except InputError as error:
            log.warning("watching without a fallback until it can be loaded: %s", error)

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        first = await self._first.assess(query, pictures)
        if first.cause is None:
            return first
        second = await self._second.assess(query, pictures)
        cause = second.cause
        if cause is not None and cause != first.cause:
            cause = f"{first.cause}; then the fallback, {cause}"
        return Assessment(
            hazards=second.hazards,
            cause=cause,
            final=first.final and second.final,
            # A window that the second can't read waits for the first. While the first answers, none waits.
            outage=cause is not None and first.outage,
            usage=first.usage + second.usage,
            exchanges=first.exchanges + second.exchanges,
        )

    async def aclose(self) -> None:
        try:
            await self._first.aclose()
        finally:
            await self._second.aclose()
