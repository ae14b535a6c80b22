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


def bad_line(number: int, cause: object) -> BadInput:
    return BadInput(f"line {number}", str(cause))


@dataclass(slots=True)
class Form:
    """Reads one form of log, a line at a time. All that it remembers is in its fields, for positions."""

    patience: ClassVar[float] = PATIENCE
    calendar: Calendar

    def feed(self, line: Line) -> Iterator[Parsed]:
        raise NotImplementedError

    def rest(self) -> Iterator[Parsed]:
        """The log has gone quiet."""
        return self.end()

    def end(self) -> Iterator[Parsed]:
        """The file has ended: give or report all that is held."""
        return iter(())
