"""The journal's record of one notification target: what it is owed, how it fares, and what it was told."""

from collections.abc import Callable

from monitor.journal.store import Journal, Statement

_ROW = "target = ? AND entry = (SELECT seq FROM entries WHERE id = ?)"


class Outbox:
    """`target` is a key that holds no secret. `write` has a statement go into the next commit."""

    def __init__(self, journal: Journal, target: str, write: Callable[[Statement], None]) -> None:
        self._journal, self._target, self._write = journal, target, write

    def failures(self) -> int:
        """Failed tries in a row."""
        query = "SELECT coalesce(max(failures), 0) FROM failing_targets WHERE target = ?"
        return int(self._journal.rows(query, self._target)[0][0])

    def told_blind(self) -> set[str]:
        """The streams of which the target's latest notice, sent or owed, says that they are blind."""
        query = "SELECT stream FROM told_blind WHERE target = ?"
        return {stream for (stream,) in self._journal.rows(query, self._target)}

    def note_failures(self, count: int) -> None:
        self._run("INSERT OR REPLACE INTO failing_targets VALUES (?, ?)", count)

    def note_told(self, stream: str, *, blind: bool) -> None:
        if blind:
            self._run("INSERT OR REPLACE INTO told_blind VALUES (?, ?, '')", stream)
        else:
            self._run("DELETE FROM told_blind WHERE target = ? AND stream = ?", stream)

    def note_try(self, entry_id: str) -> None:
        self._run(f"UPDATE outbox SET tries = tries + 1 WHERE {_ROW}", entry_id)

    def note_reminder(self, entry_id: str, due_at: float) -> None:
        """It was delivered, and is to be sent again unless someone answers."""
        sql = f"UPDATE outbox SET due_at = ?, tries = 0, reminders = reminders + 1 WHERE {_ROW}"
        self._write(Statement(sql, (due_at, self._target, entry_id)))

    def settle(self, entry_id: str) -> None:
        """It was delivered, or never will be."""
        self._run(f"DELETE FROM outbox WHERE {_ROW}", entry_id)

    def _run(self, sql: str, *values: object) -> None:
        self._write(Statement(sql, (self._target, *values)))
