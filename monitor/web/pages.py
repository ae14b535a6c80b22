"""Sends changes to the open pages. A page that is slow gets the newest of each thing, and holds up nobody."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field

from monitor.steady import wait_for_event
from monitor.web.controls import RefusedError

MAX_PAGES = 32
MAX_BEHIND = 500  # Changes that wait for one page. Past this it is sent a new snapshot.
PULSE = 1.0  # Seconds between signs of life, by whose absence a page knows that it has lost its server.
REST = 0.1  # Seconds between updates that are not urgent.

Render = Callable[[], object]  # Called when the change is sent, so one that is overtaken costs nothing.
Message = tuple[str, object]


@dataclass(eq=False)
class _Page:
    changes: dict[tuple[str, str], Render] = field(default_factory=dict)
    needs_snapshot: bool = True
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    urgent: asyncio.Event = field(default_factory=asyncio.Event)


class Pages:
    def __init__(self) -> None:
        self._open: set[_Page] = set()
        self._closed = False

    def send(self, kind: str, key: str, render: Render, *, urgent: bool = False) -> None:
        for page in self._open:
            page.changes[kind, key] = render
            if len(page.changes) > MAX_BEHIND:
                page.changes, page.needs_snapshot = {}, True
            page.changed.set()
            if urgent:
                page.urgent.set()

    def check_room(self) -> None:
        if len(self._open) >= MAX_PAGES:
            raise RefusedError(429, f"the limit of {MAX_PAGES} open pages is reached")

    async def follow(self, snapshot: Render, pulse: Render) -> AsyncGenerator[list[Message], None]:
        """One page's messages: a snapshot, and then what changes."""
        self._open.add(page := _Page())
        pulse_due = 0.0
        try:
            while not self._closed:
                changes = {("snapshot", ""): snapshot} if page.needs_snapshot else page.changes
                page.changes, page.needs_snapshot = {}, False
                page.changed.clear()
                page.urgent.clear()
                if time.monotonic() >= pulse_due:
                    changes["pulse", ""], pulse_due = pulse, time.monotonic() + PULSE
                if changes:
                    yield [(kind, render()) for (kind, _), render in changes.items()]
                await wait_for_event(page.urgent, REST)
                await wait_for_event(page.changed, pulse_due - time.monotonic())
        finally:
            self._open.remove(page)

    def close(self) -> None:
        self._closed = True
        for page in self._open:
            page.changed.set()
