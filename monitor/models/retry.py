"""The one layer that tries a call again. The SDKs' own retries are off."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable

from monitor.core.types import Usage
from monitor.models.base import DeadlineError, Model, ModelError, Reply, Request, Wrapper

FIRST_DELAY = 0.5  # Seconds. It doubles with each try.
MAX_DELAY = 8.0
MAX_RETRY_AFTER = 60.0  # Told to wait longer, a call fails, so that the stream is shown as blind.
MAX_TIMEOUTS = 2  # Each costs a whole deadline, and by then the window is stale.
FINAL_PAUSE = 60.0  # Then a key or a quota may have been mended.
MAX_PAUSE = 3600.0


class Retry(Wrapper):
    def __init__(
        self,
        model: Model,
        tries: int,
        *,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        super().__init__(model)
        self._tries = tries
        self._clock = clock
        self._sleep = sleep
        # What one call learns holds for all: they share a key and a rate limit.
        self._not_before = 0.0
        self._outage: ModelError | None = None
        self._outage_ends = 0.0

    async def complete(self, request: Request) -> Reply:
        used = Usage()
        tries = timeouts = 0
        while True:
            if (wait := self._not_before - self._clock()) > 0:
                await self._sleep(wait)
            if self._outage is not None and self._clock() < self._outage_ends:
                raise ModelError(str(self._outage), transient=True, final=self._outage.final, usage=used)
            try:
                reply = await self._model.complete(request)
            except ModelError as error:
                used += error.usage
                tries += 1
                timeouts += isinstance(error, DeadlineError)
                self._learn(error)
                if not error.transient or tries == self._tries or timeouts == MAX_TIMEOUTS:
                    error.usage = used
                    raise
                if error.retry_after is None:
                    # The jitter keeps streams that failed together from returning together.
                    await self._sleep(
                        min(MAX_DELAY, FIRST_DELAY * 2 ** (tries - 1)) * random.uniform(0.75, 1)
                    )
            else:
                return Reply(reply.text, used + reply.usage)

    def _learn(self, error: ModelError) -> None:
        now = self._clock()
        wait = error.retry_after or 0.0
        if error.final:
            self._outage, self._outage_ends = error, now + FINAL_PAUSE
        elif wait > MAX_RETRY_AFTER:
            self._outage = ModelError(f"{error}; told to wait {wait:.0f} s")
            self._outage_ends = now + min(wait, MAX_PAUSE)
        else:
            self._not_before = max(self._not_before, now + wait)
