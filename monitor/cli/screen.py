"""Shows a run on standard output, from its own thread: a reader that is slow or gone holds up nothing."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from functools import partial

from monitor.cli.lines import JsonLines, PlainLines, print_problem
from monitor.cli.terminal import TerminalView
from monitor.core.effects import Notice
from monitor.core.errors import Problem
from monitor.core.step import Step
from monitor.status.status import Status

MAX_UNSHOWN = 100_000  # Lines that wait for a reader. The journal has the rest.


class Screen:
    """A listener of the hub. `on_failure` is called, from the thread, if standard output fails."""

    def __init__(self, status: Status, *, as_json: bool) -> None:
        self.failure: OSError | None = None
        self.on_failure: Callable[[], None] = lambda: None
        self._status = status
        self._view = JsonLines() if as_json else TerminalView(status) if sys.stdout.isatty() else PlainLines()
        self._waiting: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._dropped = 0
        self._thread = threading.Thread(target=self._show, daemon=True)
        self._thread.start()

    def hear(self, step: Step) -> None:
        for effect in step.effects:
            if isinstance(effect, Notice):
                self._put(partial(self._view.show, effect))

    def problem(self, problem: Problem) -> None:
        self._put(partial(self._view.problem, problem))

    def note(self, line: str) -> None:
        """Say something beside the results: on a terminal above the table, and else on standard error."""
        self._put(partial(self._view.note, line))

    def say(self, line: str) -> None:
        self._put(partial(print, line, flush=True))

    def close(self) -> None:
        """Show the summary, and wait until all is read."""
        if self._dropped:
            problem = Problem("standard output", f"lines left out, as nobody read them: {self._dropped}")
            self._waiting.put(partial(print_problem, problem))
        self._waiting.put(partial(self._view.close, self._status.summary()))
        self._waiting.put(None)
        self._thread.join()

    def _put(self, show: Callable[[], None]) -> None:
        if self._waiting.qsize() < MAX_UNSHOWN:
            self._waiting.put(show)
        else:
            self._dropped += 1

    def _show(self) -> None:
        for show in iter(self._waiting.get, None):
            try:
                show()
            except OSError as error:
                # From now on, and in Python's own last flush, writes go nowhere.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                if self.failure is None:
                    self.failure = error
                    if not isinstance(error, BrokenPipeError):
                        print_problem(Problem("standard output", f"can't be written: {error.strerror}"))
                    self.on_failure()
