"""Takes what is owed to one target to that target."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable

from monitor.core.effects import Alert, Blind, Dismissed, Missed, Unread
from monitor.core.errors import Problem
from monitor.journal.entries import Entry
from monitor.journal.outbox import Outbox
from monitor.notify.backlog import Backlog, Owed
from monitor.notify.base import Refused, Undelivered
from monitor.notify.build import build_sender
from monitor.notify.notification import Kind, Notification
from monitor.notify.routing import MAX_SETTLE_SECONDS, Routing
from monitor.notify.sending import detached, send
from monitor.notify.settings import Target
from monitor.steady import steady, wait_for_event

FIRST_PAUSE = 1.0
MAX_PAUSE = 60.0
MAX_TRIES = 1500  # Of one message: about a day of trying.


class Courier:
    """Each target has its own, so a dead one holds up no other. It works from memory, so nor can the journal.

    `picture` finds an alert's evidence by the alert's id and the frame's key.
    """

    def __init__(
        self,
        target: Target,
        outbox: Outbox,
        picture: Callable[[str, str], bytes | None],
        warn: Callable[[Problem], None],
    ) -> None:
        self.key = target.key()
        self.routing = Routing(target, outbox)
        self._target, self._outbox, self._picture, self._warn = target, outbox, picture, warn
        self._sender = build_sender(target, watching=True)
        self._backlog = Backlog()
        self._woken = asyncio.Event()
        self._failures = outbox.failures()
        self._retry_at = 0.0  # A restart tries at once, since the user may have mended something.
        self._trouble: str | None = None
        self._closes_at = math.inf

    def adopt(self, left: Iterable[tuple[Entry, float | None, int]]) -> None:
        """Take on what earlier runs left: each entry, when it is due, and how often it was tried."""
        for entry, due_at, tries in left:
            if due_at is None and self.routing.wait(entry, blind=False) is None:
                self._outbox.settle(entry.id)
            else:
                self._add(entry, due_at or 0.0, tries)

    def take(self, entry: Entry) -> None:
        if self.key not in entry.owed:
            return
        if entry.type == "blind" and (recovery := self._backlog.withdraw_recovery(entry.stream)):
            self._outbox.settle(recovery.entry.id)
            self._outbox.settle(entry.id)
        else:
            self._add(entry, entry.owed[self.key])

    async def run(self) -> None:
        """Deliver until `finish` was called and nothing more can be tried in time."""
        while True:
            self._woken.clear()
            due = self._backlog.take(steady(), self._retry_at, hurry=self._closes_at < math.inf)
            if isinstance(due, Owed):
                await self._try(due)
            elif due > self._closes_at:
                return
            else:
                await wait_for_event(self._woken, min(due - steady(), MAX_PAUSE))

    def finish(self, seconds: float) -> None:
        self._closes_at, self._retry_at = steady() + seconds, 0.0
        self._woken.set()

    async def aclose(self, *, stored: bool) -> None:
        if count := self._backlog.count:
            fate = (
                "left in the journal for the next run" if stored else "that a failing journal may have lost"
            )
            self._say(f"messages {fate}: {count}")
        await detached(self._sender.close)

    def _add(self, entry: Entry, due_at: float, tries: int = 0) -> None:
        age = max(0.0, time.time() - entry.stored_at)
        wait = min(max(0.0, due_at - entry.stored_at), MAX_SETTLE_SECONDS)
        self._backlog.add(Owed(entry, steady() - age, wait, tries))
        self._woken.set()

    async def _try(self, owed: Owed) -> None:
        message = self._message(owed)
        owed.tries += 1
        try:
            await send(self._sender, message)
        except Undelivered as failure:
            if owed.tries < MAX_TRIES and not isinstance(failure, Refused):
                return self._fail(owed, str(failure))
            self._say(f"gave up on the {message.type} message {message.id}: {failure}")
        else:
            if self._trouble is not None:
                self._say("delivering again")
            if self._failures:
                self._outbox.note_failures(0)
            self._failures, self._retry_at, self._trouble = 0, 0.0, None
        self._backlog.done(owed)
        return self._outbox.settle(owed.entry.id)

    def _fail(self, owed: Owed, cause: str) -> None:
        self._retry_at = steady() + min(FIRST_PAUSE * 2.0 ** min(self._failures, 20), MAX_PAUSE)
        self._failures += 1
        self._backlog.failed(owed)
        self._outbox.note_try(owed.entry.id)
        self._outbox.note_failures(self._failures)
        if cause != self._trouble:
            self._say(f"not delivered, and will be tried again: {cause}")
        self._trouble = cause

    def _message(self, owed: Owed) -> Notification:
        entry, picture = owed.entry, None
        kind: Kind
        match fact := entry.fact:
            case Alert():
                kind, details = "alert", fact.brief()
                if self._target.picture and (keys := [seen.frame for seen in fact.evidence if seen.frame]):
                    picture = self._picture(fact.id, keys[-1])
            case Blind() | Missed() | Unread():
                kind, details = "blind" if isinstance(fact, Blind) else "missed", {"cause": fact.cause}
            case _:
                kind, details = "dismissed" if isinstance(fact, Dismissed) else "recovered", {}
        delay = steady() - owed.due_at
        return Notification(kind, entry.id, entry.stream, entry.stored_at, details, delay, picture)

    def _say(self, words: str) -> None:
        self._warn(Problem(f"notification target {self._target.name}", words))
