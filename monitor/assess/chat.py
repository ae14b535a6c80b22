"""What the assessors that ask a chat model share, and the plainest of them."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from monitor.assess import prompt
from monitor.assess.base import Traits
from monitor.assess.extract import UnreadableError
from monitor.assess.reply import CAMERA_SCHEMA, HAZARDS_SCHEMA, NOTES_SCHEMA, read_hazards, read_remarks
from monitor.assess.retrieval import Retriever
from monitor.assess.settings import AssessorSettings
from monitor.core.text import one_line
from monitor.core.types import Assessment, Exchange, Hazard, Query, Usage
from monitor.models.base import Model, ModelError, Request

T = TypeVar("T")

_MAX_RECEIVED = 20_000  # Characters of a reply that are kept to be shown.


class Calls:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._usage = Usage()
        self._exchanges: list[Exchange] = []
        self._failures: list[ModelError] = []
        self.remarks: dict[str, Any] = {}  # What the model said of a camera besides its hazards.

    async def ask(self, request: Request, read: Callable[[str], T]) -> T | None:
        """What `read` makes of the reply, or None if the call failed or its reply is unreadable."""
        try:
            reply = await self._model.complete(replace(request, readable=lambda text: _can(read, text)))
        except ModelError as error:
            self._record(request, f"(no reply: {error})", error.usage)
            self._failures.append(error)
            return None
        self._record(request, reply.text, reply.usage)
        try:
            return read(reply.text)
        except UnreadableError as error:
            # The cause doesn't quote the reply, or each one would start a new blind stretch.
            self._failures.append(ModelError(f"{self._model.name}: the reply is unreadable: {error}"))
            return None

    def found(self, hazards: Iterable[Hazard]) -> Assessment:
        exchanges = tuple(self._exchanges)
        return Assessment(hazards=tuple(hazards), usage=self._usage, exchanges=exchanges, **self.remarks)

    def unassessed(self) -> Assessment:
        """Give up, for the gravest of the failures so far."""
        failure = max(self._failures, key=lambda failure: (failure.final, failure.outage, failure.unfit))
        outcome = {"cause": str(failure), "final": failure.final or failure.unfit, "outage": failure.outage}
        return self.found(()).model_copy(update=outcome)

    def _record(self, request: Request, received: str, usage: Usage) -> None:
        shown = (part if isinstance(part, str) else "(picture)" for part in request.parts)
        lines = (one_line(line, _MAX_RECEIVED) for line in received[:_MAX_RECEIVED].splitlines())
        self._exchanges.append(
            Exchange(sent="\n".join([request.system, "", *shown]), received="\n".join(lines))
        )
        self._usage += usage


def _can(read: Callable[[str], object], text: str) -> bool:
    try:
        read(text)
    except UnreadableError:
        return False
    return True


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


class DirectAssessor(ChatAssessor):
    async def _find(self, calls: Calls, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard] | None:
        draws = await self._draw(calls, query, pictures, prompt.WARN, samples=1)
        return list(draws[0]) if draws else None
