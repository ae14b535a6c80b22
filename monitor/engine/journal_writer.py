"""Commits to the journal off the event loop, many steps at a time, and says when each may be told."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from monitor.core.step import Step
from monitor.journal.entries import HISTORY, Entry
from monitor.journal.lease import PULSE, RunLease
from monitor.journal.schema import JournalError
from monitor.journal.store import Journal, Statement, Write
from monitor.steady import steady, wait_for_event

REST = 0.05  # Seconds between commits, unless someone waits for one.
_SAVED_A_SECOND = 250_000  # Characters. Large checkpoints, as of a thousand signals, are saved less often.
_LONGEST_REST = 0.5
LOCKED = 0.25  # Seconds for which an alert waits for a journal that another program has locked.
SLOW = 2.0  # And for a slow disk. Trouble that lasts this long is reported.
MAX_UNTOLD = 512
MAX_UNSTORED = 5000  # Writes that wait for a journal that fails. Past this the oldest are lost.


class PublishedStep(NamedTuple):
    step: Step
    entries: Sequence[Entry]


# Gets a step, the ids under which its entries were known already, and whether they are stored.
Tell = Callable[[PublishedStep, dict[str, str], bool], None]


class JournalWriter:
    """One commit holds all that has happened since the last: entries, what they owe, and the checkpoints.

    What raised nothing is told at once and stored with the next commit, which spares a memory card.
    A journal that fails keeps no warning from anyone: steps are told all the same, and stored when it mends.
    `fares` hears of a failure that lasts, and with None of each success.
    """

    def __init__(
        self,
        journal: Journal,
        tell: Tell,
        fares: Callable[[JournalError | None], None],
        sources: Sequence[str],
    ) -> None:
        self.journal, self.lease = journal, RunLease(journal, sources)
        self._tell_one, self._fares = tell, fares
        self._thread = ThreadPoolExecutor(1, "journal")  # Its own, so that no other work can delay a commit.
        self._writes: list[Write] = []
        self._checkpoints: dict[tuple[str, str], Callable[[], str]] = {}
        self._untold: list[PublishedStep] = []
        self._waiting: list[asyncio.Future[bool]] = []  # For the next commit.
        self._busy, self._telling, self._rest = False, False, REST
        self._failing_since: float | None = None
        self._task: asyncio.Task[None] | None = None
        self._closing = False
        self._work, self._urgent = asyncio.Event(), asyncio.Event()

    def close(self) -> None:
        self._thread.shutdown()
        self.journal.close()
        self.lease.close()

    def add(self, published: PublishedStep) -> None:
        self._writes += published.entries
        pressing = any(entry.type not in HISTORY for entry in published.entries)
        if pressing or self._untold or self._telling:
            self._untold.append(published)
            self._work.set()
        else:
            self._tell_one(published, {}, True)
        if pressing or len(self._writes) > MAX_UNTOLD:
            self._hurry()

    def write(self, statement: Statement) -> None:
        self._writes.append(statement)
        self._work.set()

    def save(self, source: str, stream: str, body: Callable[[], str], *, soon: bool = True) -> None:
        """Have a checkpoint go into the next commit, as it then is. Unless `soon`, that can take a PULSE."""
        self._checkpoints[source, stream] = body
        if soon:
            self._work.set()

    def when_safe(self, call: Callable[[], None]) -> None:
        """Call this once all that is to be stored soon has been, or the journal has failed to."""
        if self._work.is_set() or self._busy:
            self._next_commit().add_done_callback(lambda _: call())
            self._work.set()
        else:
            call()

    async def settled(self) -> bool:
        """Wait for the next commit. Returns whether it worked."""
        if self._task is None or self._task.done():
            return False
        self._hurry()
        return await self._next_commit()

    async def room(self) -> None:
        """Wait, if much is untold, so that a fast source doesn't fill the memory."""
        if len(self._untold) + len(self._writes) > MAX_UNTOLD and self._failing_since is None:
            await self.settled()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task, owner = asyncio.create_task(self._run()), asyncio.current_task()
        # A fault here must end the run. Otherwise it would go on, and tell nobody anything.
        task.add_done_callback(lambda _: self._closing or owner is None or owner.cancel())
        self._task = task
        try:
            yield
        finally:
            self._closing = True
            self._hurry()
            await task

    def _next_commit(self) -> "asyncio.Future[bool]":
        self._waiting.append(asyncio.get_running_loop().create_future())
        return self._waiting[-1]

    def _hurry(self) -> None:
        self._work.set()
        self._urgent.set()

    async def _run(self) -> None:
        self._work.set()  # A disk that takes no write must show at once.
        while not self._closing:
            await wait_for_event(self._work, PULSE)
            await self._commit(LOCKED)
            await wait_for_event(self._urgent, self._rest if self._failing_since is None else LOCKED)
        if (error := await self._commit(SLOW)) is not None:
            self._fares(error)

    async def _commit(self, patience: float) -> JournalError | None:
        self._work.clear()
        self._urgent.clear()
        writes, checkpoints, untold, waiting = self._writes, self._checkpoints, self._untold, self._waiting
        self._writes, self._checkpoints, self._untold, self._waiting = [], {}, [], []
        self._busy, self._telling = True, bool(untold)  # Later steps must be told after these.
        bodies = {key: body() for key, body in checkpoints.items()}
        self._rest = min(max(REST, sum(map(len, bodies.values())) / _SAVED_A_SECOND), _LONGEST_REST)
        saves = [self.lease.saving(*key, body) for key, body in bodies.items()]
        whole = [*writes, *saves, self.lease.sign_of_life()]
        loop = asyncio.get_running_loop()
        commit = loop.run_in_executor(self._thread, self.journal.commit, whole, self.lease.run, patience)
        while not (await asyncio.wait([commit], timeout=SLOW))[0]:
            late, untold, self._untold = [*untold, *self._untold], [], []
            self._tell(late, None, [*waiting, *self._waiting])
        self._busy = self._telling = False
        try:
            known = commit.result()
        except JournalError as error:
            lasting = (w for w in writes if isinstance(w, Statement) or w.type not in HISTORY or w.owed)
            self._writes = [*lasting, *self._writes][-MAX_UNSTORED:]
            self._checkpoints = checkpoints | self._checkpoints
            self._work.set()
            self._failing_since = self._failing_since or steady()
            self._tell(untold, None, waiting)
            if "locked" not in str(error) or steady() - self._failing_since >= SLOW:
                self._fares(error)
            return error
        self._failing_since = None
        self._tell(untold, known, waiting)
        self._fares(None)
        return None

    def _tell(
        self,
        untold: Sequence[PublishedStep],
        known: dict[str, str] | None,
        waiting: "list[asyncio.Future[bool]]",
    ) -> None:
        """`known` is None if they are not stored."""
        for published in untold:
            ids = self._known(published.entries) if known is None else known
            self._tell_one(published, ids, known is not None)
        for done in waiting:
            if not done.done():
                done.set_result(known is not None)

    def _known(self, entries: Sequence[Entry]) -> dict[str, str]:
        with contextlib.suppress(JournalError):
            return {
                e.id: earlier for e in entries if e.type == "alert" and (earlier := self.journal.earlier(e))
            }
        return {}
