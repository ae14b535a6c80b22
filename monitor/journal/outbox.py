"""The journal's record of one notification target: what it is owed, how it fares, and what it was told."""

import json
import time
from collections.abc import Callable

from monitor.journal.lease import RunLease
from monitor.journal.settings import host_key
from monitor.journal.store import Journal, Statement

_ROW = "target = ? AND entry = (SELECT seq FROM entries WHERE id = ?)"


class Outbox:
    """`target` is a key that holds no secret. `write` has a statement go into the next commit."""

    def __init__(
        self, journal: Journal, target: str, lease: RunLease, write: Callable[[Statement], None]
    ) -> None:
        self._journal, self._target, self._lease, self._write = journal, target, lease, write
        # Each monitor keeps its own record of what it has told, so that none ends another's causes.
        self._teller = host_key(target) + lease.signature

    def failures(self) -> int:
        """Failed tries in a row."""
        query = "SELECT coalesce(max(failures), 0) FROM failing_targets WHERE target = ?"
        return int(self._journal.rows(query, self._target)[0][0])

    def told_blind(self) -> dict[str, tuple[dict[str, list[str]], float]]:
        """By stream: the words, sent or owed, for each cause that the target believes, and their time."""
        query = "SELECT target, stream, causes, told_at FROM told_blind WHERE json_valid(causes) ORDER BY 4"
        rename, told = "UPDATE OR REPLACE told_blind SET target = ? WHERE target = ? AND stream = ?", {}
        for teller, stream, causes, at in self._journal.rows(query):
            if teller.partition("+")[0] == host_key(self._target) and self._lease.is_ours(teller):
                told[stream] = json.loads(causes), at
                self._write(Statement(rename, (self._teller, teller, stream)))
        return told

    def note_failures(self, count: int) -> None:
        self._run("INSERT OR REPLACE INTO failing_targets VALUES (?, ?)", count)

    def note_told(self, stream: str, causes: dict[str, list[str]]) -> None:
        if causes:
            sql = "INSERT OR REPLACE INTO told_blind VALUES (?, ?, '', ?, ?)"
            self._write(Statement(sql, (self._teller, stream, json.dumps(causes), time.time())))
        else:
            self._write(
                Statement("DELETE FROM told_blind WHERE target = ? AND stream = ?", (self._teller, stream))
            )

    def note_try(self, entry_id: str) -> None:
        self._run(f"UPDATE outbox SET tries = tries + 1 WHERE {_ROW}", entry_id)

    def owe(self, entry_id: str, due_at: float, reminders: int) -> None:
        """It is to be sent once more, unless someone answers."""
        sql = """INSERT OR REPLACE INTO outbox (entry, target, due_at, reminders, run)
            SELECT seq, ?, ?, ?, ? FROM entries WHERE id = ?"""
        self._run(sql, due_at, reminders, self._lease.run, entry_id)

    def settle(self, entry_id: str) -> None:
        """It was delivered, or never will be."""
        self._run(f"DELETE FROM outbox WHERE {_ROW}", entry_id)

    def _run(self, sql: str, *values: object) -> None:
        self._write(Statement(sql, (self._target, *values)))
