"""What the page shows of one stream."""

import time
from collections import deque
from typing import Any

from monitor.core.effects import Alert, Assessed
from monitor.core.inputs import Lost, Observed
from monitor.core.scene import ZoneFact
from monitor.core.step import Step
from monitor.core.types import SIGNAL_RULE, Assessment, Hazard, Observation
from monitor.perception.settings import Zone
from monitor.status.stream import Standing, StreamStatus
from monitor.status.timeline import Moment
from monitor.steady import steady

TAIL = 30  # Log events.
MAX_TEXT = 1000  # Characters of an event outside its window's own view.
_LIVE = 3.0, 10.0  # The newest frame is live for three times the gap before it, but within these seconds.
_ARRIVALS = 2000  # Observations whose time of arrival is remembered; more than wait for a model.


def excerpt(seen: Observation) -> dict[str, Any]:
    shown = seen.model_dump(include={"index", "time", "text", "location", "clock", "frame"})
    for field in ("text", "location"):
        if len(shown[field] or "") > MAX_TEXT:
            shown[field] = shown[field][:MAX_TEXT] + "…"
    return shown


def describe_alert(alert: Alert) -> dict[str, Any]:
    return alert.brief() | {"evidence": [excerpt(seen) for seen in alert.evidence]}


def describe_zone(zone: Zone) -> dict[str, Any]:
    """Its examples are only counted: their paths are the server's."""
    shown = zone.model_dump(exclude={"stream", "safe", "dangerous"}, exclude_none=True)
    counts = {"safe": len(zone.safe), "dangerous": len(zone.dangerous)}
    return shown | counts | {"corners": zone.corners, "guarded": zone.guarded}


class StreamView:
    """What was lately seen on a stream. How the stream is doing is the status's to say."""

    def __init__(self) -> None:
        self.picture: tuple[str, bytes] | None = None  # The newest frame's key and JPEG.
        self._picture_at = self._live_until = 0.0
        self._frame: Observation | None = None  # The newest.
        self._guess: Hazard | None = None  # The likeliest of the last assessment.
        self._said: dict[str, Any] | None = None  # The last answer, in words.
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
        elif isinstance(step.happened, Lost):
            self._live_until = 0.0
        for effect in step.effects:
            if isinstance(effect, Assessed):
                self._guess = max(effect.assessment.hazards, key=lambda h: h.confidence, default=None)
                self._said = _in_words(effect.assessment, step, at) or self._said
                for seen in effect.query.window:  # A collector may hear of observations in no other way.
                    self._see(seen, step, at)
            elif isinstance(effect, Alert):
                cited = {seen.index for seen in effect.evidence}
                for line in self._tail:
                    line["cited"] |= line["index"] in cited

    def live_picture(self) -> bytes | None:
        live = self._frame and self._frame.flaw is None and time.time() < self._live_until
        return self.picture[1] if live and self.picture else None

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
            "live": not status.ended and self.live_picture() is not None,
            "said": self._said,
            "watch_for": status.watch_for,
            "dismissable": _can_dismiss(status) and standing in ("blind", "missed"),
            "scene": self._frame and self._frame.model_dump(include={"tracks", "zones"}),
            "zones": [_as_drawn(fact) for fact in self._frame.zones] if self._frame else [],
            "guess": self._guess and self._guess.model_dump(include={"hazard", "confidence"}),
            "tail": list(self._tail),
            "timeline": [_describe_moment(moment) for moment in status.timeline.moments],
            "last_look": look and _describe_moment(look),
            "lessons": [
                {"alert": lesson.alert, "hazard": lesson.hazard.hazard, "line": lesson.lines[-1][:MAX_TEXT]}
                for lesson in status.teaching().lessons
            ],
            "entities": len(status.signals.own) if status.signals else 0,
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
            self._live_until = at + min(max(3 * (at - self._picture_at), _LIVE[0]), _LIVE[1])
            self._frame, self._picture_at = seen, at
        self._newest = seen.index


def _can_dismiss(status: StreamStatus) -> bool:
    """The other causes of blindness end by themselves, once they are mended."""
    given_up = ("source", SIGNAL_RULE, *(["model"] if status.asked_at is None else []))
    return bool(status.missed) or any(key.startswith(given_up) for key in status.causes)


def _in_words(assessment: Assessment, step: Step, at: float) -> dict[str, Any] | None:
    if assessment.cause is not None:
        return None
    text = assessment.scene or "; ".join(hazard.hazard for hazard in assessment.hazards) or "No hazard."
    return {"at": at, "text": text[:MAX_TEXT], "notes": [note.text for note in step.state.notes]}


def _describe_moment(moment: Moment) -> dict[str, Any]:
    return vars(moment) | {"alerts": len(moment.alerts)}


def _as_drawn(fact: ZoneFact) -> dict[str, Any]:
    """A collector knows a zone only from its frames, which give its bounds."""
    left, top, right, bottom = fact.box
    return {
        "name": fact.name,
        "corners": [(left, top), (right, top), (right, bottom), (left, bottom)],
        "guarded": [],
    }
