"""Where every step goes: into the status and the journal first, and then to whoever listens."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from monitor.core.effects import (
    JOURNAL,
    MONITOR,
    PAUSED,
    STOPPED,
    Alert,
    Blind,
    Dismissed,
    PartlyRecovered,
    Unread,
)
from monitor.core.errors import Problem
from monitor.core.step import Step
from monitor.engine.journal_writer import JournalWriter, PublishedStep
from monitor.journal.entries import Entry, Mark
from monitor.journal.outbox import Outbox
from monitor.journal.schema import JournalError
from monitor.journal.settings import JournalSettings
from monitor.journal.store import Journal, marking
from monitor.notify.delivery import DeliveryWorker
from monitor.notify.settings import HeartbeatSettings, Target
from monitor.status.alerts import Card
from monitor.status.status import Status
from monitor.steady import clock_correction, steady

GRACE_SECONDS = 5.0  # For what is undelivered at the end.
PAUSE_SECONDS = 10.0  # A process that stands still for so long was blind.
ADOPT_SECONDS = 2.0  # Between looks for what a monitor that has stopped still owes.


class Listener(Protocol):
    """Called on the event loop, so it must not block."""

    def hear(self, step: Step) -> None: ...

    def problem(self, problem: Problem) -> None: ...


class Hub:
    """Publish only inside `running()`, and close it afterwards. With no journal, no target is notified.

    `elsewhere` says that the streams' Watchers are in other processes. The names of its `sources` tell
    this monitor from others on the journal. One that is `live` starts even with a locked or damaged journal.
    """

    def __init__(
        self,
        journal: Path | None = None,
        settings: JournalSettings | None = None,
        targets: Sequence[Target] = (),
        heartbeat: HeartbeatSettings | None = None,
        *,
        elsewhere: bool = False,
        sources: Sequence[str] = (),
        live: bool = False,
    ) -> None:
        self.status = Status()
        self.listeners: list[Listener] = []
        self.mark_listeners: list[Callable[[str, Mark | None], None]] = []
        self.clock_listeners: list[Callable[[], None]] = []  # Called after a pause, or if the clock is set.
        self.stop_cause = "the monitor was stopped"  # What targets hear if the run is cancelled.
        self.link: Callable[[str], str] | None = None  # Set while a page is served.
        self.link_key = secrets.token_bytes(32)
        self.deliveries: list[DeliveryWorker] = []
        self.writer: JournalWriter | None = None
        self._unstored: dict[str, Entry] = {}  # Alerts that were told though the journal did not take them.
        self._began = steady()
        self._heartbeat = None
        if heartbeat is not None:
            from monitor.notify.heartbeat import Heartbeat  # Its HTTP library is slow to load.

            self._heartbeat = Heartbeat(heartbeat)
        if journal is None:
            return
        opened = Journal(journal, settings or JournalSettings(), live=live or elsewhere)
        writer = self.writer = JournalWriter(
            opened, self._tell, self._journal_fares, ["(broker)"] if elsewhere else sources
        )
        try:
            ((self.link_key,),) = writer.journal.rows("SELECT key FROM link_key")
            self.status.recall(writer.journal, elsewhere=elsewhere)
            for target in targets:
                outbox = Outbox(opened, target.key(), writer.lease, writer.write)
                delivery = DeliveryWorker(target, outbox, self)
                delivery.adopt(writer.lease.adopt(delivery.key, starting=True))
                self.deliveries.append(delivery)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self.writer is not None:
            self.writer.close()

    @contextlib.asynccontextmanager
    async def running(self, *, live: bool = True) -> AsyncIterator[None]:
        """Store and deliver. Leaving waits up to GRACE_SECONDS for what is undelivered.

        A run that is not `live` reads only files: a pause costs it nothing, and it ends no earlier stop.
        """
        async with self._delivering():
            tasks = [asyncio.create_task(job()) for job in (self._watch_the_clock, self._adopt) if live]
            if self._heartbeat is not None:
                tasks.append(asyncio.create_task(self._heartbeat.run(self.status.failure, self.warn)))
            if live and any(delivery.notices.believes_blind(MONITOR) for delivery in self.deliveries):
                self._end(STOPPED, self.stop_cause)
            try:
                yield
            except BaseException as error:
                failed = f"the monitor has stopped, after an error ({type(error).__name__})"
                self.fail(STOPPED, failed if isinstance(error, Exception) else self.stop_cause)
                raise
            finally:
                for task in tasks:
                    task.cancel()

    def publish(
        self, step: Step, key: str | None = None, *, source: str | None = None, wait: float = 0.0
    ) -> None:
        """`key` is for a step that may be handed over again: `has` then knows it. `source` is as in Entry."""
        entries = list(self.status.hear(step, key))
        for entry in entries:
            entry.source = source
            for delivery in self.deliveries:
                if (own := delivery.wait_for(entry)) is not None:
                    entry.owed[delivery.key] = (own or wait) and entry.stored_at + own + wait
            if isinstance(entry.fact, Alert):
                keys = (seen.frame for seen in entry.fact.evidence if seen.frame)
                entry.pictures = {key: step.pictures[key] for key in keys if key in step.pictures}
        if self.writer is None:
            self._tell(PublishedStep(step, entries), {}, False)
        else:
            self.writer.add(PublishedStep(step, entries))

    def fail(self, key: str, cause: str, *, wait: float = 0.0, down: float | None = None) -> None:
        """Begin a cause of blindness that is the whole monitor's. Targets hear of it if it lasts `wait`."""
        if self.status.faults.get(key) != cause:
            blind = Blind(stream=MONITOR, time=self.uptime(), cause=cause, key=key, down=down)
            self.publish(Step.of(blind), wait=wait)

    def mend(self, key: str) -> None:
        """End that cause, if it stands."""
        if key in self.status.faults:
            self._end(key, self.status.faults[key])

    def uptime(self) -> float:
        """The time of what happens to the monitor itself."""
        return round(steady() - self._began, 3)

    def causes(self, stream: str) -> Mapping[str, str]:
        return self.status.causes(stream)

    def has(self, key: str) -> bool:
        """Whether the journal holds the step that was published under this key."""
        with contextlib.suppress(JournalError):
            query = "SELECT 1 FROM entries WHERE id IN (?, ?)"  # The first may be an alert, with its own id.
            return self.writer is not None and bool(self.writer.journal.rows(query, f"{key}-0", f"{key}-1"))
        return False

    async def settled(self) -> bool:
        """Wait until all that was published has been told. Returns whether it is in the journal, too."""
        return self.writer is not None and await self.writer.settled()

    def report(self, problem: Problem, *, counted: bool = True) -> None:
        self.status.problem(problem, counted=counted)
        for listener in self.listeners:
            listener.problem(problem)

    def warn(self, problem: Problem) -> None:
        """Tell of something that leaves the watch itself whole, and so is not counted against it."""
        self.report(problem, counted=False)

    def dismiss(self, stream: str) -> None:
        """For a stream that has no Watcher to tell."""
        known = self.status.streams[stream]
        self.publish(Step.of(Dismissed(stream=stream, time=known.time), epoch=known.epoch or ""))

    def mark(self, alert_id: str, mark: Mark | None) -> Alert | None:
        """Store a person's verdict, or with None take it back. Gives the alert, if it is known."""
        was_marked = self.mark_of(alert_id) is not None
        self.status.cards.mark(alert_id, mark)
        if (alert := self.alert(alert_id)) is None:
            return None
        if alert.stream in self.status.streams:
            self.status.streams[alert.stream].mark(alert, mark)
        if self.writer is not None:
            self.writer.write(marking(alert_id, mark))
        for delivery in self.deliveries if was_marked and mark is None else ():
            delivery.reopen(self._stored(alert_id) or Entry(alert_id, "", time.time(), alert))
        for listener in self.mark_listeners:
            listener(alert_id, mark)
        return alert

    def acknowledge(self, alert_id: str) -> None:
        """An answer from a phone. It never replaces a mark."""
        if self.mark_of(alert_id) is None:
            self.mark(alert_id, "acknowledged")

    def card(self, alert_id: str) -> Card | None:
        """An alert with its time and its mark: one in view, or else from the journal."""
        if (card := self.status.cards.get(alert_id)) is not None:
            return card
        if (entry := self._stored(alert_id)) is None or not isinstance(entry.fact, Alert):
            return None
        return Card(entry.fact, entry.stored_at, "", entry.mark, earlier=True)

    def mark_of(self, alert_id: str) -> Mark | None:
        return card.mark if (card := self.card(alert_id)) else None

    def alert(self, alert_id: str) -> Alert | None:
        return card.alert if (card := self.card(alert_id)) else None

    async def alerts(self, count: int, stream: str | None = None) -> list[Alert]:
        """The newest, oldest first. The cards hold what a failing journal kept out."""
        found = {
            key: (card.at, card.alert)
            for key, card in self.status.cards.items()
            if stream in (None, card.alert.stream)
        }
        if self.writer is not None:
            read = self.writer.journal.entries
            stored = await asyncio.to_thread(read, ["alert"], stream=stream, newest=count)
            found |= {e.id: (e.stored_at, e.fact) for e in stored if isinstance(e.fact, Alert)}
        return [alert for _, alert in sorted(found.values(), key=lambda pair: pair[0])[-count:]]

    def picture(self, alert_id: str, key: str) -> bytes | None:
        """One of an alert's evidence frames."""
        if (entry := self._unstored.get(alert_id)) is not None and key in entry.pictures:
            return entry.pictures[key]
        with contextlib.suppress(JournalError):  # The words matter more.
            return None if self.writer is None else self.writer.journal.picture(alert_id, key)
        return None

    def _stored(self, alert_id: str) -> Entry | None:
        with contextlib.suppress(JournalError):
            return None if self.writer is None else self.writer.journal.alert(alert_id)
        return None

    @contextlib.asynccontextmanager
    async def _delivering(self) -> AsyncIterator[None]:
        if (writer := self.writer) is None:
            yield
            return
        if damaged := len(writer.journal.damaged):
            self.warn(Problem("journal", f"entries that are damaged, and were passed over: {damaged}"))
        async with writer.running():
            tasks = [asyncio.create_task(delivery.run()) for delivery in self.deliveries]
            try:
                yield
            finally:
                stored = await writer.settled()
                for delivery in self.deliveries:
                    delivery.finish(GRACE_SECONDS)
                done = (await asyncio.wait(tasks, timeout=GRACE_SECONDS))[0] if tasks else ()
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*(delivery.aclose(stored=stored) for delivery in self.deliveries))
                for task in done:
                    task.result()

    async def _adopt(self) -> None:
        while self.writer is not None and self.deliveries:
            await asyncio.sleep(ADOPT_SECONDS)
            for delivery in self.deliveries:
                with contextlib.suppress(JournalError):  # The writer reports a journal that fails.
                    delivery.adopt(await asyncio.to_thread(self.writer.lease.adopt, delivery.key))

    async def _watch_the_clock(self) -> None:
        before, correction = steady(), clock_correction()
        while True:
            await asyncio.sleep(1)
            down, before = steady() - before - 1, steady()
            if paused := down >= PAUSE_SECONDS:
                self.fail(PAUSED, f"the monitor was paused for {down:.0f} s", down=round(down, 1))
                self.mend(PAUSED)
            if paused or abs(clock_correction() - correction) > 1:
                correction = clock_correction()
                for listener in self.clock_listeners:
                    listener()

    def _end(self, key: str, cause: str) -> None:
        self.publish(Step.of(PartlyRecovered(stream=MONITOR, time=self.uptime(), key=key, ended=cause)))

    def _tell(self, published: PublishedStep, known: dict[str, str], stored: bool) -> None:
        """An entry that is `known` from before is shown again, under its first id, but sent only once."""
        step, entries = published
        for entry in entries:
            if isinstance(alert := entry.fact, Alert):
                if stored:
                    entry.pictures = {}
                elif self.writer is not None and entry.pictures:
                    self._unstored[entry.id] = entry
                if entry.id in known:
                    first = alert.model_copy(update={"id": known[entry.id]})
                    step = replace(step, effects=tuple(first if e is alert else e for e in step.effects))
                    alert, entry = first, replace(entry, id=first.id, fact=first, mark=self.mark_of(first.id))
                self.status.show(alert, entry)
            for delivery in self.deliveries:
                delivery.take(entry)
        # Listeners learn of the monitor's other causes as problems, or from the status.
        paused = any(isinstance(effect, Blind) and effect.key == PAUSED for effect in step.effects)
        for listener in self.listeners if step.state.stream != MONITOR or paused else ():
            listener.hear(step)
            for effect in step.effects:
                if isinstance(effect, Unread):
                    listener.problem(Problem(effect.stream, effect.cause))

    def _journal_fares(self, error: JournalError | None) -> None:
        if error is None:
            for entry in self._unstored.values():
                entry.pictures = {}
            self._unstored.clear()
            self.mend(JOURNAL)
        elif JOURNAL not in self.status.faults:
            self.report(Problem("journal", str(error)))
            self.fail(JOURNAL, f"nothing is being stored, though alerts still go out: {error}")
