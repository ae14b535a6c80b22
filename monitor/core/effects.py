"""Everything that a Watcher can ask for or report."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from monitor.core.policies.alerting import ActiveSilence
from monitor.core.types import Assessment, Hazard, Observation, Query, Severity, sparse, stored_as

MONITOR = "(monitor)"  # In place of a stream, for a cause of blindness that is the whole monitor's.
STOPPED, PAUSED, JOURNAL = "stopped", "paused", "journal"  # The keys of some of those.


class Assessed(BaseModel, frozen=True):
    """A query and its answer. It comes before the alerts that it raised."""

    type: Literal["assessed"] = "assessed"
    stream: str
    time: float
    query: Query
    assessment: Assessment


class Alert(BaseModel, frozen=True):
    """A hazard that is told to the person. Times are seconds since the stream's first observation."""

    type: Literal["alert"] = "alert"
    id: str
    stream: str
    index: int  # Of the window's newest observation.
    observed_at: float  # Likewise.
    time: float
    severity: Severity
    hazard: str
    reason: str
    advice: str
    confidence: float
    rule: str | None = None
    arrives_in: float | None = sparse(None)  # For a zone's hazard: the seconds that were left.
    clock: str | None = sparse(None)  # For a hazard of signals: the time of day at `time`.
    query: int = 0
    evidence: tuple[Observation, ...] = ()
    about: str | None = None  # The digest of the observation that raised it, by which it is known again.

    def brief(self) -> dict[str, Any]:
        """The documented JSON form: without the evidence."""
        return self.model_dump(mode="json", exclude={"evidence", "about"})


class Suppressed(BaseModel, frozen=True):
    """A hazard that the alerting policy, or a lesson, held back."""

    type: Literal["suppressed"] = "suppressed"
    stream: str
    time: float
    query: int
    hazard: Hazard
    why: Literal["threshold", "silence", "repeat", "budget", "unconfirmed", "taught"]


class Blind(BaseModel, frozen=True):
    """The monitor can't look at this stream, for this cause among any others that stand."""

    type: Literal["blind"] = "blind"
    stream: str
    time: float
    cause: str
    key: str = ""  # Tells the cause from the stream's others, while its words may change.
    down: float | None = None  # Set when the cause is that the monitor did not run for so many seconds.


class PartlyRecovered(BaseModel, frozen=True):
    """One cause of blindness is over, and others remain."""

    type: Literal["partly_recovered"] = "partly_recovered"
    stream: str
    time: float
    key: str
    ended: str  # The cause, in its last words.


class Recovered(BaseModel, frozen=True):
    """The blind stretch that began at `since` is over."""

    type: Literal["recovered"] = "recovered"
    stream: str
    time: float
    since: float


class Missed(BaseModel, frozen=True):
    """These observations were not assessed."""

    type: Literal["missed"] = "missed"
    stream: str
    time: float
    indexes: tuple[int, ...]
    cause: str
    kept: bool | None = None  # True if the next run with this journal and source will assess them.


class Unread(BaseModel, frozen=True):
    """A part of the source could not be read, so nobody knows what it held."""

    type: Literal["unread"] = "unread"
    stream: str
    time: float
    cause: str


class Dismissed(BaseModel, frozen=True):
    """What was missed so far need no longer be shown."""

    type: Literal["dismissed"] = "dismissed"
    stream: str
    time: float
    keys: tuple[str, ...] = sparse(())  # Of the causes of blindness that the person has given up on.


class Adjusted(BaseModel, frozen=True):
    """The silences, the person's threshold and what to watch for, as they hold from now on."""

    type: Literal["adjusted"] = "adjusted"
    stream: str
    time: float
    silences: Annotated[tuple[ActiveSilence, ...], stored_as("silences", "hushes")]
    threshold: float | None
    watch_for: str = sparse("")


class Ongoing(BaseModel, frozen=True):
    """Whether, from now on, any hazard that signals raised is going on."""

    type: Literal["ongoing"] = "ongoing"
    stream: str
    time: float
    hazard: bool


class Ended(BaseModel, frozen=True):
    """The source is over, and nothing of it still waits."""

    type: Literal["ended"] = "ended"
    stream: str
    time: float


class Skipped(BaseModel, frozen=True):
    """Frames that came while the model was busy, and gave way to newer ones."""

    type: Literal["skipped"] = "skipped"
    stream: str
    time: float
    count: int


Notice = Alert | Blind | PartlyRecovered | Recovered | Missed  # What a person must hear of.
# What the journal keeps as it is.
Plain = (
    Alert
    | Suppressed
    | Blind
    | PartlyRecovered
    | Recovered
    | Missed
    | Unread
    | Dismissed
    | Adjusted
    | Ended
    | Skipped
    | Ongoing
)
Effect = Annotated[Query | Assessed | Plain, Field(discriminator="type")]
