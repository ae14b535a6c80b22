"""Turns a recorded stream's alerts, and what the person said of them, into a scenario's labels."""

from dataclasses import dataclass

from monitor.core.effects import Alert
from monitor.core.types import Query
from monitor.journal.entries import Mark
from monitor.recording.scenario import Label

ALLOWANCE = 5.0  # Seconds after the recorded alert at which another is still in time.
MAX_REPEATS = 600  # Observations by which repeats may lengthen a hazard. The metadata file must stay small.


@dataclass
class _Told:
    label: Label
    onset: int
    index: int  # The alert's.
    until: int
    mark: Mark | None = None


class Labelling:
    """An acknowledged alert is a hazard, a false alarm is quiet, and an unmarked one counts neither way."""

    def __init__(self) -> None:
        self.first = 0  # The index of the first recorded observation. A scenario counts from it.
        self._told: dict[str, _Told] = {}

    def add(self, alert: Alert, query: Query) -> None:
        # Evidence that was assessed before, and passed, is what led up to the hazard and not its onset.
        onset = next((o for o in alert.evidence if o.index in query.fresh), query.window[-1])
        if onset.index < self.first:
            return
        label = Label(
            onset=onset.index - self.first,
            within=round(alert.time - onset.time + ALLOWANCE, 3),
            act=alert.hazard or "a hazard",
            reason=alert.reason,
            severity=alert.severity,
            needs=tuple(o.index - self.first for o in alert.evidence if self.first <= o.index < onset.index),
        )
        index = alert.index - self.first
        self._told[alert.id] = _Told(label, onset.index - self.first, index, index)

    def repeat(self, hazard: str, query: Query) -> bool:
        """A hazard is still in sight: the one in these words, or else the latest. True if a label grew."""
        newest_first = list(reversed(self._told.values()))
        told = next((t for t in newest_first if t.label.act == hazard), next(iter(newest_first), None))
        if told is None or (index := query.window[-1].index - self.first) > told.index + MAX_REPEATS:
            return False
        told.until = index
        return True

    def mark(self, alert_id: str, mark: Mark | None) -> bool:
        """False if the alert is not one of this stream's."""
        if alert_id in self._told:
            self._told[alert_id].mark = mark
        return alert_id in self._told

    def hazards(self) -> tuple[Label, ...]:
        acknowledged = (t for t in self._told.values() if t.mark == "acknowledged")
        return tuple(t.label.model_copy(update={"until": t.until}) for t in acknowledged)

    def other_hazards(self) -> tuple[int, ...]:
        unjudged = {i for t in self._told.values() if t.mark is None for i in range(t.onset, t.until + 1)}
        return tuple(sorted(unjudged - {t.index for t in self._told.values() if t.mark is not None}))
