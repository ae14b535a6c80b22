"""Brings a blocking iterator into the event loop."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import TypeVar

T = TypeVar("T")

READ_AHEAD = 8
_JOIN_SECONDS = 2.0


async def in_thread(read: Callable[[threading.Event], Iterator[T]]) -> AsyncGenerator[T, None]:
    """Run `read(stop)` in a thread of its own. Closing the generator sets `stop`."""
    loop = asyncio.get_running_loop()
    stop, room = threading.Event(), threading.Semaphore(READ_AHEAD)
    items: asyncio.Queue[tuple[T] | Exception | None] = asyncio.Queue()

    def send(item: tuple[T] | Exception | None) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed, and nobody is listening.
            loop.call_soon_threadsafe(items.put_nowait, item)

    def work() -> None:
        try:
            for item in read(stop):
                room.acquire()
                if stop.is_set():
                    break
                send((item,))
        except Exception as error:
            send(error)
        send(None)

    # A daemon, since nothing can wake a read of standard input.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        while (item := await items.get()) is not None:
            if isinstance(item, Exception):
                raise item
            room.release()
            yield item[0]
    finally:
        stop.set()
        room.release()
        await asyncio.to_thread(thread.join, _JOIN_SECONDS)
