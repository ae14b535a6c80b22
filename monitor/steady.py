"""Waiting, and the time by which waits are measured."""

import asyncio
import contextlib
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def _uptime() -> float:
    """Linux's monotonic clock stands still while the machine sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) if sys.platform == "linux" else time.monotonic()


_START = time.time() - _uptime()


def steady() -> float:
    """Unix time as this process first found it, run on evenly: setting the system's clock doesn't move it."""
    return _START + _uptime()


def clock_correction() -> float:
    """The whole seconds by which the system's clock has been set forward since this process began."""
    return round(time.time() - steady())


async def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    """Return when it is set, or after that long."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def detached(call: Callable[..., T], *arguments: object) -> T:
    """Like asyncio.to_thread, but a call that hangs takes no thread from others nor delays the exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(call(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(outcome)
