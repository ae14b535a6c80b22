"""What the readers of all the forms of log share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from monitor.core.readings import BadInput, Reading
from monitor.sources.logs.times import Calendar

Parsed = Reading | BadInput
PATIENCE = 3.0  # Seconds without a byte, after which what is unfinished is given or reported.


class Line(NamedTuple):
    number: int  # From 1.
    text: str  # Without its ending.


class Title(Line):
    """A line above the first event that only names the log."""


Found = Parsed | Title


def bad_line(number: int, cause: object, text: str = "") -> BadInput:
    """Blame a line, or all the lines of a text that starts on it."""
    more = text.rstrip().count("\n")
    return BadInput(f"lines {number} to {number + more}" if more else f"line {number}", str(cause))


@dataclass(slots=True)
class LogForm:
    """Reads one form of log, a line at a time. All that it remembers is in its fields, for positions."""

    patience: ClassVar[float] = PATIENCE
    calendar: Calendar

    def feed(self, line: Line) -> Iterator[Found]:
        raise NotImplementedError

    def rest(self) -> Iterator[Found]:
        """The log has gone quiet."""
        return self.end()

    def end(self) -> Iterator[Found]:
        """The file has ended: give or report all that is held."""
        return iter(())
