"""What the assessors that ask a chat model have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from monitor.assess import prompt
from monitor.assess.base import Traits
from monitor.assess.calls import Calls
from monitor.assess.reply import CAMERA_SCHEMA, HAZARDS_SCHEMA, NOTES_SCHEMA, read_hazards, read_remarks
from monitor.assess.retrieval import Retriever
from monitor.assess.settings import AssessorSettings
from monitor.core.types import Assessment, Hazard, Query
from monitor.models.base import Model, Request


class ChatAssessor(ABC):
    traits = Traits(prompted=True)

    def __init__(self, settings: AssessorSettings, model: Model) -> None:
        self._settings = settings
        self._model = model
        self._retriever = Retriever(settings)

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        if any(o.frame is not None and o.frame not in pictures for o in query.fresh_observations):
            return Assessment.unassessed("a frame's picture was lost before it could be assessed", final=True)
        if sum(o.frame is not None for o in query.window) > 1:
            pictures = await asyncio.to_thread(prompt.as_sent, query, pictures)
        calls = Calls(self._model)
        hazards = await self._find(calls, query, pictures)
        return calls.unassessed() if hazards is None else calls.found(hazards)

    async def aclose(self) -> None:
        await self._model.aclose()

    @abstractmethod
    async def _find(self, calls: Calls, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard] | None:
        """The window's hazards, or None when failed calls leave that open."""

    async def _draw(
        self, calls: Calls, query: Query, pictures: Mapping[str, bytes], task: str, samples: int
    ) -> list[tuple[Hazard, ...]]:
        """Ask for a list of hazards several times at once. Draws that fail are left out."""
        own, found = self._retriever.own, self._retriever.rules_for(query)
        rules = [*own, *found]
        system = prompt.hazards_system(task, self._settings, own, query)
        parts = prompt.hazards_parts(query, pictures, found)
        camera, notes = prompt.is_camera(query), self._settings.notes
        schema = (NOTES_SCHEMA if notes else CAMERA_SCHEMA) if camera else HAZARDS_SCHEMA

        def read(reply: str) -> tuple[tuple[Hazard, ...], dict[str, Any]]:
            return read_hazards(reply, query, rules), read_remarks(reply, notes=notes) if camera else {}

        asked = await asyncio.gather(
            *(calls.ask(Request(system, parts, schema, n), read) for n in range(samples))
        )
        draws = [draw for draw in asked if draw is not None]
        calls.remarks = draws[0][1] if draws else {}
        return [hazards for hazards, _ in draws]
