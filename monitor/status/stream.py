"""What is true of one stream."""

from dataclasses import dataclass, field
from typing import Literal

from monitor.core import effects, inputs
from monitor.core.policies.lessons import MAX_LESSONS, Lesson, lines_of
from monitor.core.scene import UNTAUGHT
from monitor.core.signals.tracked import SignalState
from monitor.core.step import Step
from monitor.core.types import SEVERITIES, Hazard, Query, Severity, Usage
from monitor.journal.entries import AssessmentOutline, Entry, Mark
from monitor.status.timeline import Timeline, window_id

GRACE = 2.0  # Seconds for which input may wait before the last "clear" stops speaking for the stream.
_USUAL_DELAY = 5.0  # Seconds. A slower model keeps a camera waiting, even if it is always that slow.
DEAF = 0.9  # A person's threshold from which hardly any alert gets through.

# The worst first. Only "clear" is green.
Standing = Literal["blind", "missed", "earlier", "ended", "hazard", "silenced", "waiting", "clear", "idle"]


@dataclass
class Counts:
    """Of this run alone."""

    observations: int = 0
    queries: int = 0
    alerts: dict[Severity, int] = field(default_factory=lambda: dict.fromkeys(SEVERITIES, 0))
    suppressed: int = 0
    unassessed: int = 0
    missed: int = 0
    skipped: int = 0
    usage: Usage = field(default_factory=Usage)


@dataclass
class StreamStatus:
    """Entries make it, whether they come live or from the journal. Steps add only what a restart ends."""

    name: str
    running: bool = False  # In this run. Otherwise it is known from the journal alone.
    epoch: str | None = None
    ended: bool = False
    causes: dict[str, str] = field(default_factory=dict)  # Of blindness, by key.
    missed: int = 0  # Observations and unreadable parts that nobody has dismissed.
    missed_cause: str | None = None
    kept: int = 0  # Those of them that a restart will assess.
    threshold: float | None = None
    watch_for: str = ""
    silences: dict[str | None, float] = field(default_factory=dict)  # When each ends, by hazard.
    lessons: dict[str, Lesson] = field(default_factory=dict)  # By the alert's id, oldest first.
    timeline: Timeline = field(default_factory=Timeline)
    heard_at: float = 0.0
    time: float = 0.0  # Its own, when it was last heard of.
    delay: float | None = None  # Seconds that the last assessment took.
    counts: Counts = field(default_factory=Counts)
    asked_at: float | None = None  # Of the query in flight, by the steady clock.
    _unlooked: dict[int, float] = field(default_factory=dict)  # When each waiting log event came, likewise.
    _stale: bool = False  # Something has come, and no look at the stream as it now is.
    signals: SignalState | None = None  # Its signals, if its Watcher is in this process.
    _signal_hazard: bool = False
    _signalled: bool = False  # A signal is looked at as it comes.
    _zone_hazard: bool = False  # In the newest frame, whatever the model found.
    untaught: tuple[str, ...] = ()  # The newest frame's zones that still lack examples.

    @property
    def blind(self) -> str | None:
        """All that keeps the monitor from looking, in words."""
        return "; ".join(self.causes.copy().values()) or None

    @property
    def is_silenced(self) -> bool:
        return bool(self.silences) or (self.threshold or 0.0) >= DEAF

    def mark(self, alert: effects.Alert, mark: Mark | None) -> None:
        self.lessons.pop(alert.id, None)
        if mark == "false_alarm" and (lines := lines_of(alert.evidence)):
            hazard = Hazard(**alert.model_dump(include={"hazard", "severity", "rule"}))
            self.lessons[alert.id] = Lesson(alert=alert.id, hazard=hazard, lines=lines)

    def teaching(self) -> inputs.Teach:
        """The newest lessons, which are those in force."""
        return inputs.Teach(lessons=tuple(self.lessons.values())[-MAX_LESSONS:])

    def standing(self, now: float) -> Standing:
        """Clear means: all that arrived was looked at, nothing was found, and alerts are on."""
        if self.blind is not None and self.running and not self.ended:
            return "blind"
        if self.missed:
            return "missed"
        if not self.running or self.ended:
            return "ended" if self.running else "earlier"
        found = self.timeline.last_look and self.timeline.last_look.kind
        if found in ("alert", "suppressed") or self._zone_hazard or self._signal_hazard:
            return "hazard"
        if self.is_silenced:
            return "silenced"
        # While anything moves, a camera always has a query in flight. It is late only if slower than usual.
        answer_due = (self.asked_at or now) + min(self.delay or 0.0, _USUAL_DELAY)
        if self._stale or now - min(answer_due, next(iter(self._unlooked.values()), now)) > GRACE:
            return "waiting"
        looked = found in ("clear", "doubtful", "ongoing") or (self._signalled and not found)
        return "clear" if looked and not self.untaught else "idle"

    def begin(self, epoch: str, at: float) -> None:
        """Another run of the stream starts, or the same one after a restart."""
        if self.ended and epoch != self.epoch:
            self.timeline.clear()
        elif self.epoch is not None:
            self.timeline.interrupt(self.heard_at, at)
        self.epoch, self.ended, self.causes, self.threshold, self.silences = epoch, False, {}, None, {}
        self.asked_at, self._unlooked = None, {}
        self._signal_hazard = self._signalled = False
        self.watch_for = ""

    def hear(self, step: Step, at: float, now: float) -> None:
        """Take in what no entry records. It comes before the step's entries."""
        self.heard_at, self.signals = at, step.state.signals
        match step.happened:
            case inputs.Observed(observation=seen) if seen.bare:
                self.counts.observations += 1
                self.ended, self._signalled = False, True
            case inputs.Observed(observation=seen):
                self.counts.observations += 1
                self.ended = False
                self._stale |= self.timeline.last_look is None or bool(seen.frame and self.blind)
                self._zone_hazard = any(fact.dangerous for fact in seen.zones)
                self.untaught = tuple(fact.name for fact in seen.zones if fact.cause == UNTAUGHT)
                if seen.frame is None:
                    self._unlooked[seen.index] = now
            case inputs.Restarted():
                self._signalled = bool(self.signals and self.signals.own)  # They hold until they change.
            case inputs.Lost():
                self.ended = False
            case inputs.End(stopped=True):
                self.asked_at, self.ended = None, True
        for effect in step.effects:
            match effect:
                case Query():
                    self.counts.queries += 1
                    self.asked_at = now
                case effects.Assessed(query=query, assessment=assessment):
                    self.asked_at = None
                    if assessment.cause is None:
                        self._stale = False
                        self._settle(query.fresh)
                case effects.Missed(indexes=indexes):
                    self._settle(indexes)

    def apply(self, entry: Entry, run: str) -> None:
        """`run` tells apart windows that two runs of one file number alike."""
        at, counts, timeline = entry.stored_at, self.counts, self.timeline
        self.heard_at, self.time = at, entry.fact.time
        match fact := entry.fact:
            case AssessmentOutline():
                counts.unassessed += fact.cause is not None
                counts.usage += fact.usage
                self.delay = fact.latency
                timeline.answer(self.window(run, fact.query), fact, at, sensor_hazard=self._signal_hazard)
            case effects.Alert():
                counts.alerts[fact.severity] += 1
                timeline.alert(self.window(run, fact.query), fact, at)
            case effects.Suppressed():
                counts.suppressed += 1
                timeline.hold(self.window(run, fact.query), fact, at)
            case effects.Ongoing():
                self._signal_hazard = fact.hazard
            case effects.Skipped():
                counts.skipped += fact.count
            case effects.Blind():
                if fact.down is not None:
                    self.missed, self.kept = max(0, self.missed - self.kept), 0
                self.causes[fact.key], self.ended = fact.cause, False
                timeline.go_blind(self.blind or "", at)
            case effects.PartlyRecovered():
                self.causes.pop(fact.key, None)
            case effects.Recovered():
                self.causes = {}
                timeline.recover(at)
            case effects.Missed():
                counts.missed += len(fact.indexes)
                self.kept += len(fact.indexes) if fact.kept else 0
                self._miss(len(fact.indexes), fact.cause)
            case effects.Unread():
                self._miss(1, fact.cause)
            case effects.Adjusted():
                self.threshold, self.watch_for = fact.threshold, fact.watch_for
                self.silences = {silence.hazard: at + silence.until - fact.time for silence in fact.silences}
            case effects.Ended():
                self.ended = True
                timeline.recover(at)
                if self.blind is not None and not self.missed:  # Its source broke off.
                    self._miss(1, self.blind)
            case effects.Dismissed():
                self.missed, self.kept, self.missed_cause = 0, 0, None
                standing = self.causes.items() if self.running and not self.ended else ()
                self.causes = {key: cause for key, cause in standing if key not in fact.keys}
                if not self.causes:
                    timeline.recover(at)

    def was_blind(self, cause: str, since: float, until: float) -> None:
        """Note a stretch that could only be known once it was over."""
        if not self.causes and not self.ended:
            self.timeline.go_blind(cause, since)
            self.timeline.recover(until)

    def window(self, run: str, number: int) -> str:
        return window_id(run, self.name, self.epoch or "", number)

    def _miss(self, count: int, cause: str) -> None:
        self.missed, self.missed_cause = self.missed + count, cause

    def _settle(self, indexes: tuple[int, ...]) -> None:
        for index in indexes:
            self._unlooked.pop(index, None)
