"""The collector: the one consumer of outcomes, which owns the journal."""

import asyncio
import time
from dataclasses import replace

from monitor.broker import frame_store, layout
from monitor.broker.consuming import Consumer, Taken, read_or_bury
from monitor.broker.link import Link
from monitor.broker.messages import Outcome
from monitor.broker.presence import ANY_WORKER, is_gone
from monitor.core.batch import Batch, Problem
from monitor.core.effects import Alert, Blind, Recovered
from monitor.core.inputs import Observed, Tick
from monitor.core.types import Query
from monitor.engine.hub import Hub
from monitor.journal.store import Journal, JournalError

BROKER = "(broker)"  # The stream under which it is told that nothing at all is being watched.
_JOURNAL_PAUSE = 2.0


class Collector:
    """With `pictures`, listeners also get the frames that are no alert's evidence, as a dashboard needs."""

    def __init__(self, hub: Hub, journal: Journal, *, pictures: bool) -> None:
        self._hub = hub
        self._journal = journal
        self._pictures = pictures
        self._link: Link | None = None

    def recall(self) -> None:
        """Show the streams that were blind at the last stop. A dead one will not say so again."""
        last = {entry.stream: entry for entry in self._journal.entries(["blind", "recovered"])}
        for entry in last.values():
            if entry.type == "blind":
                blind = Blind.model_validate(entry.body)
                self._hub.tell(Batch(entry.stream, entry.epoch, Tick(time=blind.time), (blind,)))

    async def collect(self, link: Link) -> None:
        """Run until cancelled."""
        self._link = link
        await Consumer(link, layout.OUTCOME_QUEUE, layout.OUTCOMES).serve(lambda t: self._handle(link, t))

    async def keep_watch(self, patience: float) -> None:
        """With no broker or no worker, no stream can say that it is blind. So say it for them."""
        epoch, started = str(time.time_ns()), time.monotonic()
        reached_at, since = started, 0.0
        while True:
            await asyncio.sleep(patience / 10)
            link, now = self._link, time.monotonic()
            if link is not None and link.up_for:
                reached_at = now
                try:
                    gone = await asyncio.wait_for(is_gone(link, ANY_WORKER), patience)
                except TimeoutError:
                    continue
                if not gone and link.up_for <= link.patience:
                    continue  # Too early to tell.
                cause = "no worker is running" if gone else None
            elif now - reached_at > patience:
                cause = "the broker can't be reached"
            else:
                continue
            status, at = self._hub.board.streams.get(BROKER), round(now - started, 3)
            if cause != (before := status.blind if status else None):
                since = since if before else at
                effect = (
                    Blind(stream=BROKER, time=at, cause=cause)
                    if cause
                    else Recovered(stream=BROKER, time=at, since=since)
                )
                await self._hub.publish(Batch(BROKER, epoch, Tick(time=at), (effect,)))

    async def _handle(self, link: Link, taken: Taken) -> float | None:
        if (outcome := await read_or_bury(link, taken, Outcome)) is None:
            return None
        pictures = outcome.evidence | (await _shown(link, outcome) if self._pictures else {})
        batches = [Batch(outcome.stream, s.epoch, s.happened, s.effects, pictures) for s in outcome.steps]
        lasting = [batch for batch in batches if any(not isinstance(e, Query) for e in batch.effects)]
        try:
            new = [effect for batch in lasting for effect in self._journal.commit(batch)]
        except JournalError as error:
            if not self._hub.journal_failing:
                self._hub.report(Problem("journal", f"{error}; alerts wait in the broker"))
            self._hub.journal_failing = True
            return _JOURNAL_PAUSE
        if lasting:
            self._hub.journal_failing = False
            if not new:
                return None  # It has come a second time.
        for batch in batches:
            untold = tuple(e for e in batch.effects if not isinstance(e, Alert) or e in new)
            self._hub.tell(replace(batch, effects=untold))
        for problem in outcome.problems:
            self._hub.report(problem)
        return None


async def _shown(link: Link, outcome: Outcome) -> dict[str, bytes]:
    """The frames that were observed or asked about, as far as the broker still has them."""
    keys = {s.happened.observation.frame for s in outcome.steps if isinstance(s.happened, Observed)}
    keys |= {o.frame for s in outcome.steps for e in s.effects if isinstance(e, Query) for o in e.window}
    return {
        key: jpeg
        for key, place in outcome.shelf.items()
        if key in keys and (jpeg := await frame_store.get_frame(link, outcome.stream, place, key))
    }
