"""Reads a pipe's bytes as they arrive, without being stuck in it when told to stop."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from queue import Empty, Queue
from typing import IO

from monitor.sources.logs.form import Parsed
from monitor.sources.logs.parser import Parser
from monitor.sources.logs.settings import CHUNK, POLL
from monitor.sources.logs.splitting import check_not_binary

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def read_pipe(
    opener: Opener, parser: Parser, stop: threading.Event, *, live: bool = False
) -> Iterator[Parsed]:
    """The events of an unbuffered pipe, until its writer closes it or `stop` is set."""
    # Opening and reading both block, and can't be polled on every platform, so a thread does them.
    queue: Queue[bytes | OSError] = Queue(maxsize=2)
    threading.Thread(target=_pump, args=(opener, queue, stop), name="log pipe", daemon=True).start()
    last_data = None
    while not stop.is_set():
        try:
            data = queue.get(timeout=POLL)
        except Empty:
            yield from parser.idle(time.monotonic() - last_data if last_data else 0)
            continue
        if isinstance(data, OSError):
            raise data
        if last_data is None and not live:
            check_not_binary(data, parser.settings.encoding, parser.name)
        yield from parser.feed(data, last=not data)
        if not data:
            return
        last_data = time.monotonic()


def _pump(opener: Opener, queue: Queue[bytes | OSError], stop: threading.Event) -> None:
    try:
        with opener() as pipe:
            while (data := pipe.read(CHUNK)) != b"":
                # With no data, another program has made the pipe non-blocking, and it is empty.
                if stop.wait(0 if data else POLL):
                    return
                if data:
                    queue.put(data)
        queue.put(b"")
    except OSError as error:
        queue.put(error)
