"""What one notification target is still owed."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass

from monitor.journal.store import Entry, Journal

# A recovery is told once it has lasted this long. Each other one within the hour doubles the wait.
SETTLE_SECONDS = 5.0
MAX_SETTLE_SECONDS = 900.0

# The trigger is temporary, so a target is owed only what was committed by a process that had it, and it
# fires inside the commit, so no crash can come between an alert and the debt. A run's first answered query
# is taken too: it is the only sign that a stream which an earlier run left blind is seen again.
_SUBSCRIBE = (
    "CREATE TEMP TABLE IF NOT EXISTS subscribers (target TEXT PRIMARY KEY)",
    """CREATE TEMP TRIGGER IF NOT EXISTS owe AFTER INSERT ON main.entries
    WHEN new.type IN ('alert', 'blind', 'recovered') OR (
        new.type = 'assessed'
        AND json_extract(new.body, '$.query') = 0
        AND json_extract(new.body, '$.cause') IS NULL
    )
    BEGIN INSERT INTO outbox (entry, target) SELECT new.seq, target FROM subscribers; END""",
)
_OWED = "FROM outbox JOIN entries ON entry = seq WHERE target = :target"
_ENTRY = "seq, type, stream, epoch, stored_at, body"
# One stream's blind and recovered notices keep their order. An alert waits for nothing.
_IN_TURN = """(type = 'alert' OR NOT EXISTS (
    SELECT 1 FROM outbox o JOIN entries e ON o.entry = e.seq
    WHERE o.target = :target AND e.stream = entries.stream AND e.type != 'alert' AND e.seq < entries.seq
))"""


@dataclass(frozen=True)
class Owed:
    id: str
    entry: Entry
    tries: int
    due_at: float  # Unix time.
    held_until: float  # A wait that was meant, and so makes it no later.


class Outbox:
    """`target` is a key that holds no secret. `blind` says whether it hears of blind stretches."""

    def __init__(self, journal: Journal, target: str, *, severities: Collection[str], blind: bool) -> None:
        self.journal = journal
        self._target = target
        self._severities = severities
        self._blind = blind

    def subscribe(self) -> None:
        """Owe the target what this process commits from now on."""
        with self.journal.transaction() as db:
            db.execute("PRAGMA temp_store = MEMORY")
            for statement in _SUBSCRIBE:
                db.execute(statement)
            db.execute("INSERT OR IGNORE INTO subscribers VALUES (?)", (self._target,))

    def unsubscribe(self) -> None:
        with self.journal.transaction() as db:
            db.execute("DELETE FROM subscribers WHERE target = ?", (self._target,))

    def next(self, now: float, retry_at: float) -> Owed | None:
        """What to send next, which may not be due yet. Whatever was tried before waits until `retry_at`.

        New messages go first, and while the target fails the others take turns, so none can block another.
        """
        query = f"""SELECT id, tries, max(due_at, :now, (tries > 0) * :retry_at) AS due, due_at, {_ENTRY}
            {_OWED} AND due_at IS NOT NULL AND {_IN_TURN}
            ORDER BY due, tries > 0, CASE WHEN :failing THEN tried_at END, seq LIMIT 1"""
        values = {"target": self._target, "now": now, "retry_at": retry_at, "failing": self.failures() > 0}
        with self.journal.transaction() as db:
            self._route(db)
            row = db.execute(query, values).fetchone()
        return None if row is None else Owed(row[0], _entry(row[4:]), *row[1:4])

    def hurry(self, now: float) -> None:
        """Wait no longer for recoveries to last, since the watch is over."""
        with self.journal.transaction() as db:
            self._route(db)
            db.execute("UPDATE outbox SET due_at = min(due_at, ?) WHERE target = ?", (now, self._target))

    def settle(self, owed: Owed) -> None:
        """It was delivered, or never will be."""
        with self.journal.transaction() as db:
            self._drop(db, owed.entry.seq)
            db.execute("DELETE FROM failing_targets WHERE target = ?", (self._target,))

    def note_try(self, owed: Owed, now: float) -> None:
        """Call this before sending. A try counts as failed until it is settled, as after a crash it must."""
        with self.journal.transaction() as db:
            db.execute(
                "UPDATE outbox SET tries = tries + 1, tried_at = ? WHERE entry = ? AND target = ?",
                (now, owed.entry.seq, self._target),
            )
            db.execute(
                "INSERT INTO failing_targets VALUES (?, 1) ON CONFLICT DO UPDATE SET failures = failures + 1",
                (self._target,),
            )

    def failures(self) -> int:
        """Failed tries in a row."""
        with self.journal.transaction() as db:
            query = "SELECT coalesce(max(failures), 0) FROM failing_targets WHERE target = ?"
            return int(db.execute(query, (self._target,)).fetchone()[0])

    def count(self) -> int:
        with self.journal.transaction() as db:
            self._route(db)
            return int(db.execute(f"SELECT count(*) {_OWED}", {"target": self._target}).fetchone()[0])

    def _route(self, db: sqlite3.Connection) -> None:
        query = f"SELECT {_ENTRY} {_OWED} AND due_at IS NULL ORDER BY seq"
        for entry in map(_entry, db.execute(query, {"target": self._target}).fetchall()):
            if (due_at := self._due_at(db, entry)) is None:
                self._drop(db, entry.seq)
            else:
                update = "UPDATE outbox SET due_at = ? WHERE entry = ? AND target = ?"
                db.execute(update, (due_at, entry.seq, self._target))

    def _due_at(self, db: sqlite3.Connection, entry: Entry) -> float | None:
        """When the target should hear of this entry, or None if it should not."""
        if entry.type == "alert":
            return 0.0 if entry.body["severity"] in self._severities else None
        if not self._blind:
            return None
        key = (self._target, entry.stream)
        told = db.execute("SELECT epoch FROM told_blind WHERE target = ? AND stream = ?", key).fetchone()
        if entry.type == "blind":
            db.execute("INSERT OR REPLACE INTO told_blind VALUES (?, ?, ?)", (*key, entry.epoch))
            return None if told == (entry.epoch,) or self._withdraw_recovery(db, entry.stream) else 0.0
        if told is None or (entry.type == "assessed" and told == (entry.epoch,)):
            return None
        db.execute("DELETE FROM told_blind WHERE target = ? AND stream = ?", key)
        (earlier,) = db.execute(
            "SELECT count(*) FROM entries"
            " WHERE type = 'recovered' AND stored_at > ? AND stream = ? AND seq < ?",
            (entry.stored_at - 3600, entry.stream, entry.seq),
        ).fetchone()
        return entry.stored_at + min(SETTLE_SECONDS * 2.0 ** min(earlier, 20), MAX_SETTLE_SECONDS)

    def _withdraw_recovery(self, db: sqlite3.Connection, stream: str) -> bool:
        """Take back a recovery that the target can't have heard of, so for it the stream stayed blind."""
        row = db.execute(
            f"SELECT seq, type, tries {_OWED} AND stream = :stream AND type != 'alert' AND due_at IS NOT NULL"
            " ORDER BY seq DESC LIMIT 1",
            {"target": self._target, "stream": stream},
        ).fetchone()
        if row is None or row[1] == "blind" or row[2]:
            return False
        self._drop(db, row[0])
        return True

    def _drop(self, db: sqlite3.Connection, seq: int) -> None:
        db.execute("DELETE FROM outbox WHERE entry = ? AND target = ?", (seq, self._target))


def _entry(row: tuple[int, str, str, str, float, str]) -> Entry:
    return Entry(*row[:5], json.loads(row[5]))
