"""Serves the message at the head of a lane, and those behind it that must not wait for a model."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator

from nats.js.errors import NotFoundError

from monitor.assess.base import Assessor
from monitor.broker import frame_store, layout, oversize
from monitor.broker.consuming import TakenMessage
from monitor.broker.lane_handler import LaneHandler, needs_no_model
from monitor.broker.lane_state import Epoch, LaneRevision
from monitor.broker.link import Link
from monitor.broker.messages import LaneMessage, Sent, read_lane_message
from monitor.broker.sending import send_dead_letter, send_outcome, send_timer
from monitor.core.errors import InputError, Problem
from monitor.core.inputs import Observed, Replied, Stalled, Tick
from monitor.core.types import Query
from monitor.core.watcher import Watcher
from monitor.engine.checkpoint_driver import CheckpointDriver
from monitor.engine.session import OVERDUE

_LOOK_INTERVAL = 0.25  # Seconds between looks at the lane during a call.
_BATCH = 200  # Messages in one look.
_HAND_BACK = 0.3  # Seconds for which a message waits for a busy worker, for each time it was given out.

log = logging.getLogger(__name__)


class QueryLimit:
    """A worker's queries in flight. The broker deals messages in turn, even to a worker that has no room."""

    def __init__(self, count: int) -> None:
        self.semaphore = asyncio.Semaphore(count)
        self.usual = 0.0  # Seconds that the last answer took.

    @contextlib.asynccontextmanager
    async def one(self, taken: TakenMessage) -> AsyncIterator[None]:
        """Raises TimeoutError if none comes free soon. The message is then handed back, to be dealt again."""
        async with asyncio.timeout(_HAND_BACK * taken.deliveries):
            await self.semaphore.acquire()
        try:
            yield
        finally:
            self.semaphore.release()


class LaneServer:
    """Use one for each message that the broker gives out. While that is unacknowledged, the lane is ours."""

    def __init__(
        self,
        link: Link,
        lane: str,
        checkout: LaneRevision,
        watcher: Watcher,
        assessor: Assessor,
        slots: QueryLimit,
    ) -> None:
        self._link, self._lane, self._checkout, self._slots = link, lane, checkout, slots
        self._state = checkout.state
        self._driver = CheckpointDriver(watcher, assessor, self._fetch)
        self._handler = LaneHandler(self._driver, self._state, lane)
        self._jpegs: dict[str, bytes] = {}  # Frames that came since the state was saved.
        self._asked_at: float | None = None
        self._changed = False

    async def serve(self, taken: TakenMessage) -> float | None:
        """Returns None when the message is done with, or the seconds after which it is to come again."""
        state, handler = self._state, self._handler
        if state.outbox is not None and state.outbox_for == taken.sequence:
            await send_outcome(self._link, state.outbox)  # Its worker may have died before it could.
        if self._checkout.damaged:
            handler.problems.append(
                Problem(self._lane, "its saved state could not be read, so it starts afresh")
            )
        if state.has_done(taken) and taken.sequence < state.sequence:
            return None  # The last one that was played sees to the query.
        try:
            if not state.has_done(taken):
                await self._take(taken)
            if (epoch := state.asking()) is not None and (query := epoch.state.in_flight) is not None:
                await self._ask(taken, epoch, query)
            elif not state.has_done(taken) and not handler.pause:  # The stream is full, and its model fails.
                await self._look_ahead(taken)
                for epoch in filter(lambda epoch: epoch.live, state.epochs.values()):
                    await self._driver.play(epoch, Tick(), time.time())
                handler.pause, self._changed = _LOOK_INTERVAL, True
        except TimeoutError:
            pass  # No slot came free, so another worker is to have it.
        except _Superseded:
            return 0.0
        if not await self._commit(taken):
            return 0.0
        again = not state.has_done(taken) or (state.asking() is not None and taken.sequence == state.sequence)
        return handler.pause or (0.0 if again else None)

    async def _read(self, taken: TakenMessage) -> LaneMessage:
        message = read_lane_message(await oversize.unwrap(self._link, taken.body), self._lane)
        if layout.lane_of(message.stream) != self._lane:
            raise InputError(f"its stream belongs on {layout.subject_of(message.stream)}")
        return message

    async def _take(self, taken: TakenMessage, *, during_call: bool = False) -> bool:
        """Play the lane's next message. False if it has to wait."""
        state, steps = self._state, self._driver.steps
        epochs = {
            key: e.model_copy(update={"clock": e.clock.model_copy()}) for key, e in state.epochs.items()
        }
        count = len(steps)
        try:
            message = await self._read(taken)
            of_file = isinstance(message, Sent) and not message.live
            if (of_file and during_call) or not self._handler.has_room(message):
                return False
            if isinstance(message, Sent) and isinstance(message.happened, Observed) and message.jpeg:
                self._jpegs[message.happened.observation.frame or ""] = message.jpeg
            played = taken.sequence <= state.looked_ahead and needs_no_model(message)
            async with self._slots.one(taken) if of_file else contextlib.nullcontext():
                self._changed = True
                if not await self._handler.take(message, taken.stored_at, played=played):
                    return False
        except TimeoutError:
            raise
        except Exception as error:  # The stream goes on as if this never came.
            log.debug("a message could not be played", exc_info=True)
            state.epochs, steps[count:], self._changed = epochs, [], True
            cause = str(error) if isinstance(error, InputError) else f"it raised {type(error).__name__}"
            await send_dead_letter(self._link, taken.subject, taken.body, cause)
            self._handler.note_unread(buried(taken.subject, cause))
        if taken.sequence < state.sequence:  # The broker has started counting again.
            state.looked_ahead = 0
        state.sequence, state.stored_at = taken.sequence, taken.stored_at
        return True

    async def _ask(self, taken: TakenMessage, epoch: Epoch, query: Query) -> None:
        """Have a live stream's query answered, and meanwhile play what comes."""
        name, call = epoch.state.epoch, asyncio.create_task(self._call(taken, epoch, query))
        try:
            if self._handler.alerted and not await self._commit(taken):
                raise _Superseded
            while not (await asyncio.wait([call], timeout=_LOOK_INTERVAL))[0]:
                await self._look_ahead(taken)
                limit = max(OVERDUE, 3 * self._slots.usual)
                if self._asked_at is not None and time.time() - self._asked_at > limit:
                    self._asked_at = None
                    self._tell(name, Stalled(cause=f"the model has not answered for {limit:.0f} s"))
                if not await self._commit(taken):
                    raise _Superseded
        finally:
            call.cancel()
        self._tell(name, call.result())

    async def _call(self, taken: TakenMessage, epoch: Epoch, query: Query) -> Replied:
        # A backlog would race through the pause after a failure, which the Watcher counts in stream time.
        await asyncio.sleep(self._state.rests_until - time.time())
        async with self._slots.one(taken):
            self._asked_at = None if "model" in epoch.state.blind else time.time()
            reply = await self._driver.ask(epoch, query)
        if reply.assessment.cause is None:
            self._slots.usual = reply.assessment.latency
        return reply

    def _tell(self, name: str, happened: Replied | Stalled) -> None:
        for epoch in (epoch for epoch in self._state.epochs.values() if epoch.state.epoch == name):
            self._driver.feed(epoch, happened)
            pause = epoch.state.paused_until - epoch.state.now if epoch.state.failures else 0.0
            self._state.rests_until, self._changed = time.time() + pause, True

    async def _look_ahead(self, head: TakenMessage) -> None:
        """Play the messages behind the head. Past one that has to wait, play only signals and timers."""
        state, in_turn = self._state, True
        after = state.sequence if state.has_done(head) else head.sequence - 1
        for _ in range(_BATCH):
            if (taken := await self._next(head.subject, after)) is None:
                return
            if in_turn and not (in_turn := await self._take(taken, during_call=True)):
                after = max(taken.sequence, state.looked_ahead)
                continue
            if not in_turn:
                with contextlib.suppress(InputError):  # It is buried when its turn comes.
                    if needs_no_model(message := await self._read(taken)):
                        await self._handler.take_early(message, taken.stored_at)
                state.looked_ahead, self._changed = taken.sequence, True
            after = taken.sequence

    async def _next(self, subject: str, after: int) -> TakenMessage | None:
        async def get() -> TakenMessage | None:
            try:
                raw = await self._link.js.get_msg(layout.INPUT_QUEUE, after + 1, subject, next=True)
            except NotFoundError:
                return None
            return TakenMessage(
                subject, raw.data or b"", raw.seq or 0, raw.time.timestamp() if raw.time else 0.0, 0
            )

        return await self._link.persist(get)

    async def _fetch(self, key: str) -> bytes:
        state = self._state
        jpeg = self._jpegs.get(key) or await frame_store.get_frame(
            self._link, state.stream, state.frames[key], key
        )
        if jpeg is None:
            raise KeyError(key)
        return jpeg

    async def _commit(self, taken: TakenMessage) -> bool:
        """Save the state with its outcome, then publish that. False if another worker has saved since."""
        if not self._changed:
            return True
        state, evidence, self._changed = self._state, {}, False
        for key in self._handler.cited:
            with contextlib.suppress(KeyError):  # The words matter more.
                evidence[key] = await self._fetch(key)
        needed = {key for epoch in state.epochs.values() for key in epoch.state.frames()}
        for key in needed & self._jpegs.keys():
            # A place that the saved state doesn't use, since that state stands if this worker dies.
            place = state.frames.setdefault(key, frame_store.free_place(state.frames))
            await frame_store.put_frame(self._link, state.stream, place, key, self._jpegs[key])
        state.frames, self._jpegs = {key: place for key, place in state.frames.items() if key in needed}, {}
        state.outbox, timers = self._handler.finish(evidence)
        state.outbox_for = taken.sequence
        for timer in timers:  # Before saving: a timer too many does no harm, and one too few would.
            await send_timer(self._link, timer)
        if (saved := await self._checkout.save()) and state.outbox is not None:
            await send_outcome(self._link, state.outbox)
        return saved


class _Superseded(Exception):
    """Another worker has saved the lane's state, so it must be read again."""


def buried(subject: str, cause: str) -> str:
    return f"a message on {subject} went to {layout.DEAD}: {cause}"
