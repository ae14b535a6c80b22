"""The ledger that all workers share, so that a cap holds for them together."""

import asyncio
import random
from collections.abc import Callable

from nats.js.errors import KeyNotFoundError, KeyWrongLastSequenceError

from monitor.broker import layout
from monitor.broker.link import Link
from monitor.models.ledger import Spending

_KEY = "spending"


class SharedLedger:
    link: Link  # Set once there is one: the model is built before the broker is waited for.

    def __init__(self) -> None:
        self._turn = asyncio.Lock()  # A worker's own calls need not race one another.

    async def read(self) -> Spending:
        return (await self._load())[0]

    async def update(self, change: Callable[[Spending], Spending]) -> None:
        async with self._turn:
            while True:
                spending, revision = await self._load()
                data = change(spending).model_dump_json().encode()
                try:
                    await self.link.buckets[layout.LEDGER].update(_KEY, data, revision)
                    return
                except KeyWrongLastSequenceError:
                    await asyncio.sleep(random.uniform(0, 0.01))

    async def _load(self) -> tuple[Spending, int | None]:
        try:
            entry = await self.link.buckets[layout.LEDGER].get(_KEY)
        except KeyNotFoundError as error:  # An operator who deletes the key starts the count again.
            return Spending(), error.entry.revision if error.entry else None
        return Spending.model_validate_json(entry.value or b"{}"), entry.revision
