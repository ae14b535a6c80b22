"""What a target is told: as words for a person, and as JSON for a program."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from monitor.core.effects import MONITOR
from monitor.core.text import clock, plain, without_quote
from monitor.core.types import SIGNAL_RULE

LATE_SECONDS = 60.0
MAX_BODY = 1020  # Pushover takes no more than 1024.
MAX_CAUSES = 800  # Characters of them in a message that blindness has begun.

Kind = Literal["alert", "blind", "partly_recovered", "recovered", "missed", "dismissed"]
# A notice's title, and its first line.
_NOTICES = {
    "blind": ("Monitor is BLIND", "A hazard could go unnoticed"),
    "partly_recovered": ("Monitor is still BLIND", "This is over"),
    "recovered": ("Monitor is watching again", "This is over"),
    "missed": ("Monitor MISSED some input", "Some input was not assessed"),
    "dismissed": ("Monitor's notice was dismissed", "Someone has accepted that this is not watched"),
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

    @property
    def delivery_id(self) -> str:
        """Another for each reminder, which a receiver must not drop as a repeated request."""
        return f"{self.id}-{self.details['reminder']}" if "reminder" in self.details else self.id

    def payload(self) -> dict[str, Any]:
        raised_at = datetime.fromtimestamp(self.raised_at, UTC).isoformat(timespec="milliseconds")
        own = {"type": self.type, "id": self.id, "stream": self.stream}
        return {**self.details, **own, "raised_at": raised_at, "late": self.late}

    def title(self) -> str:
        """Our own words only, since some services don't escape a title."""
        if self.type == "alert":
            title = f"{self.details['severity'].upper()} safety alert"
            title = f"UNANSWERED: {title}" if "unanswered" in self.details else title
        else:
            title = _NOTICES[self.type][0]
        return f"LATE: {title}" if self.late else title

    def body(self) -> str:
        """At most MAX_BODY characters. What to do comes before why, which gives way if there is no room."""
        details = self.details
        when = f"{datetime.fromtimestamp(self.raised_at).astimezone():%Y-%m-%d %H:%M:%S %Z}"
        late = [f"This happened at {when}, and is {clock(self.delay)} late."] if self.late else []
        where = [] if self.stream == MONITOR else [f"Source: {_inert(self.stream, 60)}"]
        if self.type != "alert":
            first, room = _NOTICES[self.type][1], MAX_CAUSES if self.type == "blind" else 500
            named = _inert(details.get("ended") or details.get("cause", ""), room)
            rest = {
                "Still wrong": "ended" in details and details.get("cause"),
                "Still blind": details.get("still_blind"),
            }
            still = [f"{label}: {_inert(words, 160)}" for label, words in rest.items() if words]
            return "\n".join([*late, f"{first}: {named}" if named else f"{first}.", *still, *where])
        link = [f"Acknowledge: {details['acknowledge']}"] if "acknowledge" in details else []
        lines, last = (
            [*late, _inert(details["hazard"], 280)],
            [*where, *([] if late else [f"At: {when}"]), *link],
        )
        # A sensor's hazard names it already, in better words than its raw state.
        seen = "" if (details.get("rule") or "").startswith(SIGNAL_RULE) else details.get("seen", [""])[-1]
        why = without_quote(details["reason"]) if seen else details["reason"]
        parts = (("Do", details["advice"]), ("Seen", seen), ("Why", why))
        for label, words in parts:
            room = MAX_BODY - len("\n".join([*lines, f"{label}: ", *last]))
            if words and room > 20:
                lines.append(f"{label}: {_inert(words, min(280, room))}")
        return "\n".join([*lines, *last])


def fits(causes: str) -> bool:
    """Whether a message that blindness has begun has room for all of these words."""
    return len(_inert(causes, MAX_CAUSES + 1)) <= MAX_CAUSES


def _inert(text: str, most: int) -> str:
    """One short line. A zero-width space breaks @everyone and <!channel>, which escaping leaves alive."""
    line = re.sub(r"[@<]", "\\g<0>\u200b", plain(text))
    return line if len(line) <= most else line[: most - 1] + "…"
