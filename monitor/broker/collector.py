"""The collector: the one consumer of outcomes, which owns the journal."""

import asyncio
import contextlib
import time

from nats.js.errors import NotFoundError
from pydantic import ValidationError

from monitor.broker import frame_store, layout, oversize
from monitor.broker.consuming import Consumer, TakenMessage, read_or_bury
from monitor.broker.link import Link
from monitor.broker.messages import BROKER, Outcome
from monitor.broker.presence import ANY_WORKER, is_gone
from monitor.core.effects import Blind, Recovered, Unread
from monitor.core.errors import InputError
from monitor.core.inputs import Observed
from monitor.core.state import State
from monitor.core.step import Step
from monitor.core.types import Query
from monitor.engine.hub import Hub

_JOURNAL_PAUSE = 0.5
_MAX_AHEAD = 1000  # Outcomes. Their entries wait in memory.


class Collector:
    """With `pictures`, listeners also get the frames that are no alert's evidence, as a dashboard needs."""

    def __init__(self, hub: Hub, *, pictures: bool) -> None:
        self._hub = hub
        self._pictures = pictures
        self._link: Link | None = None
        self._told: set[int] = (
            set()
        )  # Sequence numbers of outcomes that were told, and still wait in the broker.

    async def collect(self, link: Link) -> None:
        """Run until cancelled."""
        self._link = link
        await Consumer(link, layout.OUTCOME_QUEUE, layout.OUTCOMES).serve(lambda t: self._handle(link, t))

    async def keep_watch(self, patience: float) -> None:
        """With no broker or no worker, no stream can say that it is blind. So say it for them."""
        reached_at, since = time.monotonic(), 0.0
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
            status, at = self._hub.status.streams.get(BROKER), self._hub.uptime()
            if cause != (before := status.blind if status else None):
                since = since if before else at
                effect = (
                    Blind(stream=BROKER, time=at, cause=cause, key="broker")
                    if cause
                    else Recovered(stream=BROKER, time=at, since=since)
                )
                self._hub.publish(Step.of(effect))

    async def _handle(self, link: Link, taken: TakenMessage) -> float | None:
        if taken.sequence not in self._told:
            if (outcome := await read_or_bury(link, taken, Outcome)) is None:
                cause = f"a worker's outcome could not be read, and is in {layout.DEAD}"
                self._hub.publish(Step.of(Unread(stream=BROKER, time=self._hub.uptime(), cause=cause)))
                return None
            self._told.add(taken.sequence)
            if not await self._tell(link, outcome):
                self._told.remove(taken.sequence)
                return None
        if await self._hub.settled():
            self._told.discard(taken.sequence)
            return None
        await self._read_ahead(link, max(self._told) + 1)
        return _JOURNAL_PAUSE

    async def _read_ahead(self, link: Link, sequence: int) -> None:
        """While the journal fails, nothing is acknowledged. People must still hear what waits behind."""
        with contextlib.suppress(NotFoundError):
            while len(self._told) < _MAX_AHEAD:
                raw = await link.js.get_msg(layout.OUTCOME_QUEUE, sequence, layout.OUTCOMES, next=True)
                sequence = (raw.seq or sequence) + 1
                with contextlib.suppress(ValidationError, InputError):  # It is buried when its turn comes.
                    await self._tell(
                        link, Outcome.model_validate_json(await oversize.unwrap(link, raw.data or b""))
                    )
                    self._told.add(sequence - 1)

    async def _tell(self, link: Link, outcome: Outcome) -> bool:
        """Returns whether the journal has anything to store."""
        keys = [f"{outcome.id}-{place}" for place in range(len(outcome.steps))]
        if any(map(self._hub.has, keys)):
            return False  # It has come a second time.
        pictures = outcome.evidence | (await _shown(link, outcome) if self._pictures else {})
        for key, reported in zip(keys, outcome.steps, strict=True):
            state = State(stream=outcome.stream, epoch=reported.epoch)
            effects = reported.effects
            if outcome.stream == BROKER:  # Its time is this process's, which a worker can't know.
                effects = tuple(effect.model_copy(update={"time": self._hub.uptime()}) for effect in effects)
            self._hub.publish(Step(state, reported.happened, effects, pictures=pictures), key)
        for problem in outcome.problems:
            self._hub.report(problem)
        return any(not isinstance(effect, Query) for step in outcome.steps for effect in step.effects)


async def _shown(link: Link, outcome: Outcome) -> dict[str, bytes]:
    """The frames that were observed or asked about, as far as the broker still has them."""
    keys = {s.happened.observation.frame for s in outcome.steps if isinstance(s.happened, Observed)}
    keys |= {o.frame for s in outcome.steps for e in s.effects if isinstance(e, Query) for o in e.window}
    return {
        key: jpeg
        for key, place in outcome.frames.items()
        if key in keys and (jpeg := await frame_store.get_frame(link, outcome.stream, place, key))
    }
