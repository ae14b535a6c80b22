"""Reads a pipe's bytes as they arrive, without being stuck in it when told to stop."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from queue import Empty, Full, Queue
from typing import IO

from monitor.sources.logs.following import POLL, LastBytes, Piece, Signal
from monitor.sources.logs.parser import CHUNK

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def read_pipe(opener: Opener, stop: threading.Event) -> Iterator[Piece]:
    """The bytes of an unbuffered pipe, until its writer closes it or `stop` is set."""
    # Opening and reading both block, and can't be polled on every platform, so a thread does them.
    queue: Queue[bytes | OSError] = Queue(maxsize=2)
    done = threading.Event()
    threading.Thread(target=_pump, args=(opener, queue, done), name="log pipe", daemon=True).start()
    try:
        while not stop.is_set():
            try:
                data = queue.get(timeout=POLL)
            except Empty:
                yield Signal.IDLE
                continue
            if isinstance(data, OSError):
                raise data
            if not data:
                yield LastBytes()
                return
            yield data
    finally:
        done.set()


def _pump(opener: Opener, queue: Queue[bytes | OSError], done: threading.Event) -> None:
    def put(item: bytes | OSError) -> None:
        while not done.is_set():
            with suppress(Full):
                return queue.put(item, timeout=POLL)
        return None

    try:
        with opener() as pipe:
            while not done.is_set() and (data := pipe.read(CHUNK)) != b"":
                if data:
                    put(data)
                else:  # Another program has made the pipe non-blocking, and it is empty.
                    done.wait(POLL)
        put(b"")
    except OSError as error:
        put(error)
