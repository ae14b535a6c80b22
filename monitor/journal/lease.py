"""One run's share of a journal: its checkpoints and what it owes, and those that dead runs left."""

import contextlib
import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from monitor.core.effects import MONITOR
from monitor.journal.entries import Entry
from monitor.journal.settings import host_key, short_digest
from monitor.journal.store import Journal, Statement

PULSE = 30.0  # Seconds between signs of life, from the last of which a blind stretch counts after a crash.
OWN = ""  # In place of a stream's name: the checkpoint of the source itself.
_MAX_SIGNED = 16  # Sources in a run's name, which is part of a file's.


@dataclass(frozen=True)
class SavedCheckpoints:
    bodies: dict[str, str]  # By stream.
    alive_at: float  # When the run that saved them last gave a sign of life.


class RunLease:
    """A run lives while it holds a lock file beside the journal, which the system frees on any death."""

    def __init__(self, journal: Journal, sources: Collection[str] = ()) -> None:
        self.signature = "".join(sorted({f"+{short_digest(name)}" for name in sources})[:_MAX_SIGNED])
        self.run = uuid.uuid4().hex[:12] + self.signature
        self._journal = journal
        self._lock = self._lock_of(self.run)
        alive = self.sign_of_life()
        with contextlib.suppress(journal.bearable), journal.transaction() as db:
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

    def claim(self, source: str) -> SavedCheckpoints | None:
        """Take over a source's checkpoints. None if a run that is still going has them."""
        query = "SELECT stream, body, run, alive_at FROM checkpoints JOIN runs ON run = id WHERE source = ?"
        try:
            with self._journal.transaction() as db:
                rows = db.execute(query, (source,)).fetchall()
                if any(self._lives(run) for run in {row[2] for row in rows}):
                    return None
                db.execute("UPDATE checkpoints SET run = ? WHERE source = ?", (self.run, source))
                db.execute("INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, '')", (source, OWN, self.run))
        except self._journal.bearable:
            rows = self._journal.rows(query, source)
            if any(self._lives(row[2]) for row in rows):
                return None
        return SavedCheckpoints(
            {row[0]: row[1] for row in rows if row[1]}, rows[0][3] if rows else time.time()
        )

    def saving(self, source: str, stream: str, body: str) -> Statement:
        return Statement(
            "INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", (source, stream, self.run, body)
        )

    def is_ours(self, name: str) -> bool:
        """Whether a name ends in the signature of this monitor: one that shares a source, or names none."""
        theirs = set(name.split("+")[1:])
        return not theirs or not theirs.isdisjoint(self.signature.split("+"))

    def adopt(self, target: str, *, starting: bool = False) -> list[tuple[Entry, float | None, int, int]]:
        """Take over what stopped runs owe a target: each entry, when it is due, its tries and reminders.

        A monitor that is `starting` also takes the news of itself, and what it owed under a URL since mended.
        """
        join = "JOIN outbox ON outbox.entry = seq WHERE target = ? AND run IS ? AND (? OR stream != ?)"
        move = f"""UPDATE OR REPLACE outbox SET target = ?, run = ?
            WHERE rowid IN (SELECT outbox.rowid FROM entries {join})"""
        left = []
        for key, run in self._journal.rows("SELECT DISTINCT target, run FROM outbox"):
            own = starting and host_key(key) == host_key(target) and self.is_ours(run or "")
            if (own or key == target) and (run is None or not self._lives(run)):
                which = (key, run, own, MONITOR)
                query = (f"{join} ORDER BY seq", *which)
                if found := list(self._journal.select(*query, also=", due_at, tries, reminders")):
                    with contextlib.suppress(self._journal.bearable):
                        with self._journal.transaction() as db:
                            moved = db.execute(move, (target, self.run, *which)).rowcount
                        left += found if moved else []  # Another monitor may have been first.
        return sorted(left, key=lambda row: row[0].stored_at)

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
