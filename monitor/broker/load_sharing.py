"""Bounds a worker's queries, and evens them out between workers.

The broker deals each lane's messages to the workers in turn, whether or not they are busy. So a worker with
room says so, and one with a queue hands that many messages back to be dealt again.
"""

import asyncio
import contextlib
from collections.abc import Mapping

from faststream import AckPolicy

from monitor.assess.base import Assessor
from monitor.broker import layout
from monitor.broker.link import BROKER_ERRORS, Link
from monitor.core.types import Assessment, Query

_INTERVAL = 0.1  # Seconds between offers.


class HandedBack(BaseException):
    """Another worker has room. Like a cancellation, this must pass the executor's catch-all."""


class CallLimit:
    def __init__(self, count: int) -> None:
        self._free = count
        self._semaphore = asyncio.Semaphore(count)
        self._waiting: list[asyncio.Timeout] = []

    async def share(self, link: Link) -> None:
        subscriber = link.broker.subscriber(layout.IDLE, ack_policy=AckPolicy.MANUAL, no_reply=True)

        @subscriber
        async def hand_back(room: int) -> None:
            for _ in range(min(room, len(self._waiting))):
                self._waiting.pop().reschedule(0)

        await link.persist(subscriber.start)
        while True:
            await asyncio.sleep(_INTERVAL)
            if self._free and not self._waiting and link.up_for:
                with contextlib.suppress(*BROKER_ERRORS):
                    await link.broker.publish(self._free, layout.IDLE)

    async def acquire(self) -> None:
        wait = asyncio.timeout(None)
        try:
            async with wait:
                self._waiting.append(wait)
                await self._semaphore.acquire()
        except TimeoutError:
            raise HandedBack from None
        finally:
            with contextlib.suppress(ValueError):
                self._waiting.remove(wait)
        self._free -= 1

    def release(self) -> None:
        self._free += 1
        self._semaphore.release()


class LimitedAssessor:
    """An assessor for one message. It takes its place at its first query, so a still frame waits for none."""

    def __init__(self, assessor: Assessor, limit: CallLimit) -> None:
        self._assessor = assessor
        self._limit = limit
        self._holding = False

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        if not self._holding:
            await self._limit.acquire()
            self._holding = True
        return await self._assessor.assess(query, pictures)

    async def aclose(self) -> None:
        if self._holding:
            self._limit.release()
