"""The model calls that make up one assessment, and their account."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from monitor.assess.extract import UnreadableError
from monitor.assess.text import one_line
from monitor.core.types import Assessment, Exchange, Hazard, Usage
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
