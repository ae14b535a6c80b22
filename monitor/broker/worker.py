"""A worker: serves every lane that has messages, beside any number of other workers."""

import asyncio
import contextlib
import logging
from contextlib import aclosing
from functools import partial

from nats.js.errors import NotFoundError

from monitor.assess.base import Assessor
from monitor.broker import frame_store, layout, oversize
from monitor.broker.consuming import Consumer, Taken
from monitor.broker.lane_handler import LaneHandler
from monitor.broker.lane_state import Checkout, LaneState
from monitor.broker.ledger import SharedLedger
from monitor.broker.link import Link, Report, connected
from monitor.broker.load_sharing import CallLimit, HandedBack, LimitedAssessor
from monitor.broker.messages import LaneMessage, Outcome, Sent, read_lane_message
from monitor.broker.peers import compare_with_peers, outline
from monitor.broker.presence import ANY_WORKER, stay_present
from monitor.broker.sending import send_dead_letter, send_outcome, send_timer
from monitor.broker.timers import serve_timers
from monitor.config.settings import Config
from monitor.core.errors import InputError, Problem
from monitor.core.inputs import Observed
from monitor.engine.assembly import build_assessor, build_watcher, prepare
from monitor.engine.checkpoint import caps_of
from monitor.engine.checkpoint_driver import CheckpointDriver

_LOOK_INTERVAL = 0.2  # Seconds between looks for lanes that have messages.

log = logging.getLogger(__name__)


async def work(url: str, config: Config, report: Report) -> None:
    """Run until cancelled."""
    ledger = SharedLedger()
    # Built first, so that a missing key is told at once. With no cap, calls need not queue for the ledger.
    assessor = build_assessor(config, ledger=ledger if caps_of(config.model) else None)
    prepare(assessor, text=True, frames=True)  # Now, rather than while a stream waits.
    async with aclosing(assessor), connected(url, config.broker, report) as link:
        ledger.link = link
        link.spawn(compare_with_peers(link, outline(config), lambda words: report(Problem("worker", words))))
        await _Worker(link, config, assessor).run()


class _Worker:
    def __init__(self, link: Link, config: Config, assessor: Assessor) -> None:
        self._link = link
        self._watcher = build_watcher(config)
        self._assessor = assessor
        self._limit = CallLimit(min(config.broker.calls, config.model.concurrency))
        self._visiting: set[str] = set()

    async def run(self) -> None:
        link = self._link
        link.spawn(stay_present(link, ANY_WORKER))
        link.spawn(serve_timers(link))
        link.spawn(self._limit.share(link))
        while True:
            info = await link.persist(lambda: link.js.stream_info(layout.INPUT_QUEUE, f"{layout.LANES}.>"))
            for subject in set(info.state.subjects or ()) - self._visiting:
                self._visiting.add(subject)
                link.spawn(self._visit(subject))
            await asyncio.sleep(_LOOK_INTERVAL)

    async def _visit(self, subject: str) -> None:
        lane = subject.removeprefix(f"{layout.LANES}.")
        if layout.lane_of(lane) == lane:
            await Consumer(self._link, layout.INPUT_QUEUE, subject).visit(partial(self._handle, lane))
        else:
            await self._link.persist(partial(self._bury_stray, subject))
        self._visiting.discard(subject)

    async def _bury_stray(self, subject: str) -> None:
        js, cause = self._link.js, "a lane's name is up to 64 ASCII letters, digits, _ and -"
        with contextlib.suppress(NotFoundError):
            while True:
                stray = await js.get_last_msg(layout.INPUT_QUEUE, subject)
                once = f"stray-{stray.seq}"
                await send_dead_letter(self._link, subject, stray.data or b"", cause, once=once)
                await send_outcome(
                    self._link, Outcome(id=once, stream="", problems=(_buried(subject, cause),))
                )
                await js.delete_msg(layout.INPUT_QUEUE, stray.seq or 0)

    async def _handle(self, lane: str, taken: Taken) -> float | None:
        checkout = await Checkout.of(self._link, lane)
        state = checkout.state
        if state.outbox is not None and state.outbox_for == taken.sequence:
            await send_outcome(self._link, state.outbox)  # Its worker may have died before it could.
        if state.has_done(taken):
            return None
        try:
            turn = await self._play(lane, taken, state)
        except HandedBack:
            return 0.0
        except Exception as error:  # The state is not saved, so the stream goes on as if this never came.
            log.debug("a message could not be played", exc_info=True)
            cause = str(error) if isinstance(error, InputError) else f"it raised {type(error).__name__}"
            await send_dead_letter(self._link, taken.subject, taken.body, cause)
            await send_outcome(self._link, Outcome(stream=lane, problems=(_buried(taken.subject, cause),)))
            return None
        if checkout.damaged:
            turn.problems.append(Problem(lane, "its saved state could not be read, so it starts afresh"))
        for timer in turn.timers:  # Before saving: a timer too many does no harm, and one too few would.
            await send_timer(self._link, timer)
        state.outbox, state.outbox_for = turn.outcome(), taken.sequence
        if turn.done:
            state.sequence, state.stored_at = taken.sequence, taken.stored_at
        if not await checkout.save():
            return 0.0
        if state.outbox is not None:
            await send_outcome(self._link, state.outbox)
        return turn.pause or (None if turn.done else 0.0)

    async def _play(self, lane: str, taken: Taken, state: LaneState) -> LaneHandler:
        message = read_lane_message(await oversize.unwrap(self._link, taken.body), lane)
        if layout.lane_of(message.stream) != lane:
            raise InputError(f"its stream belongs on {layout.subject_of(message.stream)}")

        async def fetch(key: str) -> bytes:
            if (
                jpeg := await frame_store.get_frame(self._link, message.stream, state.frames[key], key)
            ) is None:
                raise KeyError(key)
            return jpeg

        async with aclosing(LimitedAssessor(self._assessor, self._limit)) as assessor:
            driver = CheckpointDriver(self._watcher, assessor, fetch)
            turn = LaneHandler(driver, state, message.stream, taken.stored_at, self._link.settings.hold)
            await turn.take(message)
        await self._store_frame(message, state)
        return turn

    async def _store_frame(self, message: LaneMessage, state: LaneState) -> None:
        needed = {key for epoch in state.epochs.values() for key in epoch.state.frames()}
        if isinstance(message, Sent) and isinstance(message.happened, Observed) and message.jpeg:
            key = message.happened.observation.frame
            if key is not None and key in needed:
                # A place that the saved state doesn't use, since that state stands if this worker dies.
                place = state.frames.setdefault(key, frame_store.free_place(state.frames))
                await frame_store.put_frame(self._link, message.stream, place, key, message.jpeg)
        state.frames = {key: place for key, place in state.frames.items() if key in needed}


def _buried(subject: str, cause: str) -> Problem:
    return Problem(subject, f"a message went to {layout.DEAD}: {cause}")
