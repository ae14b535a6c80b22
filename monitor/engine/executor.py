"""The one executor of the Watcher's effects, which every driver uses."""

import logging
import time
from collections.abc import Awaitable, Callable

from monitor.assess.base import Assessor
from monitor.core.batch import Batch
from monitor.core.inputs import Input, Observed
from monitor.core.state import State
from monitor.core.types import Assessment, Query
from monitor.core.watcher import Watcher

Sink = Callable[[Batch], Awaitable[None]]
Fetch = Callable[[str], Awaitable[bytes]]

log = logging.getLogger(__name__)


class Executor:
    """Steps one stream, holds its pictures, asks its assessor, and hands each step to a sink.

    It knows nothing of time: a driver decides when to tick and when a reply has arrived.
    `fetch` gets a picture that the state refers to but that this executor was never given.
    """

    def __init__(
        self, watcher: Watcher, assessor: Assessor, state: State, sink: Sink, *, fetch: Fetch | None = None
    ) -> None:
        self.state = state
        self.wake_at = watcher.wake_at(state)
        self._watcher = watcher
        self._assessor = assessor
        self._sink = sink
        self._fetch = fetch
        self._pictures: dict[str, bytes] = {}

    async def feed(self, happened: Input) -> None:
        if isinstance(happened, Observed) and happened.observation.frame and happened.jpeg is not None:
            self._pictures[happened.observation.frame] = happened.jpeg
        step = self._watcher.step(self.state, happened)
        self.state, self.wake_at = step.state, step.wake_at
        state = step.state
        await self._sink(
            Batch(state.stream, state.epoch, happened, step.effects, self._pictures, state.patience)
        )
        if self._pictures:
            needed = self.state.frames()
            self._pictures = {key: jpeg for key, jpeg in self._pictures.items() if key in needed}

    async def assess(self, query: Query) -> Assessment:
        """Whatever goes wrong, this returns: a fault must show as unassessed, not end the stream."""
        started = time.monotonic()
        try:
            pictures = {o.frame: await self._picture(o.frame) for o in query.window if o.frame}
            assessment = await self._assessor.assess(query, pictures)
        except Exception as error:
            log.debug("the assessor failed", exc_info=True)
            assessment = Assessment.unassessed(f"the assessor failed ({type(error).__name__})")
        return assessment.model_copy(update={"latency": time.monotonic() - started})

    async def _picture(self, key: str) -> bytes:
        if key not in self._pictures and self._fetch is not None:
            jpeg = await self._fetch(key)
            self._pictures[key] = jpeg
        return self._pictures[key]
