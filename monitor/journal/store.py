"""Writing to the journal and reading it back."""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from monitor.core.effects import Alert
from monitor.core.policies.repeats import same_hazard
from monitor.core.types import Hazard, rank
from monitor.journal.entries import FACT, HISTORY, Entry, Mark
from monitor.journal.schema import (
    CorruptError,
    DiskError,
    JournalError,
    connect,
    connect_without_writing,
    empty,
    failure,
)
from monitor.journal.settings import JournalSettings
from monitor.steady import steady

DAY = 86400.0
PATIENCE = 5.0  # Seconds for which a write waits for another program's, unless it says otherwise.
_SAME_MOMENT = 30.0  # Seconds within which two monitors of one source raise the same alert.
_ENTRIES = "SELECT id, epoch, stored_at, body, mark{} FROM entries LEFT JOIN marks ON marks.entry = seq"


class Statement(NamedTuple):
    sql: str
    values: tuple[object, ...]


Write = Entry | Statement


def marking(alert_id: str, mark: Mark | None) -> Statement:
    if mark is None:
        return Statement(
            "DELETE FROM marks WHERE entry = (SELECT seq FROM entries WHERE id = ?)", (alert_id,)
        )
    return Statement("INSERT OR REPLACE INTO marks SELECT seq, ? FROM entries WHERE id = ?", (mark, alert_id))


class Journal:
    """With `settings` it is opened to be written, and forgets what is past retention; without, to be read.

    Reads have a connection of their own, so they never wait for a write, which any thread may make.
    A disk that takes no write doesn't stop the opening: each write then tries the file anew.
    For a `live` run, neither does a lock or a damaged file. Once a read shows damage, no more is written.
    """

    def __init__(self, path: Path, settings: JournalSettings | None = None, *, live: bool = False) -> None:
        self.path, self._live = path, live
        self.bearable = JournalError if live else DiskError  # What is no reason not to start.
        self._failed: JournalError | None = None  # Why it could not be written at first, until it has been.
        self._corrupt: CorruptError | None = None
        self.damaged: set[str] = set()  # Ids of the entries that were passed over as unreadable.
        self._settings = settings
        self._writing, self._reading = threading.Lock(), threading.Lock()
        self._purge_at, self._opened_at = 0.0, time.time()
        self._paired: set[str] = set()  # Other monitors' alerts that have stood for one of ours.
        self._writer: sqlite3.Connection | None = None
        try:
            self._open()
            if settings is not None:
                self.commit(())
        except self.bearable as error:
            if settings is None:
                raise
            self._failed = error
            if self._writer is None:
                self._read_through(connect_without_writing(path))

    def close(self) -> None:
        with self._writing, self._reading:
            self._reader.close()
            if self._writer is not None:
                self._writer.close()

    @contextmanager
    def transaction(
        self, patience: float | None = None, *, durable: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """With no `patience` of its own, it does not wait again for a journal that failed at the opening."""
        if error := self._corrupt or (self._failed if patience is None else None):
            raise error.with_traceback(None)
        with self._writing, self._failures(), self._writer or self._open() as db:
            db.execute(f"PRAGMA busy_timeout = {1000 * (patience or PATIENCE):.0f}")
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            db.execute("BEGIN IMMEDIATE")
            yield db
        self._failed = None

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            with self._reading, self._failures():
                return self._reader.execute(query, values).fetchall()
        except CorruptError as error:
            if not self._live:
                raise
            self._corrupt = error
            self._read_through(empty(self.path))
            return self.rows(query, *values)

    def commit(self, writes: Sequence[Write], run: str = "", patience: float = PATIENCE) -> dict[str, str]:
        """Store all or none. Returns the earlier id of each entry that was there already, by its own."""
        # An alert must outlast a power cut. Waiting for the disk on every clear frame would cost too much.
        durable = any(isinstance(write, Entry) and write.type == "alert" for write in writes)
        known = {}
        with self.transaction(patience, durable=durable) as db:
            for write in writes:
                if isinstance(write, Statement):
                    db.execute(*write)
                    continue
                if earlier := self._recognise(db, write):
                    known[write.id] = earlier
                else:
                    _insert(db, write)
                _owe(db, earlier or write.id, write, run)
            self._purge(db)
        return known

    def earlier(self, entry: Entry) -> str | None:
        """The id under which this entry is stored, if it is. Its `owed` is then cut to what still is."""
        with self._reading, self._failures():
            return self._recognise(self._reader, entry)

    def entries(
        self, types: Collection[str], *, stream: str | None = None, newest: int | None = None
    ) -> list[Entry]:
        """Entries of these types, oldest first; only the `newest` if given."""
        where = f"WHERE type IN ({', '.join('?' * len(types))}) {'' if stream is None else 'AND stream = ?'}"
        values = (*types, *(() if stream is None else (stream,)), -1 if newest is None else newest)
        return [entry for entry, *_ in self.select(f"{where} ORDER BY seq DESC LIMIT ?", *values)][::-1]

    def select(self, rest: str, *values: object, also: str = "") -> Iterator[tuple[Any, ...]]:
        """The entries that the rest of a query picks, each followed by the columns named in `also`."""
        for id_, epoch, stored_at, body, mark, *more in self.rows(f"{_ENTRIES.format(also)} {rest}", *values):
            try:
                yield Entry(id_, epoch, float(stored_at), FACT.validate_python(json.loads(body)), mark), *more
            except (ValueError, TypeError):
                self.damaged.add(id_)

    def alert(self, alert_id: str) -> Entry | None:
        return next((entry for (entry,) in self.select("WHERE id = ? AND type = 'alert'", alert_id)), None)

    def picture(self, alert_id: str, key: str) -> bytes | None:
        """One of an alert's evidence frames."""
        query = "SELECT jpeg FROM pictures JOIN entries ON entry = seq WHERE id = ? AND key = ?"
        return next((bytes(jpeg) for (jpeg,) in self.rows(query, alert_id, key)), None)

    def _open(self) -> sqlite3.Connection:
        writer = connect(self.path, create=self._settings is not None)
        self._read_through(connect(self.path, create=False))
        self._writer = writer
        return writer

    def _read_through(self, reader: sqlite3.Connection) -> None:
        reader.text_factory = lambda data: data.decode(errors="replace")
        with self._reading:
            self._reader = reader

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise failure(f"the journal {self.path} failed", error) from None

    def _recognise(self, db: sqlite3.Connection, entry: Entry) -> str | None:
        """An alert that another running monitor stored first is still owed to the targets that it lacks."""
        if (earlier := _earlier(db, entry) or self._raised_by_another(db, entry)) and entry.owed:
            query = "SELECT body FROM entries WHERE id = ? AND type = 'alert' AND stored_at >= ?"
            row = db.execute(query, (earlier, self._opened_at)).fetchone()
            served = json.loads(row[0]).get("owed_to", {}) if row else entry.owed
            entry.owed = {target: due_at for target, due_at in entry.owed.items() if target not in served}
        return earlier

    def _raised_by_another(self, db: sqlite3.Connection, entry: Entry) -> str | None:
        """The same alert, of just now, from another monitor of the same source. Each stands for one only."""
        if not isinstance(alert := entry.fact, Alert) or entry.source is None:
            return None
        query = "SELECT id FROM entries WHERE about = ? AND epoch != ? AND stored_at >= ? ORDER BY seq"
        since = max(self._opened_at, entry.stored_at - _SAME_MOMENT)
        found = (id_ for (id_,) in db.execute(query, (_about(entry, alert), entry.epoch, since)).fetchall())
        if (other := next((id_ for id_ in found if id_ not in self._paired), None)) is not None:
            self._paired.add(other)
        return other

    def _purge(self, db: sqlite3.Connection) -> None:
        if self._settings is None or steady() < self._purge_at:
            return
        self._purge_at = steady() + 3600
        now = min(time.time(), steady())  # A clock that is set far ahead must not empty the journal.
        oldest = now - self._settings.retention_days * DAY
        old = "DELETE FROM entries WHERE seq NOT IN (SELECT entry FROM outbox) AND stored_at < ?"
        # A log's false alarm is a lesson, which holds until its mark is taken back.
        lessons = "SELECT entry FROM marks WHERE mark = 'false_alarm' EXCEPT SELECT entry FROM pictures"
        db.execute(f"{old} AND seq NOT IN ({lessons})", (oldest,))
        db.execute(f"{old} AND type IN (?, ?, ?)", (now - self._settings.history_days * DAY, *HISTORY))
        db.execute("DELETE FROM checkpoints WHERE run IN (SELECT id FROM runs WHERE alive_at < ?)", (oldest,))


def _earlier(db: sqlite3.Connection, entry: Entry) -> str | None:
    """An alert is there already if one as grave, on the same hazard, was raised by the same observation."""
    if db.execute("SELECT 1 FROM entries WHERE id = ?", (entry.id,)).fetchone():
        return entry.id
    if not isinstance(alert := entry.fact, Alert) or alert.about is None:
        return None
    query = "SELECT id, body FROM entries INDEXED BY entries_by_about WHERE about = ? AND stream = ?"
    for id_, body in db.execute(query, (alert.about, alert.stream)):
        try:
            told = Hazard.model_validate(json.loads(body) | {"evidence": ()})
        except (ValueError, TypeError):
            continue
        new = Hazard.model_validate(alert.brief())
        if rank(new.severity) <= rank(told.severity) and same_hazard(told, new):
            return str(id_)
    return None


def _about(entry: Entry, alert: Alert) -> str | None:
    """What a live source gave has no digest, so its alert is known by the source and by what it says."""
    if alert.about is not None or entry.source is None:
        return alert.about
    said = (entry.source, alert.stream, alert.hazard, alert.severity, [seen.text for seen in alert.evidence])
    return hashlib.sha256(ascii(said).encode()).hexdigest()[:20]


def _insert(db: sqlite3.Connection, entry: Entry) -> None:
    about = _about(entry, entry.fact) if isinstance(entry.fact, Alert) else None
    seq = db.execute(
        "INSERT INTO entries (id, type, stream, epoch, stored_at, body, about) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (entry.id, entry.type, entry.stream, entry.epoch, entry.stored_at, json.dumps(entry.body), about),
    ).lastrowid
    for key, jpeg in entry.pictures.items():
        db.execute("INSERT INTO pictures (entry, key, jpeg) VALUES (?, ?, ?)", (seq, key, jpeg))


def _owe(db: sqlite3.Connection, entry_id: str, entry: Entry, run: str) -> None:
    """The outbox forgets what is delivered, so an alert's body keeps the keys of its targets."""
    owe = """INSERT OR IGNORE INTO outbox (entry, target, due_at, run)
        SELECT seq, ?, ?, ? FROM entries WHERE id = ?"""
    db.executemany(owe, [(target, due_at, run, entry_id) for target, due_at in entry.owed.items()])
    if entry.owed and entry.type == "alert":
        noted = json.dumps({"owed_to": dict.fromkeys(entry.owed, True)})
        db.execute("UPDATE entries SET body = json_patch(body, ?) WHERE id = ?", (noted, entry_id))
