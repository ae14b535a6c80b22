"""The journal's file format, and the opening of a file in it."""

import contextlib
import errno
import sqlite3
from pathlib import Path

from monitor.core.errors import InputError

APPLICATION_ID = 0x504D4F4E
_DISK_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.EIO)
_DISK_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)

# A file of version N has had the first N of these. Never change one that is released: add another.
MIGRATIONS = (
    (
        """CREATE TABLE entries (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            type TEXT NOT NULL,
            stream TEXT NOT NULL,
            epoch TEXT NOT NULL,
            stored_at REAL NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX entries_by_type ON entries (type, stored_at)",
        "CREATE INDEX entries_by_stream ON entries (stream, seq)",
        """CREATE TABLE pictures (
            entry INTEGER NOT NULL REFERENCES entries (seq) ON DELETE CASCADE,
            key TEXT NOT NULL,
            jpeg BLOB NOT NULL,
            PRIMARY KEY (entry, key)
        )""",
        """CREATE TABLE marks (
            entry INTEGER PRIMARY KEY REFERENCES entries (seq) ON DELETE CASCADE,
            mark TEXT NOT NULL CHECK (mark IN ('acknowledged', 'false_alarm'))
        )""",
        # What each target is still owed. `due_at` is null where version 1 had not yet routed the entry.
        """CREATE TABLE outbox (
            entry INTEGER NOT NULL REFERENCES entries (seq) ON DELETE CASCADE,
            target TEXT NOT NULL,
            due_at REAL,
            tries INTEGER NOT NULL DEFAULT 0,
            tried_at REAL,
            PRIMARY KEY (entry, target)
        )""",
        "CREATE TABLE failing_targets (target TEXT PRIMARY KEY, failures INTEGER NOT NULL)",
        # Streams of which a target's latest notice, sent or owed, says that they are blind.
        """CREATE TABLE told_blind (
            target TEXT NOT NULL,
            stream TEXT NOT NULL,
            epoch TEXT NOT NULL,
            PRIMARY KEY (target, stream)
        )""",
    ),
    (
        # The digest of what an alert is about, by which a file's alerts are known when it is read again.
        "ALTER TABLE entries ADD COLUMN about TEXT",
        "CREATE INDEX entries_by_about ON entries (about) WHERE about IS NOT NULL",
        # Runs that use the journal, or left something in it. Each delivers only what it owns.
        "CREATE TABLE runs (id TEXT PRIMARY KEY, alive_at REAL NOT NULL)",
        "ALTER TABLE outbox ADD COLUMN run TEXT",
        "ALTER TABLE outbox ADD COLUMN reminders INTEGER NOT NULL DEFAULT 0",
        "CREATE TABLE link_key AS SELECT randomblob(32) AS key",  # Signs the links that acknowledge alerts.
        # A source's own row, whose stream is empty, holds its position and says whose it is.
        """CREATE TABLE checkpoints (
            source TEXT NOT NULL,
            stream TEXT NOT NULL,
            run TEXT NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (source, stream)
        )""",
    ),
    (
        # Each cause that the target believes, by its key, with the words in which it was told.
        """ALTER TABLE told_blind ADD COLUMN causes TEXT NOT NULL DEFAULT '{"": []}'""",
        "ALTER TABLE told_blind ADD COLUMN told_at REAL NOT NULL DEFAULT 0",
    ),
)


class JournalError(InputError):
    """The journal's file can't be read or written."""


class DiskError(JournalError):
    """The disk is full, read-only or failing. That is no reason not to watch."""


class CorruptError(JournalError):
    """The file is damaged."""


def failure(words: str, error: OSError | sqlite3.Error) -> JournalError:
    if isinstance(error, OSError):
        return (DiskError if error.errno in _DISK_ERRNOS else JournalError)(f"{words}: {error.strerror}")
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The rest says which call failed.
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return CorruptError(f"{words}: {error}")
    return (DiskError if code in _DISK_CODES else JournalError)(f"{words}: {error}")


def connect(path: Path, *, create: bool) -> sqlite3.Connection:
    """Open a journal, bringing an older one up to date. Any other file is refused and left as it is."""
    if not create and not path.exists():
        raise InputError(f"there is no journal at {path}")
    try:
        if path.is_dir():
            raise InputError(f"can't open the journal {path}: it is a folder")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # It holds pictures of people's homes.
        db = sqlite3.connect(path, timeout=5.0, check_same_thread=False)
        try:
            _prepare(db, path)
        except BaseException:
            db.close()
            raise
    except (OSError, sqlite3.Error) as error:
        raise failure(f"can't open the journal {path}", error) from None
    return db


def connect_without_writing(path: Path) -> sqlite3.Connection:
    """What can be read of a journal on a disk that takes no write. If that is nothing, an empty one."""
    for mode in ("mode=ro", "immutable=1"):  # The first needs a file of its own beside the journal.
        with contextlib.suppress(sqlite3.Error), contextlib.ExitStack() as unless_usable:
            db = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True, check_same_thread=False)
            unless_usable.callback(db.close)
            if _version(db, path) == len(MIGRATIONS):
                unless_usable.pop_all()
                return db
    return empty(path)


def empty(path: Path) -> sqlite3.Connection:
    """Stands in for a journal that can't be read."""
    _prepare(db := sqlite3.connect(":memory:", check_same_thread=False), path)
    return db


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    if _version(db, path) < len(MIGRATIONS):
        db.execute("PRAGMA journal_mode = WAL")
        with db:
            db.execute("BEGIN IMMEDIATE")
            for migration in MIGRATIONS[_version(db, path) :]:  # Again: another process may have been first.
                for statement in migration:
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA secure_delete = ON")  # Evidence past its retention is really gone.


def _version(db: sqlite3.Connection, path: Path) -> int:
    owner, version, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise InputError(f"{path} is a database of some other program, not a journal")
    if version > len(MIGRATIONS):
        raise InputError(f"the journal {path} has version {version}, from a newer monitor: upgrade this one")
    return int(version)
