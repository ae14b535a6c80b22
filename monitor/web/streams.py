"""What the page shows of one stream."""

import time
from collections import deque
from typing import Any

from monitor.core.effects import Alert, Assessed
from monitor.core.inputs import Observed
from monitor.core.step import Step
from monitor.core.types import Observation
from monitor.status.stream import Standing, StreamStatus
from monitor.steady import steady

TAIL = 30  # Log events.
MAX_TEXT = 1000  # Characters of an event outside its window's own view.
_ARRIVALS = 2000  # Observations whose time of arrival is remembered; more than wait for a model.


def excerpt(seen: Observation) -> dict[str, Any]:
    shown = seen.model_dump(include={"index", "time", "text", "location", "clock", "frame"})
    for field in ("text", "location"):
        if len(shown[field] or "") > MAX_TEXT:
            shown[field] = shown[field][:MAX_TEXT] + "…"
    return shown


class StreamView:
    """What was lately seen on a stream. How the stream is doing is the status's to say."""

    def __init__(self) -> None:
        self.picture: tuple[str, bytes] | None = None  # The newest frame's key and JPEG.
        self._picture_at = 0.0
        self._tail: deque[dict[str, Any]] = deque(maxlen=TAIL)
        self._arrivals: dict[int, float] = {}  # Unix time, by index.
        self._epoch: str | None = None
        self._newest = -1

    def hear(self, step: Step, at: float) -> None:
        if step.state.epoch != self._epoch:
            self._epoch, self._newest, self._arrivals = step.state.epoch, -1, {}
            self._tail.clear()
        if isinstance(step.happened, Observed):
            self._see(seen := step.happened.observation, step, at)
            self._arrivals[seen.index] = at
            self._arrivals.pop(seen.index - _ARRIVALS, None)
        for effect in step.effects:
            if isinstance(effect, Assessed):
                for seen in effect.query.window:  # A collector may hear of observations in no other way.
                    self._see(seen, step, at)
            elif isinstance(effect, Alert):
                cited = {seen.index for seen in effect.evidence}
                for line in self._tail:
                    line["cited"] |= line["index"] in cited

    def delay(self, alert: Alert, at: float) -> float | None:
        """Seconds since the alert's newest observation came in, by the wall: a file's time stands still."""
        arrived = self._arrivals.get(alert.index)
        return None if arrived is None else max(0.0, at - arrived)

    def render(self, status: StreamStatus, standing: Standing) -> dict[str, Any]:
        look = status.timeline.last_look
        return {
            "name": status.name,
            "state": standing,
            "ended": status.ended or not status.running,
            "blind": status.blind if standing == "blind" else None,
            "missed": status.missed,
            "asked_at": None if status.asked_at is None else status.asked_at - steady() + time.time(),
            "frame_at": self._picture_at,
            "frame": self.picture and self.picture[0],
            "tail": list(self._tail),
            "timeline": [vars(moment) for moment in status.timeline.moments],
            "last_look": look and vars(look),
            "lessons": [
                {"alert": lesson.alert, "hazard": lesson.hazard.hazard, "line": lesson.lines[-1][:MAX_TEXT]}
                for lesson in status.teaching().lessons
            ],
            "threshold": status.threshold,
            "silences": [{"hazard": hazard, "until": until} for hazard, until in status.silences.items()],
        }

    def _see(self, seen: Observation, step: Step, at: float) -> None:
        if seen.index < self._newest:
            return
        if seen.frame is not None and seen.frame in step.pictures:
            self.picture = (seen.frame, step.pictures[seen.frame])
        if seen.index == self._newest:
            return
        if seen.frame is None:
            self._tail.append(excerpt(seen) | {"cited": False})
        else:
            self._picture_at = at
        self._newest = seen.index
