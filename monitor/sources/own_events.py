"""The log events that a program hands to the Python API."""

import json
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, Item
from monitor.sources.logs import parse_events
from monitor.sources.logs.sources import prose_at_start


class OwnEvents:
    open_ended = True  # An iterable may be a generator that waits for its next event.

    def __init__(self, events: Iterable[str | Mapping[str, Any]]) -> None:
        self.name, self.live, self.epoch = "events", False, str(time.time_ns())
        self._events = events

    def begins_with_prose(self) -> bool:
        """A look at a generator would take its first events away."""
        start = self.read(threading.Event()) if isinstance(self._events, Sequence) else ()
        return prose_at_start(start, if_empty=False)

    def read(self, stop: threading.Event) -> Iterator[Item]:
        for number, event in enumerate(self._events, start=1):
            try:
                yield from parse_events(
                    json.dumps({"text": event} if isinstance(event, str) else dict(event), default=str)
                )
            except InputError as error:
                yield BadInput(f"event {number}", str(error))
