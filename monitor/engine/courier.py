"""Takes what the journal owes one target to that target."""

import asyncio
import contextlib
import math
import time
from collections import deque
from collections.abc import Callable

from monitor.core.batch import Batch, Problem
from monitor.core.effects import Alert, Assessed, Blind, Recovered
from monitor.engine.hub import Hub
from monitor.journal.outbox import Outbox, Owed
from monitor.journal.store import Journal, JournalError
from monitor.notify.base import Refused, Sender, Undelivered
from monitor.notify.notification import Notification
from monitor.notify.sending import send
from monitor.notify.settings import Target

FIRST_PAUSE = 1.0
MAX_PAUSE = 60.0
MAX_TRIES = 1500  # Of one message: about a day of trying.
MAX_UNSTORED = 100


class Courier:
    """A listener of the hub. Each target has its own, so a dead one holds up no other."""

    def __init__(self, hub: Hub, journal: Journal, target: Target, sender: Sender) -> None:
        self._hub, self._journal, self._target, self._sender = hub, journal, target, sender
        self._outbox = Outbox(journal, target.key(), severities=target.severities, blind=target.blind)
        self._outbox.subscribe()
        self._woken = asyncio.Event()
        self._failures = self._outbox.failures()
        self._retry_at = 0.0  # A restart tries at once, since the user may have mended something.
        self._trouble: str | None = None
        self._closes_at = math.inf
        # For a journal that can't be written: alerts that it missed, and a delivery that it has yet to learn.
        self._unstored: deque[tuple[Alert, float, bytes | None]] = deque(maxlen=MAX_UNSTORED)
        self._unsettled: Owed | None = None

    def hear(self, batch: Batch) -> None:
        for effect in batch.effects:
            match effect:
                case Alert() if self._hub.journal_failing and effect.severity in self._target.severities:
                    self._unstored.append((effect, time.time(), self._picture(effect, batch.pictures.get)))
                    self._woken.set()
                case Alert() | Blind() | Recovered():
                    self._woken.set()
                case Assessed(query=query) if query.number == 0:
                    self._woken.set()

    def problem(self, problem: Problem) -> None:
        """Problems are for the person at the terminal or the page."""

    async def run(self) -> None:
        """Deliver until `finish` was called and nothing more can be tried in time."""
        while True:
            self._woken.clear()
            due_at = min(await self._step_unstored(), await self._step())
            if due_at > self._closes_at:
                return
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(due_at - time.time(), MAX_PAUSE)):
                    await self._woken.wait()

    def finish(self, seconds: float) -> None:
        self._closes_at, self._retry_at = time.time() + seconds, 0.0
        self._woken.set()
        with contextlib.suppress(JournalError):
            self._outbox.hurry(time.time())

    def leave(self) -> None:
        if self._unstored:
            self._warn(f"alerts lost, as the journal could not keep them: {len(self._unstored)}")
        with contextlib.suppress(JournalError):
            self._outbox.unsubscribe()
            if waiting := self._outbox.count():
                self._warn(f"messages left in the journal for the next run: {waiting}")

    async def _step(self) -> float:
        """Send one message if one is due. Returns when to look again."""
        now = time.time()
        try:
            if self._unsettled is not None:
                self._outbox.settle(self._unsettled)
                self._unsettled = None
            if (owed := self._outbox.next(now, self._retry_at)) is None:
                return math.inf
            if owed.due_at > now:
                return owed.due_at
            message = self._message(owed, now)
            self._outbox.note_try(owed, now)
        except JournalError as error:
            self._complain(str(error))
            return now + MAX_PAUSE
        if await self._try(message, last=owed.tries + 1 >= MAX_TRIES):
            self._unsettled = owed
        return now

    async def _step_unstored(self) -> float:
        if not self._unstored:
            return math.inf
        if self._retry_at <= (now := time.time()):
            alert, raised_at, picture = item = self._unstored.popleft()
            message = Notification(
                "alert", alert.id, alert.stream, raised_at, alert.brief(), now - raised_at, picture
            )
            if not await self._try(message):
                self._unstored.append(item)
        return self._retry_at

    async def _try(self, message: Notification, *, last: bool = False) -> bool:
        """Returns whether the message is done with."""
        try:
            await send(self._sender, message)
        except Undelivered as failure:
            if last or isinstance(failure, Refused):
                self._warn(f"gave up on the {message.type} message {message.id}: {failure}")
                return True
            self._retry_at = time.time() + min(FIRST_PAUSE * 2.0 ** min(self._failures, 20), MAX_PAUSE)
            self._failures += 1
            self._complain(str(failure))
            return False
        if self._trouble is not None:
            self._warn("delivering again")
        self._failures, self._retry_at, self._trouble = 0, 0.0, None
        return True

    def _message(self, owed: Owed, now: float) -> Notification:
        entry = owed.entry
        delay = now - max(entry.stored_at, owed.held_until)
        if entry.type == "alert":
            alert = Alert.model_validate(entry.body)
            picture = self._picture(alert, lambda key: self._journal.picture(alert.id, key))
            return Notification(
                "alert", alert.id, alert.stream, entry.stored_at, alert.brief(), delay, picture
            )
        if entry.type == "blind":
            return Notification(
                "blind", owed.id, entry.stream, entry.stored_at, {"cause": entry.body["cause"]}, delay
            )
        return Notification("recovered", owed.id, entry.stream, entry.stored_at, {}, delay)

    def _picture(self, alert: Alert, find: Callable[[str], bytes | None]) -> bytes | None:
        keys = [seen.frame for seen in alert.evidence if seen.frame]
        return find(keys[-1]) if keys and self._target.picture else None

    def _complain(self, cause: str) -> None:
        if cause != self._trouble:
            self._warn(f"not delivered, and will be tried again: {cause}")
        self._trouble = cause

    def _warn(self, words: str) -> None:
        self._hub.warn(Problem(f"notification target {self._target.name}", words))
