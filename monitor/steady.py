"""Waiting, and the time by which waits are measured."""

import asyncio
import contextlib
import time

_START = time.time() - time.monotonic()


def steady() -> float:
    """Unix time as this process first found it, run on evenly: setting the system's clock doesn't move it."""
    return _START + time.monotonic()


async def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    """Return when it is set, or after that long."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
