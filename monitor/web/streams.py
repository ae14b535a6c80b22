"""What the page shows of one stream."""

from collections import deque
from typing import Any

from monitor.core.batch import Batch
from monitor.core.effects import Alert, Assessed, Blind, Recovered, Suppressed
from monitor.core.inputs import Observed, Silence, Tune
from monitor.core.types import Observation, Query
from monitor.journal.store import Entry
from monitor.status.board import StreamStatus
from monitor.web.timeline import Timeline, window_id

TAIL = 30  # Log events.
MAX_TEXT = 1000  # Characters of an event outside its window's own view.
_ARRIVALS = 2000  # Observations whose time of arrival is remembered; more than wait for a model.
RECALLED = ("assessed", "alert", "suppressed", "blind", "recovered")


def excerpt(seen: Observation) -> dict[str, Any]:
    shown = seen.model_dump(include={"index", "time", "text", "location", "clock", "frame"})
    for field in ("text", "location"):
        if len(shown[field] or "") > MAX_TEXT:
            shown[field] = shown[field][:MAX_TEXT] + "…"
    return shown


class StreamView:
    def __init__(self, name: str) -> None:
        self.name = name
        self.picture: tuple[str, bytes] | None = None  # The newest frame's key and JPEG.
        self._picture_at = 0.0
        self._timeline = Timeline()
        self._tail: deque[dict[str, Any]] = deque(maxlen=TAIL)
        self._arrivals: dict[int, float] = {}  # Unix time, by index.
        self._epoch: str | None = None
        self._recalled = False
        self._newest = -1
        self._heard_at = 0.0
        self._now = 0.0  # Stream time, at `_heard_at`.
        self._silences: dict[str | None, float] = {}  # The stream time at which each ends, by hazard.
        self._threshold: float | None = None

    def hear(self, batch: Batch, at: float) -> None:
        if self._recalled or batch.epoch != self._epoch:
            self._begin(batch.epoch, at)
        self._heard_at, self._now = at, max(self._now, batch.happened.time)
        match batch.happened:
            case Observed(observation=seen):
                self._see(seen, batch)
                self._arrivals[seen.index] = at
                self._arrivals.pop(seen.index - _ARRIVALS, None)
            case Silence(seconds=seconds, hazard=hazard):
                lasting = self._lasting_silences()
                ends = max(self._now + seconds, lasting.get(hazard, 0))
                self._silences = lasting | {hazard: ends} if seconds else {}
            case Tune(threshold=threshold):
                self._threshold = threshold
        for effect in batch.effects:
            match effect:
                case Query():
                    self._timeline.ask(self._window(effect.number), at)
                case Assessed(query=query):
                    for seen in query.window:  # A collector may hear of observations in no other way.
                        self._see(seen, batch)
                    self._timeline.answer(self._window(query.number), effect.assessment.cause, at)
                case Alert():
                    self._timeline.find(self._window(effect.query), effect.hazard, None)
                    cited = {seen.index for seen in effect.evidence}
                    for line in self._tail:
                        line["cited"] |= line["index"] in cited
                case Suppressed():
                    self._timeline.find(self._window(effect.query), effect.hazard.hazard, effect.why)
                case Blind():
                    self._timeline.go_blind(effect.cause, at)
                case Recovered():
                    self._timeline.recover(at)

    def recall(self, entry: Entry) -> None:
        """Take in what an earlier run left in the journal."""
        body, at = entry.body, entry.stored_at
        if entry.epoch != self._epoch:
            self._begin(entry.epoch, at)
        self._heard_at, self._recalled = at, True
        match entry.type:
            case "assessed":
                self._timeline.answer(self._window(body["query"]), body["cause"], at)
            case "alert":
                self._timeline.find(self._window(body["query"]), body["hazard"], None)
            case "suppressed":
                self._timeline.find(self._window(body["query"]), body["hazard"]["hazard"], body["why"])
            case "blind":
                self._timeline.go_blind(body["cause"], at)
            case "recovered":
                self._timeline.recover(at)

    def delay(self, alert: Alert, at: float) -> float | None:
        """Seconds since the alert's newest observation came in, by the wall: a file's time stands still."""
        arrived = self._arrivals.get(alert.index)
        return None if arrived is None else at - arrived

    def render(self, status: StreamStatus | None) -> dict[str, Any]:
        """`status` is None for a stream of an earlier run."""
        look = self._timeline.last_look
        return {
            "name": self.name,
            "state": status.state if status else "earlier",
            "ended": status is None or status.ended,
            "blind": status and status.blind,
            "missed": status.missed if status else 0,
            "frame_at": self._picture_at,
            "frame": self.picture and self.picture[0],
            "tail": list(self._tail),
            "timeline": [vars(moment) for moment in self._timeline.moments],
            "last_look": look and vars(look),
            "threshold": self._threshold,
            "silences": [
                {"hazard": hazard, "until": self._heard_at + ends - self._now}
                for hazard, ends in self._lasting_silences().items()
            ],
        }

    def _begin(self, epoch: str, at: float) -> None:
        if self._epoch is not None:
            self._timeline.interrupt(self._heard_at, at)
        self._epoch, self._recalled, self._newest, self._now = epoch, False, -1, 0.0
        self._arrivals, self._silences, self._threshold = {}, {}, None
        self._tail.clear()

    def _see(self, seen: Observation, batch: Batch) -> None:
        if seen.index < self._newest:
            return
        if seen.frame is not None and seen.frame in batch.pictures:
            self.picture = (seen.frame, batch.pictures[seen.frame])
        if seen.index == self._newest:
            return
        if seen.frame is None:
            self._tail.append(excerpt(seen) | {"cited": False})
        else:
            self._picture_at = self._heard_at
        self._newest = seen.index

    def _lasting_silences(self) -> dict[str | None, float]:
        return {hazard: ends for hazard, ends in self._silences.items() if ends > self._now}

    def _window(self, number: int) -> str:
        return window_id(self.name, self._epoch or "", number)
