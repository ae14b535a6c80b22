"""One stream's windows, alerts and blind stretches, in order."""

import hashlib
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from monitor.core.effects import Alert, Suppressed
from monitor.journal.entries import AssessmentOutline

MAX_MOMENTS = 48
MAX_NOTE = 200  # Characters.
MAX_ALERTS = 1000  # That one folded moment remembers.

# "doubtful" is a hazard under the threshold, or taught to be false. "ongoing" is a window in which the model
# found nothing while a zone's or a sensor's hazard went on. "stopped" is a stretch in which the monitor did
# not run.
Kind = Literal[
    "asked", "clear", "doubtful", "ongoing", "suppressed", "alert", "unassessed", "blind", "stopped"
]
_DISBELIEVED = ("threshold", "taught")
_WEIGHT = ("clear", "doubtful", "ongoing", "unassessed", "suppressed", "alert")


def window_id(run: str, stream: str, epoch: str, number: int) -> str:
    """The page counts back from it to reach the others of a folded moment."""
    return f"{hashlib.sha256(ascii((run, stream, epoch)).encode()).hexdigest()[:20]}-{number}"


@dataclass
class Moment:
    kind: Kind
    at: float  # Unix time.
    until: float | None = None  # None while it lasts.
    window: str | None = None  # Of folded windows, the newest. A zone's or a sensor's hazard has none.
    note: str = ""
    when: str | None = None  # In a file: its own time, since it was all read in one moment.
    count: int = 1
    id: int = 0  # Lets the page keep its place as older moments go.
    alerts: list[tuple[str | None, str]] = field(default_factory=list)  # Each one's window, and its id.


class Timeline:
    """When it is full, old moments fold into one, which shows the gravest. If none can, the oldest goes."""

    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self.last_look: Moment | None = None  # The newest window that has had its answer.
        self._added = 0

    def ask(self, window: str, at: float, when: str | None = None) -> None:
        self._add(Moment("asked", at, window=window, when=when))

    def answer(self, window: str, look: AssessmentOutline, at: float, *, sensor_hazard: bool = False) -> None:
        moment = next((m for m in self.moments if m.window == window and m.kind == "asked"), None)
        if moment is None:
            self._add(moment := Moment("asked", at, window=window))
        ongoing = look.zone_hazard or ("a sensor's hazard" if sensor_hazard else "")
        moment.kind = "unassessed" if look.cause is not None else "ongoing" if ongoing else "clear"
        moment.until, moment.note = at, (look.cause or ongoing)[:MAX_NOTE]
        self.last_look = moment

    def alert(self, window: str, alert: Alert, at: float) -> None:
        """One that does not come from the window just answered gets a moment of its own."""
        if (moment := self._just_answered(window)) is None:
            self._add(moment := Moment("alert", at, at, note=alert.hazard[:MAX_NOTE]))
        _raise_to(moment, "alert", alert.hazard[:MAX_NOTE])
        moment.alerts.append((moment.window, alert.id))

    def hold(self, window: str, held: Suppressed, at: float) -> None:
        """A zone's or a sensor's hazard gets a moment only if the person would else have been told of it."""
        note = f"{held.hazard.hazard[:MAX_NOTE]} ({held.why})"
        if (moment := self._just_answered(window)) is not None:
            _raise_to(moment, "doubtful" if held.why in _DISBELIEVED else "suppressed", note)
        elif held.why in ("silence", "budget"):
            self._add(Moment("suppressed", at, at, note=note))

    def go_blind(self, cause: str, at: float) -> None:
        if (stretch := self._blind_stretch()) is None:
            self._add(stretch := Moment("blind", at))
        stretch.note = cause[:MAX_NOTE]

    def recover(self, at: float) -> None:
        if (stretch := self._blind_stretch()) is not None:
            stretch.until = at

    def interrupt(self, since: float, until: float) -> None:
        """The stream is watched again, by a new run."""
        self.recover(since)
        self.last_look = None
        self._add(Moment("stopped", since, until))

    def clear(self) -> None:
        """Another source has taken the stream's name."""
        self.moments, self.last_look = [], None

    def _just_answered(self, window: str) -> Moment | None:
        moment = self.last_look
        return moment if moment and moment.window == window and moment.kind != "unassessed" else None

    def _blind_stretch(self) -> Moment | None:
        return next((m for m in self.moments if m.kind == "blind" and m.until is None), None)

    def _add(self, moment: Moment) -> None:
        moments = self.moments
        moment.id, self._added = self._added, self._added + 1
        moments.append(moment)
        if len(moments) <= MAX_MOMENTS:
            return
        pairs = [pair for pair in pairwise(moments[: MAX_MOMENTS // 2]) if _can_fold(*pair)]
        if not pairs:  # Nothing is taken from the middle, which would join what was apart.
            moments.remove(next(old for old in moments if old.kind != "blind" or old.until is not None))
            return
        # Those that came out alike first, and alerts last.
        older, newer = min(
            pairs, key=lambda pair: ("alert" in (pair[0].kind, pair[1].kind), pair[0].kind != pair[1].kind)
        )
        _raise_to(newer, older.kind, older.note)
        newer.at, newer.when, newer.count = older.at, older.when, older.count + newer.count
        newer.alerts = (older.alerts + newer.alerts)[-MAX_ALERTS:]
        moments.remove(older)


def _raise_to(moment: Moment, kind: Kind, note: str) -> None:
    if _WEIGHT.index(kind) > _WEIGHT.index(moment.kind):
        moment.kind, moment.note = kind, note


def _can_fold(older: Moment, newer: Moment) -> bool:
    """Windows of one run can, and so can the alerts of one zone's or sensor's hazard."""
    if older.kind not in _WEIGHT or newer.kind not in _WEIGHT:
        return False
    if older.window is None or newer.window is None:
        return (older.window, older.kind, older.note) == (newer.window, newer.kind, newer.note)
    return older.window.rpartition("-")[0] == newer.window.rpartition("-")[0]
