"""Where every step goes: into the journal first, and then to whoever listens."""

from collections.abc import Callable
from typing import Protocol

from monitor.core.batch import Batch, Problem
from monitor.journal.marks import Mark, set_mark
from monitor.journal.store import Journal, JournalError
from monitor.status.board import Board


class Listener(Protocol):
    """Called on the event loop, so it must not block."""

    def hear(self, batch: Batch) -> None: ...

    def problem(self, problem: Problem) -> None: ...


class Hub:
    def __init__(self, journal: Journal | None = None) -> None:
        self.journal = journal
        self.board = Board()
        self.listeners: list[Listener] = [self.board]
        self.mark_listeners: list[Callable[[str, Mark | None], None]] = []
        self.journal_failing = False

    async def publish(self, batch: Batch) -> None:
        if self.journal is not None and batch.effects:
            try:
                self.journal.commit(batch)
                self.journal_failing = False
            except JournalError as error:  # A full disk must not keep a warning from the person.
                if not self.journal_failing:
                    self.report(Problem("journal", str(error)))
                self.journal_failing = True
        self.tell(batch)

    def tell(self, batch: Batch) -> None:
        """Pass on a batch that is already in the journal."""
        for listener in self.listeners:
            listener.hear(batch)

    def report(self, problem: Problem) -> None:
        for listener in self.listeners:
            listener.problem(problem)

    def warn(self, problem: Problem) -> None:
        """Tell of something that leaves the watch itself whole, and so is not counted against it."""
        for listener in self.listeners:
            if listener is not self.board:
                listener.problem(problem)

    def mark(self, alert_id: str, mark: Mark | None) -> bool:
        """Store a person's verdict on an alert, or with None take it back. False if the id is unknown."""
        if self.journal is None or not set_mark(self.journal, alert_id, mark):
            return False
        for listener in self.mark_listeners:
            listener(alert_id, mark)
        return True
