"""Listens to the hub, and holds all that a page shows."""

import json
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from monitor.core.batch import Batch, Problem
from monitor.core.effects import Alert, Assessed, Blind, Suppressed
from monitor.core.inputs import Observed
from monitor.core.types import Observation, Query, Usage
from monitor.engine.hub import Hub
from monitor.journal.marks import Mark
from monitor.web.alerts import Alerts, Card
from monitor.web.pages import Pages
from monitor.web.ring import Ring
from monitor.web.streams import RECALLED, StreamView
from monitor.web.timeline import window_id

MAX_SHOWN = 100  # Streams. Those heard from longest ago give way, and are only counted.
PICTURE_BYTES = 64_000_000
WINDOW_BYTES = 16_000_000
_RECALLED_ENTRIES = 5000
_PROBLEMS = 20


class Dashboard:
    def __init__(self, hub: Hub, reword: Callable[[str], str] = str) -> None:
        """`reword` makes a problem's message fit for the page."""
        self.hub = hub
        self._reword = reword
        self.pages = Pages()
        self.alerts = Alerts(hub.journal)
        self.windows = Ring(WINDOW_BYTES)  # As JSON: what was sent, and what came back.
        self._pictures = Ring(PICTURE_BYTES)
        self._streams: dict[str, StreamView] = {}
        self._problems: deque[dict[str, Any]] = deque(maxlen=_PROBLEMS)
        self._problem_count = 0
        self._usage: dict[int, Usage] = {}  # By minute.
        for entry in hub.journal.entries(RECALLED, newest=_RECALLED_ENTRIES) if hub.journal else ():
            self._view(entry.stream).recall(entry)

    def hear(self, batch: Batch) -> None:
        now, view = time.time(), self._view(batch.stream)
        view.hear(batch, now)
        if isinstance(batch.happened, Observed):
            self._keep_pictures(batch, batch.happened.observation)
        for effect in batch.effects:
            match effect:
                case Query():
                    self._keep_window(batch, effect, {"assessment": None, "suppressed": []})
                case Assessed(query=query, assessment=assessment):
                    held = [e.model_dump() for e in batch.effects if isinstance(e, Suppressed)]
                    self._keep_window(
                        batch, query, {"assessment": assessment.model_dump(), "suppressed": held}
                    )
                    self._spend(assessment.usage, now)
                case Alert():
                    self._keep_pictures(batch, *effect.evidence)
                    self.alerts.add(card := Card(effect, batch.epoch, now, view.delay(effect, now)))
                    self.pages.send("alert", effect.id, card.render, urgent=True)
        urgent = any(isinstance(effect, Blind) for effect in batch.effects)
        self.pages.send("stream", view.name, partial(self._render, view), urgent=urgent)

    def problem(self, problem: Problem) -> None:
        self._problem_count += 1
        message = self._reword(problem.message)
        self._problems.append({"source": problem.source, "message": message, "at": time.time()})
        self.pages.send("problems", "", self._render_problems)

    def mark(self, alert_id: str, mark: Mark | None) -> bool:
        """Returns whether there is such an alert."""
        stored = self.hub.mark(alert_id, mark)
        if (card := self.alerts.cards.get(alert_id)) is not None:
            card.mark = mark
            self.pages.send("alert", alert_id, card.render, urgent=True)
        return stored or card is not None

    def picture(self, key: str, alert_id: str | None) -> bytes | None:
        """A frame, masked as the model got it. Only an alert's evidence outlasts the ring."""
        newest = dict(view.picture for view in self._streams.values() if view.picture)
        jpeg = self._pictures.get(key) or newest.get(key)
        if jpeg is None and alert_id is not None and self.hub.journal is not None:
            return self.hub.journal.picture(alert_id, key)
        return jpeg

    def snapshot(self) -> dict[str, Any]:
        return {
            "now": time.time(),
            "streams": [self._render(view) for view in self._streams.values()],
            "alerts": [card.render() for card in self.alerts.cards.values()],
            "problems": self._render_problems(),
        }

    def pulse(self) -> dict[str, Any]:
        now = time.time()
        unshown = [status for name, status in self.hub.board.streams.items() if name not in self._streams]
        hour = sum((usage for minute, usage in self._usage.items() if minute >= now // 60 - 60), Usage())
        return {
            "now": now,
            "hour": hour.model_dump(),
            "unshown": len(unshown),
            "unshown_blind": sum(status.blind is not None for status in unshown),
        }

    def _view(self, name: str) -> StreamView:
        view = self._streams.pop(name, None) or StreamView(name)
        self._streams[name] = view
        if len(self._streams) > MAX_SHOWN:
            del self._streams[gone := next(iter(self._streams))]
            self.pages.send("stream", gone, lambda: {"name": gone, "state": "gone"})
        return view

    def _render(self, view: StreamView) -> dict[str, Any]:
        return view.render(self.hub.board.streams.get(view.name))

    def _render_problems(self) -> dict[str, Any]:
        return {"count": self._problem_count, "newest": list(self._problems)}

    def _keep_pictures(self, batch: Batch, *observations: Observation) -> None:
        for seen in observations:
            if seen.frame is not None and seen.frame in batch.pictures:
                self._pictures.put(seen.frame, batch.pictures[seen.frame])

    def _keep_window(self, batch: Batch, query: Query, outcome: dict[str, Any]) -> None:
        self._keep_pictures(batch, *query.window)
        body = json.dumps({"query": query.model_dump(), **outcome})
        self.windows.put(window_id(batch.stream, batch.epoch, query.number), body.encode())

    def _spend(self, usage: Usage, now: float) -> None:
        minute = int(now // 60)
        self._usage[minute] = self._usage.get(minute, Usage()) + usage
        if len(self._usage) > 61:
            del self._usage[min(self._usage)]
