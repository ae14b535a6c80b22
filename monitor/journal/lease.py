"""One run's share of a journal: its checkpoints and what it owes, and those that dead runs left."""

import contextlib
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from monitor.journal.entries import Entry
from monitor.journal.schema import DiskError
from monitor.journal.store import Journal, Statement

PULSE = 30.0  # Seconds between signs of life, from the last of which a blind stretch counts after a crash.
OWN = ""  # In place of a stream's name: the checkpoint of the source itself.


@dataclass(frozen=True)
class Saved:
    bodies: dict[str, str]  # By stream.
    alive_at: float  # When the run that saved them last gave a sign of life.


class RunLease:
    """A run lives while it holds a lock file beside the journal, which the system frees on any death."""

    def __init__(self, journal: Journal) -> None:
        self.run = uuid.uuid4().hex[:12]
        self._journal = journal
        self._lock = self._lock_of(self.run)
        alive = self.sign_of_life()
        with contextlib.suppress(DiskError), journal.transaction() as db:
            db.execute(*alive)
            for (run,) in db.execute("SELECT id FROM runs").fetchall():
                if not self._lives(run):
                    db.execute(
                        "DELETE FROM runs WHERE id = ? AND id NOT IN (SELECT run FROM checkpoints)", (run,)
                    )

    def close(self) -> None:
        _give_up(self._lock)

    def sign_of_life(self) -> Statement:
        if not self._lock.is_locked:
            with contextlib.suppress(OSError):  # The disk takes no write yet, and the commit will say so.
                self._lock.acquire()
        # An update writes one page, where a replacement would write the index too.
        sql = "INSERT INTO runs VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET alive_at = ?2"
        return Statement(sql, (self.run, time.time()))

    def claim(self, source: str) -> Saved | None:
        """Take over a source's checkpoints. None if a run that is still going has them."""
        query = "SELECT stream, body, run, alive_at FROM checkpoints JOIN runs ON run = id WHERE source = ?"
        try:
            with self._journal.transaction() as db:
                rows = db.execute(query, (source,)).fetchall()
                if any(self._lives(run) for run in {row[2] for row in rows}):
                    return None
                db.execute("UPDATE checkpoints SET run = ? WHERE source = ?", (self.run, source))
                db.execute("INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, '')", (source, OWN, self.run))
        except DiskError:
            rows = self._journal.rows(query, source)
        return Saved({row[0]: row[1] for row in rows if row[1]}, rows[0][3] if rows else time.time())

    def saving(self, source: str, stream: str, body: str) -> Statement:
        return Statement(
            "INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", (source, stream, self.run, body)
        )

    def adopt(self, target: str) -> list[tuple[Entry, float | None, int, int]]:
        """Take over what a target is still owed: each entry, when it is due, its tries and reminders."""
        with contextlib.suppress(DiskError), self._journal.transaction() as db:
            owners = db.execute("SELECT DISTINCT run FROM outbox WHERE target = ?", (target,)).fetchall()
            for (run,) in owners:
                if run is None or not self._lives(run):
                    db.execute(
                        "UPDATE outbox SET run = ? WHERE target = ? AND run IS ?", (self.run, target, run)
                    )
        rest = "JOIN outbox ON outbox.entry = seq WHERE target = ? AND run = ? ORDER BY seq"
        return list(self._journal.select(rest, target, self.run, also=", due_at, tries, reminders"))

    def _lock_of(self, run: str) -> FileLock:
        return FileLock(
            f"{self._journal.path.resolve()}-{run}.lock", blocking=False, thread_local=False, mode=0o600
        )

    def _lives(self, run: str) -> bool:
        if run == self.run:
            return True
        try:
            (lock := self._lock_of(run)).acquire()
        except OSError as error:
            return isinstance(error, Timeout)
        _give_up(lock)
        return False


def _give_up(lock: FileLock) -> None:
    lock.release()
    with contextlib.suppress(OSError):
        Path(lock.lock_file).unlink()
