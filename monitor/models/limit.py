"""Bounds the calls in flight."""

import asyncio

from monitor.models.base import Model, ModelError, Reply, Request, Wrapper


class Limit(Wrapper):
    def __init__(self, model: Model, concurrency: int) -> None:
        super().__init__(model)
        self._slots = asyncio.Semaphore(concurrency)
        self._final: ModelError | None = None

    async def complete(self, request: Request) -> Reply:
        before = self._final
        async with self._slots:
            # Calls that queued behind a refused key would only be refused in their turn.
            if self._final is not None and self._final is not before:
                raise ModelError(str(self._final), final=True)
            try:
                return await self._model.complete(request)
            except ModelError as error:
                if error.final:
                    self._final = error
                raise
