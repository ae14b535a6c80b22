"""What every source offers."""

from collections.abc import Iterator
from threading import Event
from typing import Protocol

from monitor.core.readings import Item


class Source(Protocol):
    name: str  # Names its stream. Never holds credentials.
    live: bool  # A live source goes on while the model thinks; any other waits.
    epoch: str  # Tells this run of the stream from others: a file's content hash, a live source's start.

    def read(self, stop: Event) -> Iterator[Item]:
        """Yield until the source ends, or within about a second of `stop` being set. May block.

        Raises InputError when nothing at all can be read from a source that is not live.
        """
        ...
