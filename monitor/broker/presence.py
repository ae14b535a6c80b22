"""Signs of life: a key that is written again and again, and expires when its writer has died."""

import asyncio

from nats.js.errors import KeyNotFoundError

from monitor.broker import layout
from monitor.broker.link import Link

ANY_WORKER = "worker"


async def stay_present(link: Link, name: str) -> None:
    while True:
        await link.persist(lambda: link.buckets[layout.PRESENCE].put(name, b"1"))
        await asyncio.sleep(link.patience / 5)


async def is_gone(link: Link, name: str) -> bool:
    async def look() -> bool:
        try:
            await link.buckets[layout.PRESENCE].get(name)
        except KeyNotFoundError:
            return link.up_for > link.patience  # After an outage, others need their time to come back too.
        return False

    return await link.persist(look)
