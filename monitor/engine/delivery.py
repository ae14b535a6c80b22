"""Notifications, delivered from the journal for as long as a command runs."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.engine.courier import Courier
from monitor.engine.hub import Hub
from monitor.notify.build import build_sender
from monitor.notify.sending import detached

GRACE_SECONDS = 5.0


@asynccontextmanager
async def delivering(hub: Hub, config: Config) -> AsyncIterator[None]:
    """Notify the config's targets of what `hub.journal` stores inside this block, and of what it still owes.

    A bad target raises InputError on entry. Leaving waits up to GRACE_SECONDS for what is undelivered.
    """
    async with AsyncExitStack() as stack:
        couriers = []
        for target in config.notify:
            if hub.journal is None:
                raise InputError("notifications are delivered from a journal, and there is none")
            sender = build_sender(target, watching=True)
            stack.push_async_callback(detached, sender.close)
            courier = Courier(hub, hub.journal, target, sender)
            stack.callback(courier.leave)
            hub.listeners.append(courier)
            stack.callback(hub.listeners.remove, courier)
            couriers.append(courier)
        if couriers:
            tasks = [asyncio.create_task(courier.run()) for courier in couriers]
            stack.push_async_callback(_finish, couriers, tasks)
        yield


async def _finish(couriers: Sequence[Courier], tasks: Sequence["asyncio.Task[None]"]) -> None:
    for courier in couriers:
        courier.finish(GRACE_SECONDS)
    try:
        done, _ = await asyncio.wait(tasks, timeout=GRACE_SECONDS)
    finally:
        for task in tasks:
            task.cancel()
    for task in done:
        task.result()
