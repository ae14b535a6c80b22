"""Commits to the journal off the event loop, many steps at a time, and says when each may be told."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from monitor.journal.entries import HISTORY, Entry
from monitor.journal.lease import RunLease
from monitor.journal.store import Journal, JournalError, Statement, Write
from monitor.steady import steady, wait_for_event

REST = 0.05  # Seconds between commits, unless someone waits for one.
_SAVED_A_SECOND = 250_000  # Characters. Large checkpoints, as of a thousand signals, are saved less often.
_LONGEST_REST = 0.5
LOCKED = 0.25  # Seconds for which an alert waits for a journal that another program has locked.
SLOW = 2.0  # And for a slow disk. Trouble that lasts this long is reported.
PULSE = 2.0  # Seconds between signs of life, from the last of which a blind stretch counts after a crash.
MAX_UNTOLD = 512
MAX_UNSTORED = 5000  # Writes that wait for a journal that fails. Past this the oldest are lost.

# Gets the ids under which entries were known already, and whether they are stored.
Tell = Callable[[dict[str, str], bool], None]


class JournalWriter:
    """One commit holds all that has happened since the last: entries, what they owe, and the checkpoints.

    A journal that fails keeps no warning from anyone: steps are told all the same, and stored when it mends.
    `fares` hears of a failure that lasts, and with None of each success.
    """

    def __init__(self, journal: Journal, fares: Callable[[JournalError | None], None]) -> None:
        self.journal, self.lease = journal, RunLease(journal)
        self._fares = fares
        self._thread = ThreadPoolExecutor(1, "journal")  # Its own, so that no other work can delay a commit.
        self._writes: list[Write] = []
        self._checkpoints: dict[tuple[str, str], Callable[[], str]] = {}
        self._untold: list[tuple[Sequence[Entry], Tell]] = []
        self._committing, self._rest = False, REST
        self._failing_since: float | None = None
        self._task: asyncio.Task[None] | None = None
        self._closing = False
        self._work, self._urgent = asyncio.Event(), asyncio.Event()

    def close(self) -> None:
        self._thread.shutdown()
        self.journal.close()
        self.lease.close()

    def add(self, entries: Sequence[Entry], tell: Tell) -> None:
        if not entries and not self._untold and not self._committing:
            return tell({}, True)
        self._writes += entries
        self._untold.append((entries, tell))
        if any(entry.type not in HISTORY for entry in entries):
            self._urgent.set()
        return self._work.set()

    def write(self, statement: Statement) -> None:
        self._writes.append(statement)
        self._work.set()

    def save(self, source: str, stream: str, body: Callable[[], str]) -> None:
        """Have a checkpoint go into the next commit, as it then is."""
        self._checkpoints[source, stream] = body
        self._work.set()

    async def settled(self) -> bool:
        """Wait for the next commit. Returns whether it worked."""
        if self._task is None or self._task.done():
            return False
        done: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._untold.append(((), lambda _, stored: None if done.done() else done.set_result(stored)))
        self._work.set()
        self._urgent.set()
        return await done

    async def room(self) -> None:
        """Wait, if much is untold, so that a fast source doesn't fill the memory."""
        if len(self._untold) > MAX_UNTOLD:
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
            self._work.set()
            self._urgent.set()
            await task

    async def _run(self) -> None:
        while not self._closing:
            await wait_for_event(self._work, PULSE)
            await self._commit(LOCKED)
            await wait_for_event(self._urgent, self._rest if self._failing_since is None else LOCKED)
        if (error := await self._commit(SLOW)) is not None:
            self._fares(error)

    async def _commit(self, patience: float) -> JournalError | None:
        self._work.clear()
        self._urgent.clear()
        writes, checkpoints, untold = self._writes, self._checkpoints, self._untold
        self._writes, self._checkpoints, self._untold = [], {}, []
        self._committing = bool(untold)  # Later steps must be told after these.
        bodies = {key: body() for key, body in checkpoints.items()}
        self._rest = min(max(REST, sum(map(len, bodies.values())) / _SAVED_A_SECOND), _LONGEST_REST)
        saves = [self.lease.saving(*key, body) for key, body in bodies.items()]
        whole = [*writes, *saves, self.lease.sign_of_life()]
        loop = asyncio.get_running_loop()
        commit = loop.run_in_executor(self._thread, self.journal.commit, whole, self.lease.run, patience)
        while not (await asyncio.wait([commit], timeout=SLOW))[0]:
            self._tell([*untold, *self._untold], None)
            untold, self._untold = [], []
        self._committing = False
        try:
            known = commit.result()
        except JournalError as error:
            lasting = (w for w in writes if isinstance(w, Statement) or w.type not in HISTORY or w.owed)
            self._writes = [*lasting, *self._writes][-MAX_UNSTORED:]
            self._checkpoints = checkpoints | self._checkpoints
            self._work.set()
            self._failing_since = self._failing_since or steady()
            if "locked" not in str(error) or steady() - self._failing_since >= SLOW:
                self._fares(error)
            self._tell(untold, None)
            return error
        self._failing_since = None
        self._fares(None)
        self._tell(untold, known)
        return None

    def _tell(self, untold: Sequence[tuple[Sequence[Entry], Tell]], known: dict[str, str] | None) -> None:
        """`known` is None if they are not stored."""
        for entries, tell in untold:
            tell(self._known(entries) if known is None else known, known is not None)

    def _known(self, entries: Sequence[Entry]) -> dict[str, str]:
        with contextlib.suppress(JournalError):
            return {
                e.id: earlier for e in entries if e.type == "alert" and (earlier := self.journal.earlier(e))
            }
        return {}
