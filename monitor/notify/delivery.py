"""Takes what is owed to one target to that target."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable
from typing import Protocol

from monitor.core.effects import Alert, Blind, Dismissed, Missed, Unread
from monitor.core.errors import Problem
from monitor.journal.entries import Entry, Mark
from monitor.journal.outbox import Outbox
from monitor.notify.backlog import Backlog, Owed
from monitor.notify.base import Answerable, Refused, Undelivered
from monitor.notify.build import build_sender
from monitor.notify.notification import Kind, Notification
from monitor.notify.routing import Routing
from monitor.notify.sending import detached, send
from monitor.notify.settings import Target
from monitor.steady import steady, wait_for_event

FIRST_PAUSE = 1.0
MAX_PAUSE = 60.0
MAX_TRIES = 1500  # Of one message: about a day of trying.
MAX_QUOTED = 3  # Log events in one message.
MAX_QUOTE = 1000  # Characters of each.


class Desk(Protocol):
    """What a delivery needs of the run that it works for."""

    link: Callable[[str], str] | None  # Gives the address at which an alert can be acknowledged.

    def picture(self, alert_id: str, key: str) -> bytes | None: ...

    def mark_of(self, alert_id: str) -> Mark | None: ...

    def acknowledge(self, alert_id: str) -> None: ...

    def warn(self, problem: Problem) -> None: ...


class DeliveryWorker:
    """Each target has its own, so a dead one holds up no other. It works from memory, not the journal."""

    def __init__(self, target: Target, outbox: Outbox, desk: Desk) -> None:
        self.key = target.key()
        self.routing = Routing(target, outbox)
        self._target, self._outbox, self._desk = target, outbox, desk
        self._sender = build_sender(target, watching=True)
        self._backlog = Backlog()
        self._woken = asyncio.Event()
        self._failures = outbox.failures()
        self._retry_at = 0.0  # A restart tries at once, since the user may have mended something.
        self._trouble: str | None = None
        self._closes_at = math.inf

    def adopt(self, left: Iterable[tuple[Entry, float | None, int, int]]) -> None:
        """Take on what earlier runs left: each entry, when it is due, its tries and its reminders."""
        for entry, due_at, tries, reminders in left:
            if due_at is None and self.routing.wait(entry, blind=False) is None:
                self._outbox.settle(entry.id)
            else:
                self._add(entry, due_at or 0.0, tries, reminders, left=True)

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
        if isinstance(self._sender, Answerable):
            loop = asyncio.get_running_loop()
            self._sender.on_answer = lambda id_: loop.call_soon_threadsafe(self._desk.acknowledge, id_)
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
        for owed in self._backlog.drop_answered(lambda alert_id: self._desk.mark_of(alert_id) is not None):
            self._outbox.settle(owed.entry.id)
        if count := self._backlog.count:
            fate = (
                "left in the journal for the next run" if stored else "that a failing journal may have lost"
            )
            self._say(f"messages {fate}: {count}")
        await detached(self._sender.close)

    def _add(
        self, entry: Entry, due_at: float, tries: int = 0, reminders: int = 0, *, left: bool = False
    ) -> None:
        age = max(0.0, time.time() - entry.stored_at)
        wait = max(0.0, due_at - entry.stored_at)
        self._backlog.add(Owed(entry, steady() - age, wait, tries, reminders, left))
        self._woken.set()

    async def _try(self, owed: Owed) -> None:
        entry, delivered = owed.entry, False
        if not (entry.type == "alert" and owed.wait and self._desk.mark_of(entry.id)):
            message = self._message(owed)
            owed.tries += 1
            try:
                await send(self._sender, message)
                delivered = True
            except Undelivered as failure:
                if owed.tries < MAX_TRIES and not isinstance(failure, Refused):
                    return self._fail(owed, str(failure))
                self._say(f"gave up on the {message.type} message {message.id}: {failure}")
        self._backlog.done(owed)
        if delivered:
            self._succeed()
            pause, critical = (
                self._target.repeat_after,
                isinstance(entry.fact, Alert) and entry.fact.severity == "critical",
            )
            if pause and critical and owed.reminders < self._target.repeats:
                wait = steady() - owed.raised_at + pause
                self._outbox.note_reminder(entry.id, entry.stored_at + wait)
                return self._backlog.add(Owed(entry, owed.raised_at, wait, reminders=owed.reminders + 1))
        return self._outbox.settle(entry.id)

    def _succeed(self) -> None:
        if self._trouble is not None:
            self._say("delivering again")
        if self._failures:
            self._outbox.note_failures(0)
        self._failures, self._retry_at, self._trouble = 0, 0.0, None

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
                kind, details = "alert", fact.brief() | self._more_of(fact, owed)
                if self._target.picture and (keys := [seen.frame for seen in fact.evidence if seen.frame]):
                    picture = self._desk.picture(fact.id, keys[-1])
            case Blind() | Missed() | Unread():
                kind, details = "blind" if isinstance(fact, Blind) else "missed", {"cause": fact.cause}
            case _:
                kind, details = "dismissed" if isinstance(fact, Dismissed) else "recovered", {}
        delay = steady() - owed.due_at
        return Notification(kind, entry.id, entry.stream, entry.stored_at, details, delay, picture)

    def _more_of(self, alert: Alert, owed: Owed) -> dict[str, object]:
        events = [seen for seen in alert.evidence if seen.text][-MAX_QUOTED:] if self._target.seen else []
        more = {
            "seen": [" ".join(filter(None, (seen.clock, seen.text)))[:MAX_QUOTE] for seen in events],
            "acknowledge": self._desk.link and self._desk.link(alert.id),
            "unanswered": round(steady() - owed.raised_at, 1) if owed.wait else None,
            "reminder": owed.reminders,
        }
        return {key: value for key, value in more.items() if value}

    def _say(self, words: str) -> None:
        self._desk.warn(Problem(f"notification target {self._target.name}", words))
