"""One stream's windows and blind stretches, in order."""

import hashlib
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

MAX_MOMENTS = 48
MAX_NOTE = 200  # Characters.

# "doubtful" is a hazard under the threshold, or taught to be false. "stopped" is a stretch in which the
# monitor did not run.
Kind = Literal["asked", "clear", "doubtful", "suppressed", "alert", "unassessed", "blind", "stopped"]
_DISBELIEVED = ("threshold", "taught")
_WEIGHT = ("clear", "doubtful", "unassessed", "suppressed", "alert")


def window_id(run: str, stream: str, epoch: str, number: int) -> str:
    """The page counts back from it to reach the others of a folded moment."""
    return f"{hashlib.sha256(ascii((run, stream, epoch)).encode()).hexdigest()[:20]}-{number}"


@dataclass
class Moment:
    kind: Kind
    at: float  # Unix time.
    until: float | None = None  # None while it lasts.
    window: str | None = None  # Of folded windows, the newest.
    note: str = ""
    when: str | None = None  # In a file: its own time, since it was all read in one moment.
    count: int = 1
    id: int = 0  # Lets the page keep its place as older moments go.


class Timeline:
    """When it is full, old windows fold into one moment, which shows the gravest of them."""

    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self.last_look: Moment | None = None  # The newest window that has had its answer.

    def ask(self, window: str, at: float, when: str | None = None) -> None:
        self._add(Moment("asked", at, window=window, when=when))

    def answer(self, window: str, cause: str | None, at: float) -> None:
        moment = next((m for m in self.moments if m.window == window and m.kind == "asked"), None)
        if moment is None:
            self._add(moment := Moment("asked", at, window=window))
        moment.kind = "clear" if cause is None else "unassessed"
        moment.until, moment.note = at, (cause or "")[:MAX_NOTE]
        self.last_look = moment

    def find(self, window: str, hazard: str, held: str | None) -> None:
        """Note a hazard in the window that was just answered. `held` says why it raised no alert."""
        kind: Kind = "alert" if held is None else "doubtful" if held in _DISBELIEVED else "suppressed"
        moment = self.last_look
        if moment is None or moment.window != window or moment.kind == "unassessed":
            return
        if _WEIGHT.index(kind) > _WEIGHT.index(moment.kind):
            moment.kind, moment.note = kind, hazard[:MAX_NOTE] + (f" ({held})" if held else "")

    def alert(self, hazard: str, at: float) -> None:
        """Note an alert that came from no window."""
        self._add(Moment("alert", at, at, note=hazard[:MAX_NOTE]))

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

    def _blind_stretch(self) -> Moment | None:
        return next((m for m in self.moments if m.kind == "blind" and m.until is None), None)

    def _add(self, moment: Moment) -> None:
        moments = self.moments
        moment.id = moments[-1].id + 1 if moments else 0
        moments.append(moment)
        if len(moments) <= MAX_MOMENTS:
            return
        pairs = [pair for pair in pairwise(moments[: MAX_MOMENTS // 2]) if _can_fold(*pair)]
        if not pairs:
            moments.remove(
                min(moments[: MAX_MOMENTS // 2], key=lambda old: old.kind == "alert" or not old.until)
            )
            return
        # Those that came out alike first, and alerts last.
        older, newer = min(
            pairs, key=lambda pair: (_gravest(pair).kind == "alert", pair[0].kind != pair[1].kind)
        )
        gravest = _gravest((newer, older))
        newer.kind, newer.note, newer.count = gravest.kind, gravest.note, older.count + newer.count
        newer.at, newer.when = older.at, older.when
        moments.remove(older)


def _can_fold(older: Moment, newer: Moment) -> bool:
    runs = {(moment.window or "").rpartition("-")[0] for moment in (older, newer)}
    return older.kind in _WEIGHT and newer.kind in _WEIGHT and len(runs) == 1


def _gravest(moments: tuple[Moment, Moment]) -> Moment:
    return max(moments, key=lambda moment: _WEIGHT.index(moment.kind))
