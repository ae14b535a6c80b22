"""The journal's record of one notification target: what it is owed, how it fares, and what it was told."""

import json
import time
from collections.abc import Callable

from monitor.journal.store import Journal, Statement

_ROW = "target = ? AND entry = (SELECT seq FROM entries WHERE id = ?)"


class Outbox:
    """`target` is a key that holds no secret. `write` has a statement go into the next commit."""

    def __init__(self, journal: Journal, target: str, run: str, write: Callable[[Statement], None]) -> None:
        self._journal, self._target, self._owner, self._write = journal, target, run, write

    def failures(self) -> int:
        """Failed tries in a row."""
        query = "SELECT coalesce(max(failures), 0) FROM failing_targets WHERE target = ?"
        return int(self._journal.rows(query, self._target)[0][0])

    def told_blind(self) -> dict[str, tuple[dict[str, list[str]], float]]:
        """By stream: the words, sent or owed, for each cause that the target believes, and their time."""
        query = "SELECT stream, causes, told_at FROM told_blind WHERE target = ? AND json_valid(causes)"
        return {row[0]: (json.loads(row[1]), row[2]) for row in self._journal.rows(query, self._target)}

    def note_failures(self, count: int) -> None:
        self._run("INSERT OR REPLACE INTO failing_targets VALUES (?, ?)", count)

    def note_told(self, stream: str, causes: dict[str, list[str]]) -> None:
        if causes:
            sql = "INSERT OR REPLACE INTO told_blind VALUES (?, ?, '', ?, ?)"
            self._run(sql, stream, json.dumps(causes), time.time())
        else:
            self._run("DELETE FROM told_blind WHERE target = ? AND stream = ?", stream)

    def note_try(self, entry_id: str) -> None:
        self._run(f"UPDATE outbox SET tries = tries + 1 WHERE {_ROW}", entry_id)

    def owe(self, entry_id: str, due_at: float, reminders: int) -> None:
        """It is to be sent once more, unless someone answers."""
        sql = """INSERT OR REPLACE INTO outbox (entry, target, due_at, reminders, run)
            SELECT seq, ?, ?, ?, ? FROM entries WHERE id = ?"""
        self._run(sql, due_at, reminders, self._owner, entry_id)

    def settle(self, entry_id: str) -> None:
        """It was delivered, or never will be."""
        self._run(f"DELETE FROM outbox WHERE {_ROW}", entry_id)

    def _run(self, sql: str, *values: object) -> None:
        self._write(Statement(sql, (self._target, *values)))
