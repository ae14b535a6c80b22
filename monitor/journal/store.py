"""Writing to the journal and reading it back."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from monitor.core.batch import Batch
from monitor.core.effects import Alert, Assessed, Effect
from monitor.core.errors import InputError
from monitor.core.types import Query
from monitor.journal.schema import connect
from monitor.journal.settings import JournalSettings

DAY = 86400.0
_HISTORY = ("assessed", "suppressed", "skipped")


class JournalError(InputError):
    """The journal's file can't be read or written."""


@dataclass(frozen=True)
class Entry:
    seq: int  # Rises in the order of storing.
    type: str
    stream: str
    epoch: str
    stored_at: float  # Unix time.
    body: dict[str, Any]


class Journal:
    """With `settings` it is opened to be written, and forgets what is past retention; without, to be read."""

    def __init__(self, path: Path, settings: JournalSettings | None = None) -> None:
        self.path = path
        self._settings = settings
        self._db = connect(path, create=settings is not None)
        self._purged_at = 0.0
        self._purge(time.time())

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db:
                yield self._db
        except sqlite3.Error as error:
            raise JournalError(f"the journal {self.path} failed: {error}") from None

    def commit(self, batch: Batch, now: float | None = None) -> list[Effect]:
        """Store an assessment and its alerts together. Returns the effects that were not stored before."""
        now = time.time() if now is None else now
        self._purge(now)
        stored: list[Effect] = []
        # An alert must outlast a power cut. Waiting for the disk on every clear frame would cost too much.
        durable = any(isinstance(effect, Alert) for effect in batch.effects)
        with self.transaction() as db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            for effect in batch.effects:
                if not isinstance(effect, Query) and _insert(db, batch, effect, now):
                    stored.append(effect)
        return stored

    def entries(
        self,
        types: Sequence[str],
        *,
        stream: str | None = None,
        after: int = 0,
        newest: int | None = None,
    ) -> Iterator[Entry]:
        """Entries of these types past sequence number `after`, oldest first; only the `newest` if given."""
        query = (
            "SELECT seq, type, stream, epoch, stored_at, body FROM entries"
            f" WHERE type IN ({', '.join('?' * len(types))}) AND seq > ?"
            f" {'' if stream is None else 'AND stream = ?'} ORDER BY seq DESC LIMIT ?"
        )
        values = (*types, after, *(() if stream is None else (stream,)), -1 if newest is None else newest)
        with self.transaction() as db:
            rows = db.execute(query, values).fetchall()
        for seq, type_, name, epoch, stored_at, body in reversed(rows):
            yield Entry(seq, type_, name, epoch, stored_at, json.loads(body))

    def picture(self, alert_id: str, key: str) -> bytes | None:
        """One of an alert's evidence frames."""
        query = "SELECT jpeg FROM pictures JOIN entries ON entry = seq WHERE id = ? AND key = ?"
        with self.transaction() as db:
            row = db.execute(query, (alert_id, key)).fetchone()
        return None if row is None else bytes(row[0])

    def _purge(self, now: float) -> None:
        if self._settings is None or now - self._purged_at < 3600:
            return
        self._purged_at = now
        with self.transaction() as db:
            db.execute(
                "DELETE FROM entries WHERE stored_at < ?", (now - self._settings.retention_days * DAY,)
            )
            db.execute(
                "DELETE FROM entries WHERE type IN (?, ?, ?) AND stored_at < ?",
                (*_HISTORY, now - self._settings.history_days * DAY),
            )


def _insert(db: sqlite3.Connection, batch: Batch, effect: Effect, now: float) -> bool:
    body = json.dumps(_outline(effect) if isinstance(effect, Assessed) else effect.model_dump(mode="json"))
    # Whatever is handed over twice, as a broker may, is stored once.
    id_ = (
        effect.id
        if isinstance(effect, Alert)
        else hashlib.sha256(ascii((batch.epoch, body)).encode()).hexdigest()
    )
    cursor = db.execute(
        "INSERT OR IGNORE INTO entries (id, type, stream, epoch, stored_at, body) VALUES (?, ?, ?, ?, ?, ?)",
        (id_, effect.type, effect.stream, batch.epoch, now, body),
    )
    if cursor.rowcount and isinstance(effect, Alert):
        keys = {o.frame for o in effect.evidence if o.frame and o.frame in batch.pictures}
        rows = [(cursor.lastrowid, key, batch.pictures[key]) for key in keys]
        db.executemany("INSERT INTO pictures (entry, key, jpeg) VALUES (?, ?, ?)", rows)
    return bool(cursor.rowcount)


def _outline(assessed: Assessed) -> dict[str, Any]:
    """An assessment without what was seen: only an alert's evidence is kept."""
    query, assessment = assessed.query, assessed.assessment
    return {
        "type": assessed.type,
        "stream": assessed.stream,
        "time": assessed.time,
        "query": query.number,
        "asked_at": query.time,
        "window": [o.index for o in query.window],
        "status": assessment.status,
        "cause": assessment.cause,
        "latency": assessment.latency,
        "usage": assessment.usage.model_dump(),
    }
