"""What a target is told: as words for a person, and as JSON for a program."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from monitor.core.text import clock, plain

LATE_SECONDS = 60.0

Kind = Literal["alert", "blind", "recovered", "missed", "dismissed"]
# A notice's title, and what it says of its stream.
_NOTICES = {
    "blind": ("Monitor is BLIND", "is not being watched"),
    "recovered": ("Monitor is watching again", "is being watched again"),
    "missed": ("Monitor MISSED some input", "had input that was not assessed"),
    "dismissed": ("Monitor's notice was dismissed", "is no longer watched, and someone has accepted that"),
}


@dataclass(frozen=True)
class Notification:
    type: Kind
    id: str  # The same in every try.
    stream: str
    raised_at: float  # Unix time.
    details: Mapping[str, Any]  # An alert's documented fields, or a notice's cause.
    delay: float = 0.0  # Seconds for which it has been due.
    picture: bytes | None = None  # A JPEG.

    @property
    def late(self) -> bool:
        return self.delay > LATE_SECONDS

    def payload(self) -> dict[str, Any]:
        raised_at = datetime.fromtimestamp(self.raised_at, UTC).isoformat(timespec="milliseconds")
        own = {"type": self.type, "id": self.id, "stream": self.stream}
        return {**self.details, **own, "raised_at": raised_at, "late": self.late}

    def title(self) -> str:
        """Our own words only, since some services don't escape a title."""
        if self.type == "alert":
            title = f"{self.details['severity'].upper()} safety alert"
        else:
            title = _NOTICES[self.type][0]
        return f"LATE: {title}" if self.late else title

    def body(self) -> str:
        """Under 1024 characters, which is all that Pushover takes."""
        stream = _inert(self.stream, 60)
        if self.type == "alert":
            parts = ((f"{stream}: ", "hazard"), ("Do: ", "advice"), ("Why: ", "reason"))
            lines = [label + _inert(self.details[key], 280) for label, key in parts if self.details[key]]
        else:
            cause = f": {_inert(self.details['cause'], 500)}" if "cause" in self.details else "."
            lines = [f"{stream} {_NOTICES[self.type][1]}{cause}"]
        if self.late:
            when = datetime.fromtimestamp(self.raised_at).astimezone()
            lines.insert(0, f"This happened at {when:%Y-%m-%d %H:%M:%S %Z}, and is {clock(self.delay)} late.")
        return "\n".join(lines)


def _inert(text: str, most: int) -> str:
    """One short line. A zero-width space breaks @everyone and <!channel>, which escaping leaves alive."""
    line = re.sub(r"[@<]", "\\g<0>\u200b", plain(text))
    return line if len(line) <= most else line[: most - 1] + "…"
