"""Takes what is owed to one target to that target."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from monitor.core.effects import MONITOR, Alert, Blind, Missed, Unread
from monitor.core.errors import InputError, Problem
from monitor.core.text import without_quote
from monitor.journal.entries import Entry, Mark
from monitor.journal.outbox import Outbox
from monitor.notify.backlog import Backlog, OwedMessage
from monitor.notify.base import Answerable, Refused, Sender, Undelivered, in_time
from monitor.notify.notices import Notices
from monitor.notify.notification import Kind, Notification
from monitor.notify.settings import AppriseTarget, MqttTarget, Target, WebhookTarget
from monitor.steady import detached, steady, wait_for_event

FIRST_PAUSE = 1.0
MAX_PAUSE = 60.0
MAX_TRIES = 1500  # Of one message: about a day of trying.
MAX_QUOTED = 3  # Log events in one message.
MAX_QUOTE = 1000  # Characters of each.
MISSED_SECONDS = 600.0  # Between two notices that a stream missed input: a bad file may have thousands.
FAILING_SECONDS = 4.0  # For which a target must fail before the others are told.


class DeliveryHost(Protocol):
    """What a delivery worker needs of the run that it works for."""

    link: Callable[[str], str] | None  # Gives the address at which an alert can be acknowledged.

    def picture(self, alert_id: str, key: str) -> bytes | None: ...

    def mark_of(self, alert_id: str) -> Mark | None: ...

    def acknowledge(self, alert_id: str) -> None: ...

    def warn(self, problem: Problem) -> None: ...

    def causes(self, stream: str) -> Mapping[str, str]: ...

    def fail(self, key: str, cause: str, *, wait: float = 0.0) -> None: ...

    def mend(self, key: str) -> None: ...


class DeliveryWorker:
    """Each target has its own, so a dead one holds up no other. It works from memory, not the journal."""

    def __init__(self, target: Target, outbox: Outbox, host: DeliveryHost) -> None:
        self.key = target.key()
        self.notices = Notices(outbox, host.causes)
        self._target, self._outbox, self._host = target, outbox, host
        self._fault_key = f"target {target.name}"
        self._sender = build_sender(target, watching=True)
        self._backlog = Backlog()
        self._sending: OwedMessage | None = None
        self._withheld: set[str] = set()  # Alerts that were marked false before the target took them.
        self._missed_at: dict[str, float] = {}
        self._woken = asyncio.Event()
        self._failures = outbox.failures()
        self._retry_at = 0.0  # A restart tries at once, since the user may have mended something.
        self._trouble: str | None = None
        self._closes_at = math.inf

    def wait_for(self, entry: Entry) -> float | None:
        """Seconds until the target is to hear of this entry, or None if it is not owed."""
        fact, target = entry.fact, self._target
        if target.after is not None:
            return target.after if _is_critical(entry) else None
        if isinstance(fact, Alert):
            return 0.0 if fact.severity in target.severities else None
        if not target.blind:
            return None
        if isinstance(fact, Blind):
            return None if (fact.stream, fact.key) == (MONITOR, self._fault_key) else 0.0
        lost = isinstance(fact, Unread) or (isinstance(fact, Missed) and not fact.kept)
        if not lost or steady() < self._missed_at.get(fact.stream, 0.0) + MISSED_SECONDS:
            return None
        self._missed_at[fact.stream] = steady()
        return 0.0

    def adopt(self, left: Iterable[tuple[Entry, float | None, int, int]]) -> None:
        """Take on what earlier runs left: each entry, when it is due, its tries and its reminders."""
        for entry, due_at, tries, reminders in left:
            if entry.type in ("recovered", "dismissed"):  # Older journals owe these too.
                self._outbox.settle(entry.id)
                self.notices.review(entry)
            elif due_at is None and self.wait_for(entry) is None:
                self._outbox.settle(entry.id)
            else:
                self._add(_owed(entry, max(0.0, (due_at or 0.0) - entry.stored_at), tries, reminders, True))

    def take(self, entry: Entry) -> None:
        """Hear of every entry, once it is committed."""
        if self.key in entry.owed:
            self._add(_owed(entry, max(0.0, entry.owed[self.key] - entry.stored_at)))
        elif entry.shows_sight and self.notices.believes_blind(entry.stream):
            self.notices.review(entry)
            self._woken.set()

    def reopen(self, entry: Entry) -> None:
        """An alert's mark was taken back, so it is unanswered from now on."""
        target, owed = self._target, _owed(entry)
        if any(other and other.entry.id == entry.id for other in (self._sending, *self._backlog)):
            return
        if entry.id in self._withheld:
            self._withheld.remove(entry.id)
        elif _is_critical(entry) and (pause := target.after or target.repeat_after):
            owed.wait, owed.reminders = steady() - owed.raised_at + pause, int(target.after is None)
        else:
            return
        self._outbox.owe(entry.id, entry.stored_at + owed.wait, owed.reminders)
        self._add(owed)

    async def run(self) -> None:
        """Deliver until `finish` was called and nothing more can be tried in time."""
        if isinstance(self._sender, Answerable):
            loop = asyncio.get_running_loop()
            self._sender.on_answer = lambda id_: loop.call_soon_threadsafe(self._host.acknowledge, id_)
        while True:
            self._woken.clear()
            # At the end no recovery has to last.
            for notice in self.notices.take(steady() if self._closes_at == math.inf else math.inf):
                self._backlog.add(notice)
            due = self._backlog.take(steady(), self._retry_at)
            if isinstance(due, OwedMessage):
                self._sending = due
                await self._try(due)
                self._sending = None
                if self._trouble is None and not self._backlog.failing:
                    self._host.mend(self._fault_key)
            elif due > self._closes_at:
                return
            else:
                await wait_for_event(self._woken, min(min(due, self.notices.next_at()) - steady(), MAX_PAUSE))

    def finish(self, seconds: float) -> None:
        self._closes_at, self._retry_at = steady() + seconds, 0.0
        for owed in self._backlog.drop_held(lambda owed: owed.entry.type == "blind" or self._needless(owed)):
            self._outbox.settle(owed.entry.id)
        self._woken.set()

    async def aclose(self, *, stored: bool) -> None:
        if count := sum(map(bool, (self._sending, *self._backlog))) + self.notices.unsent:
            fate = (
                "left in the journal for the next run" if stored else "that a failing journal may have lost"
            )
            self._say(f"messages {fate}: {count}")
        await detached(self._sender.close)

    def _add(self, owed: OwedMessage) -> None:
        if isinstance(blind := owed.entry.fact, Blind) and not owed.wait:
            self.notices.begin(owed, blind)
        else:
            self._backlog.add(owed)
        self._woken.set()

    def _needless(self, owed: OwedMessage) -> bool:
        """A false alarm is, and so is whatever was only to be sent if nobody answered."""
        if owed.refused:  # It must not follow the news that it is over.
            return not self.notices.believes_blind(owed.entry.stream)
        mark = self._host.mark_of(owed.entry.id) if owed.entry.type == "alert" else None
        return mark == "false_alarm" or bool(mark and owed.wait)

    async def _try(self, owed: OwedMessage) -> None:
        entry = owed.entry
        if isinstance(blind := entry.fact, Blind) and owed.notice is None:  # Only to be told if it lasted.
            if blind.key in self._host.causes(blind.stream):
                return self.notices.begin(owed, blind)
        elif self._needless(owed):
            self._withheld |= set() if owed.wait else {entry.id}
        else:
            message = self._message(owed)
            owed.tries += 1
            try:
                await in_time(self._sender.send, message)
            except Undelivered as failure:
                cause = f"the notification target {self._target.name} can't be reached: {failure}"
                self._host.fail(self._fault_key, cause, wait=FAILING_SECONDS)
                refused = isinstance(failure, Refused)
                if refused and message.type == "blind" and not owed.refused:
                    owed.refused = True
                    self.notices.done(entry.stream)
                if owed.tries < MAX_TRIES and (not refused or owed.refused or _is_critical(entry)):
                    return self._fail(owed, str(failure))
                self._trouble = str(failure)
                self._say(f"gave up on the {message.type} message {message.id}: {failure}")
            else:
                self._succeed()
                pause = self._target.repeat_after
                if pause and _is_critical(entry) and owed.reminders < self._target.repeats:
                    return self._remind(owed, pause)
        return self._settle(owed)

    def _remind(self, owed: OwedMessage, pause: float) -> None:
        wait, reminders = steady() - owed.raised_at + pause, owed.reminders + 1
        self._outbox.owe(owed.entry.id, owed.entry.stored_at + wait, reminders)
        self._backlog.add(OwedMessage(owed.entry, owed.raised_at, wait, reminders=reminders))

    def _settle(self, owed: OwedMessage) -> None:
        for entry_id in (owed.entry.id, *owed.merged):
            self._outbox.settle(entry_id)
        if owed.notice is not None and not owed.refused:
            self.notices.done(owed.entry.stream)

    def _succeed(self) -> None:
        if self._trouble is not None:
            self._say("delivering again")
        if self._failures:
            self._outbox.note_failures(0)
        self._failures, self._retry_at, self._trouble = 0, 0.0, None

    def _fail(self, owed: OwedMessage, cause: str) -> None:
        self._retry_at = steady() + min(FIRST_PAUSE * 2.0 ** min(self._failures, 20), MAX_PAUSE)
        self._failures += 1
        self._backlog.failed(owed)
        self._outbox.note_try(owed.entry.id)
        self._outbox.note_failures(self._failures)
        if cause != self._trouble:
            self._say(f"not delivered, and will be tried again: {cause}")
        self._trouble = cause

    def _message(self, owed: OwedMessage) -> Notification:
        entry, picture = owed.entry, None
        kind: Kind
        match fact := entry.fact:
            case Alert():
                kind, details = "alert", fact.brief() | self._more_of(fact, owed)
                if self._target.picture and (keys := [seen.frame for seen in fact.evidence if seen.frame]):
                    picture = self._host.picture(fact.id, keys[-1])
            case Missed() | Unread():
                kind, details = "missed", {"cause": fact.cause}
            case _ if owed.notice is not None:
                kind, details = owed.notice[0], dict(owed.notice[1])
        delay = steady() - owed.due_at
        return Notification(kind, entry.id, entry.stream, entry.stored_at, details, delay, picture)

    def _more_of(self, alert: Alert, owed: OwedMessage) -> dict[str, object]:
        events = [seen for seen in alert.evidence if seen.text][-MAX_QUOTED:] if self._target.seen else []
        more = {
            "seen": [" ".join(filter(None, (seen.clock, seen.text)))[:MAX_QUOTE] for seen in events],
            "acknowledge": self._host.link and self._host.link(alert.id),
            "unanswered": round(steady() - owed.raised_at, 1) if owed.wait else None,
            "reminder": owed.reminders,
        }
        if not self._target.seen:
            more |= {"hazard": without_quote(alert.hazard), "reason": without_quote(alert.reason)}
        return {key: value for key, value in more.items() if value}

    def _say(self, words: str) -> None:
        self._host.warn(Problem(f"notification target {self._target.name}", words))


def _owed(
    entry: Entry, wait: float = 0.0, tries: int = 0, reminders: int = 0, left: bool = False
) -> OwedMessage:
    return OwedMessage(
        entry, steady() - max(0.0, time.time() - entry.stored_at), wait, tries, reminders, left
    )


def _is_critical(entry: Entry) -> bool:
    return isinstance(entry.fact, Alert) and entry.fact.severity == "critical"


def build_sender(target: Target, *, watching: bool) -> Sender:
    """Checks the target's settings without waiting for it. `watching` is false for a test alert.

    A library is imported only if a target needs it.
    """
    try:
        match target:
            case AppriseTarget():
                from monitor.notify.services import AppriseSender

                return AppriseSender(target)
            case WebhookTarget():
                from monitor.notify.webhook import WebhookSender

                return WebhookSender(target)
            case MqttTarget():
                from monitor.notify.mqtt import MqttSender

                return MqttSender(target, watching=watching)
    except InputError as error:
        raise InputError(f"notification target {target.name}: {error}") from None
