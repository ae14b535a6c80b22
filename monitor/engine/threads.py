"""Brings a blocking iterator into the event loop."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import TypeVar

T = TypeVar("T")

_JOIN_SECONDS = 2.0


async def in_thread(
    read: Callable[[threading.Event], Iterator[T]], ahead: int = 4
) -> AsyncGenerator[T, None]:
    """Run `read(stop)` in a thread of its own. Closing the generator sets `stop`.

    Whatever is ready is taken at once, up to `ahead` items: waking a thread costs more than a log event does.
    """
    loop, stop = asyncio.get_running_loop(), threading.Event()
    room, some = threading.Condition(), asyncio.Event()
    ready: list[tuple[T] | Exception | None] = []

    def send(item: tuple[T] | Exception | None) -> None:
        with room:
            while len(ready) >= ahead and not stop.is_set():
                room.wait()
            ready.append(item)
            first = len(ready) == 1
        if first:
            with contextlib.suppress(RuntimeError):  # The loop has closed, and nobody is listening.
                loop.call_soon_threadsafe(some.set)

    def work() -> None:
        try:
            for item in read(stop):
                send((item,))
                if stop.is_set():
                    break
        except Exception as error:
            send(error)
        send(None)

    # A daemon, since nothing can wake a read of standard input.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        while await some.wait():
            some.clear()
            with room:
                taken, ready[:] = ready[:], []
                room.notify()
            for item in taken:
                if item is None:
                    return
                if isinstance(item, Exception):
                    raise item
                yield item[0]
    finally:
        with room:
            stop.set()
            room.notify()
        await asyncio.to_thread(thread.join, _JOIN_SECONDS)
