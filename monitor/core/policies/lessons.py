"""What a false-alarm mark teaches: that one hazard, raised by nearly the same line, is not worth telling."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pydantic import BaseModel

from monitor.core.policies.repeats import QUOTE, same_hazard
from monitor.core.policies.words import stem
from monitor.core.types import Hazard, Observation, Query, rank

MAX_LESSONS = 100  # Of one stream. Each checkpoint holds them all.
_MAX_LINE = 2000
_WORDS_A_CHANGE = 6  # A line may have one other word for so many of its own.

_WHEN = re.compile(
    r"\b\d{4}-\d\d-\d\d(t(?=\d))?|\b\d\d?/\d\d?/\d{2,4}|\d\d?:\d\d(:\d\d)?( ?[ap]m)?|\b\d\d? ?[ap]m\b"
)
_IDLE_WORDS = """
    a an the this again today tonight morning afternoon evening
    monday tuesday wednesday thursday friday saturday sunday
"""
# One of these turns a line's sense, however long the line is.
_TURNING_WORDS = """
    no not never none nobody nothing without t cant cannot wont isnt doesnt didnt now still real really
    actually but help on off is was ok okay fine test drill practice fail worse
"""
_IDLE, _TURNING = frozenset(_IDLE_WORDS.split()), frozenset(map(stem, _TURNING_WORDS.split()))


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
            and same_hazard(_unquoted(self.hazard), _unquoted(hazard))
            and bool(lines := lines_of(shown))
            and all(any(_nearly(taught, line) for taught in self.lines) for line in lines)
        )


def lines_of(evidence: Sequence[Observation]) -> tuple[str, ...]:
    """Nothing if there is a frame or a signal among them: a real fire sets a sensor as a false one did."""
    if any(o.frame or o.entity or not o.text or len(o.text) > _MAX_LINE for o in evidence):
        return ()
    return tuple(f"{o.location}: {o.text}" if o.location else o.text or "" for o in evidence)


def _unquoted(hazard: Hazard) -> Hazard:
    return hazard.model_copy(update={"hazard": hazard.hazard.partition(QUOTE)[0]})


@lru_cache(maxsize=1024)
def _words(line: str) -> frozenset[str]:
    return frozenset(
        stem(word) for word in re.findall(r"\w+", _WHEN.sub(" ", line.casefold())) if word not in _IDLE
    )


def _nearly(taught: str, line: str) -> bool:
    old, new = _words(taught), _words(line)
    if any(word in _TURNING or not word.isalpha() for word in old ^ new):
        return False
    return max(len(old - new), len(new - old)) <= min(2, len(old) // _WORDS_A_CHANGE)
