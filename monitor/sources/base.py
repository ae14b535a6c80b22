"""What every source offers."""

import threading
from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from monitor.core.readings import Item


class Source(Protocol):
    name: str  # Names its stream. Never holds credentials.
    live: bool  # A live source goes on while the model thinks; any other waits.
    open_ended: bool  # A pipe: it waits like a file, but its timers run on the wall clock while it is quiet.
    epoch: str  # Tells this run of the stream from others: a file's content hash, a live source's start.

    def read(self, stop: threading.Event) -> Iterator[Item]:
        """Yield until the source ends, or within about a second of `stop` being set. May block.

        Raises InputError when nothing at all can be read from a source that is not live.
        """
        ...


@runtime_checkable
class Resumable(Source, Protocol):
    """A source that can go on after a restart. Each of its items holds the position just after itself."""

    key: str  # The same for the same source in every run, such as a file's absolute path.

    def resume(self, position: str) -> None:
        """Have `read` give just the items that follow this position, and a BadInput for any that are lost."""
        ...
