"""Holds a user's own assessor to what the engine expects of any: a deadline, and no exceptions."""

import asyncio
from collections.abc import Mapping
from typing import Any

from monitor.assess.base import prepare
from monitor.core.secrets import mask_urls
from monitor.core.text import one_line
from monitor.core.types import Assessment, Hazard, Query
from monitor.models.own import call, close


class OwnAssessor:
    def __init__(self, own: Any, name: str, timeout: float) -> None:
        self._own = own
        self._name = name
        self._timeout = timeout

    def load(self, *, text: bool, frames: bool) -> None:
        prepare(self._own, text=text, frames=frames)

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        try:
            async with asyncio.timeout(self._timeout):
                found = await call(self._own.assess, query, pictures)
        except TimeoutError:
            cause = f"{self._name} took over {self._timeout:g} s (model.timeout)"
            return Assessment.unassessed(cause, outage=True)
        except Exception as error:
            cause = one_line(mask_urls(f"{self._name} failed: {type(error).__name__}: {error}"), 400)
            return Assessment.unassessed(cause, outage=isinstance(error, ConnectionError))
        if isinstance(found, Assessment):
            return found
        if isinstance(found, list | tuple) and all(isinstance(hazard, Hazard) for hazard in found):
            return Assessment(hazards=tuple(found))
        return Assessment.unassessed(f"{self._name} returned neither an Assessment nor a list of Hazards")

    async def aclose(self) -> None:
        await close(self._own)
