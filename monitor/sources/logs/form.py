"""What the readers of all the forms of log share."""

from collections.abc import Iterator
from typing import NamedTuple

from monitor.core.readings import BadInput, Reading

Parsed = Reading | BadInput


class Line(NamedTuple):
    number: int  # From 1.
    text: str  # Without its ending.


def bad_line(number: int, cause: object) -> BadInput:
    return BadInput(f"line {number}", str(cause))


class Form:
    """Reads one form of log. It is handed each line, so it never waits for the next."""

    def feed(self, line: Line) -> Iterator[Parsed]:
        raise NotImplementedError

    def rest(self) -> Iterator[Parsed]:
        """The log has gone quiet: give what may be complete."""
        return iter(())

    def end(self) -> Iterator[Parsed]:
        """The file has ended: give or report all that is held."""
        return iter(())
