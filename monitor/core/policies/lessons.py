"""What a false-alarm mark teaches: that one hazard, raised by that very line, is not worth telling."""

from collections.abc import Sequence

from pydantic import BaseModel

from monitor.core.policies.repeats import same_hazard, wording_of
from monitor.core.types import Hazard, Observation, Query, rank

MAX_LESSONS = 100  # Of one stream. Each checkpoint holds them all.
_MAX_LINE = 2000


class Lesson(BaseModel, frozen=True):
    alert: str  # The id of the alert that was marked.
    hazard: Hazard
    lines: tuple[str, ...]

    def covers(self, hazard: Hazard, query: Query) -> bool:
        cited = [o for o in query.window if o.index in hazard.evidence]
        # A model may cite only the old line, though it was a new one that set it off.
        shown = cited if any(o.index in query.fresh for o in cited) else [*cited, *query.fresh_observations]
        return (
            rank(hazard.severity) <= rank(self.hazard.severity)
            and bool(lines := lines_of(shown))
            and set(map(wording_of, lines)) <= set(map(wording_of, self.lines))
            and same_hazard(self.hazard, hazard)
        )


def lines_of(evidence: Sequence[Observation]) -> tuple[str, ...]:
    """Nothing if there is a frame or a signal among them: a real fire sets a sensor as a false one did."""
    if any(o.frame or o.entity or not o.text or len(o.text) > _MAX_LINE for o in evidence):
        return ()
    return tuple(f"{o.location}: {o.text}" if o.location else o.text or "" for o in evidence)
