"""A worker: serves every lane that has messages, beside any number of other workers."""

import asyncio
import contextlib
from contextlib import aclosing
from functools import partial

from nats.js.errors import NotFoundError

from monitor.assess.base import Assessor, prepare
from monitor.broker import layout
from monitor.broker.consuming import Consumer, TakenMessage
from monitor.broker.lane_state import LaneRevision
from monitor.broker.ledger import SharedLedger
from monitor.broker.link import Link, Report, connected
from monitor.broker.messages import BROKER, Outcome, Reported
from monitor.broker.peers import compare_with_peers, outline
from monitor.broker.presence import ANY_WORKER, stay_present
from monitor.broker.sending import send_dead_letter, send_outcome
from monitor.broker.serving import LaneServer, QueryLimit, buried
from monitor.broker.timers import serve_timers
from monitor.config.settings import Config
from monitor.core.effects import Unread
from monitor.core.errors import Problem
from monitor.core.inputs import Tick
from monitor.engine.assembly import build_assessor, build_watcher
from monitor.engine.checkpoint import caps_of

_LOOK_INTERVAL = 0.2  # Seconds between looks for lanes that have messages.


async def work(url: str, config: Config, report: Report) -> None:
    """Run until cancelled."""
    ledger = SharedLedger()
    # Built first, so that a missing key is told at once. With no cap, calls need not queue for the ledger.
    assessor = build_assessor(config, ledger=ledger if caps_of(config.model) else None)
    prepare(assessor, text=True, frames=True)  # Now, rather than while a stream waits.
    async with aclosing(assessor), connected(url, config.broker, report, "monitor worker") as link:
        ledger.link = link
        link.spawn(compare_with_peers(link, outline(config), lambda words: report(Problem("worker", words))))
        await _Worker(link, config, assessor).run()


class _Worker:
    def __init__(self, link: Link, config: Config, assessor: Assessor) -> None:
        self._link = link
        self._watcher = build_watcher(config)
        self._assessor = assessor
        self._passed: dict[str, tuple[int, float]] = {}  # By lane: the last message that is known to be done.
        self._slots = QueryLimit(min(config.broker.calls, config.model.concurrency))
        self._visiting: set[str] = set()

    async def run(self) -> None:
        link = self._link
        link.spawn(stay_present(link, ANY_WORKER))
        link.spawn(serve_timers(link))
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
            self._passed.pop(lane, None)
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
                unread = Unread(stream=BROKER, time=0, cause=buried(subject, cause))
                step = Reported(epoch="", happened=Tick(), effects=(unread,))
                await send_outcome(self._link, Outcome(id=once, stream=BROKER, steps=(step,)))
                await js.delete_msg(layout.INPUT_QUEUE, stray.seq or 0)

    async def _handle(self, lane: str, taken: TakenMessage) -> float | None:
        sequence, stored_at = self._passed.get(lane, (0, 0.0))
        if taken.sequence < sequence and taken.stored_at <= stored_at and taken.deliveries == 1:
            return None  # It was played during a call.
        checkout = await LaneRevision.of(self._link, lane)
        self._passed[lane] = checkout.state.sequence, checkout.state.stored_at
        return await LaneServer(self._link, lane, checkout, self._watcher, self._assessor, self._slots).serve(
            taken
        )
