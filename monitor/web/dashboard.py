"""Renders the status for the page, and holds the frames and windows that it may ask for."""

import asyncio
import json
import time
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from monitor.core.effects import Alert, Assessed, Blind, Suppressed
from monitor.core.errors import Problem
from monitor.core.inputs import Observed
from monitor.core.step import Step
from monitor.core.types import Observation, Query
from monitor.engine.hub import Hub
from monitor.journal.entries import Mark
from monitor.perception.zone_models import Zoning
from monitor.status.alerts import Card
from monitor.status.banner import banner
from monitor.status.stream import Standing
from monitor.status.timeline import window_id
from monitor.steady import steady
from monitor.web.pages import Pages
from monitor.web.streams import StreamView, describe_alert, describe_zone

MAX_SHOWN = 100  # Streams. Those heard from longest ago give way, and are only counted.
PICTURE_BYTES = 64_000_000
WINDOW_BYTES = 16_000_000


class RecentCache:
    """Holds the values that were put last, up to a number of bytes. It never writes to disk."""

    def __init__(self, limit: int) -> None:
        self._room = limit
        self._values: OrderedDict[str, bytes] = OrderedDict()

    def get(self, key: str) -> bytes | None:
        return self._values.get(key)

    def put(self, key: str, value: bytes) -> None:
        self._room += len(self._values.pop(key, b"")) - len(value)
        self._values[key] = value
        while self._room < 0:
            self._room += len(self._values.popitem(last=False)[1])


class Dashboard:
    def __init__(self, hub: Hub, reword: Callable[[str], str] = str, zoning: Zoning | None = None) -> None:
        """`reword` makes a problem's message fit for the page."""
        self.hub = hub
        self._status = hub.status
        self._reword = reword
        self._zoning = zoning
        self.pages = Pages()
        self.windows = RecentCache(WINDOW_BYTES)  # As JSON: what was sent, and what came back.
        self._pictures = RecentCache(PICTURE_BYTES)
        self._streams: dict[str, StreamView] = {}
        self._shown: dict[str, Standing] = {}  # As last sent. Time alone can change them.
        self._delays: dict[str, float | None] = {}  # Of the alerts that this run saw come.
        for stream in sorted(self._status.streams.values(), key=lambda stream: stream.heard_at):
            self._view(stream.name)

    def hear(self, step: Step) -> None:
        now, name = time.time(), step.state.stream
        if name not in self._status.streams:  # It is news of the monitor itself.
            return
        (view := self._view(name)).hear(step, now)
        if isinstance(step.happened, Observed):
            self._keep_pictures(step, step.happened.observation)
        for effect in step.effects:
            match effect:
                case Query():
                    self._keep_window(step, effect, {"assessment": None, "suppressed": []})
                case Assessed(query=query, assessment=assessment):
                    held = [e.model_dump() for e in step.effects if isinstance(e, Suppressed)]
                    self._keep_window(
                        step, query, {"assessment": assessment.model_dump(), "suppressed": held}
                    )
                case Alert():
                    self._keep_pictures(step, *effect.evidence)
                    self._delays = {
                        key: delay for key, delay in self._delays.items() if key in self._status.cards
                    }
                    self._delays[effect.id] = view.delay(effect, now)
                    self._send_card(effect.id)
        self._send_stream(name, urgent=any(isinstance(effect, Blind) for effect in step.effects))

    def problem(self, problem: Problem) -> None:
        self.pages.send("problems", "", self._render_problems)

    def marked(self, alert_id: str, mark: Mark | None) -> None:
        self._send_card(alert_id)
        if (alert := self.hub.alert(alert_id)) is not None and alert.stream in self._streams:
            self._send_stream(alert.stream)  # For its lessons.

    def refresh(self, stream: str) -> None:
        if stream in self._streams:
            self._send_stream(stream)

    def live_picture(self, stream: str) -> bytes | None:
        return self._streams[stream].live_picture() if stream in self._streams else None

    async def picture(self, key: str, alert_id: str | None) -> bytes | None:
        """A frame, masked as the model got it. Only an alert's evidence outlasts the ring."""
        newest = dict(view.picture for view in self._streams.values() if view.picture)
        jpeg = self._pictures.get(key) or newest.get(key)
        if jpeg is None and alert_id is None:
            cards = self._status.cards.items()
            alert_id = next(
                (id_ for id_, card in cards if key in (o.frame for o in card.alert.evidence)), None
            )
        if jpeg is None and alert_id is not None:
            return await asyncio.to_thread(self.hub.picture, alert_id, key)
        return jpeg

    def snapshot(self) -> dict[str, Any]:
        return {
            "now": time.time(),
            "banner": self._render_banner(),
            "streams": [self._render(name) for name in self._streams],
            "alerts": [self._render_card(card) for card in self._status.cards.values()],
            "problems": self._render_problems(),
        }

    def pulse(self) -> dict[str, Any]:
        standings = self._status.standings()
        for name in self._streams:
            if standings[name] != self._shown.get(name):
                self._send_stream(name)
        return {
            "now": time.time(),
            "banner": self._render_banner(),
            "open": [key for key, card in self._status.cards.items() if card.open],
            "unshown_alerts": len(self._status.cards.unshown),
            "hour": self._status.last_hour().model_dump(),
            "unshown": sum(name not in self._streams for name in self._status.running()),
        }

    def _view(self, name: str) -> StreamView:
        view = self._streams[name] = self._streams.pop(name) if name in self._streams else StreamView()
        if len(self._streams) > MAX_SHOWN:
            # One that has missed input stays, if it can, since only its card can dismiss that.
            gone = min(list(self._streams)[:-1], key=lambda other: bool(self._status.streams[other].missed))
            del self._streams[gone]
            self._shown.pop(gone, None)
            self.pages.send("stream", gone, lambda: {"name": gone, "state": "gone"})
        return view

    def _send_stream(self, name: str, *, urgent: bool = False) -> None:
        self.pages.send("stream", name, partial(self._render, name), urgent=urgent)
        self.pages.send("banner", "", self._render_banner)

    def _send_card(self, alert_id: str) -> None:
        if (card := self._status.cards.get(alert_id)) is not None:
            self.pages.send("alert", alert_id, partial(self._render_card, card), urgent=True)
            self.pages.send("banner", "", self._render_banner)

    def _render(self, name: str) -> dict[str, Any]:
        status = self._status.streams[name]
        standing = self._shown[name] = status.standing(steady())
        shown = self._streams[name].render(status, standing)
        if self._zoning is not None and shown["frame"]:
            shown["zones"] = [describe_zone(zone) for zone in self._zoning.store.zones(name)]
            shown["masks"] = [mask.corners for mask in self._zoning.store.masks(name)]
        return shown | {"missed_cause": status.missed_cause and self._reword(status.missed_cause)}

    def _render_card(self, card: Card) -> dict[str, Any]:
        alert, delay = card.alert, self._delays.get(card.alert.id)
        return describe_alert(alert) | {
            "window": card.window if alert.query >= 0 else None,  # Zones and conditions ask no model.
            "at": card.at,
            "delay": (alert.time - alert.observed_at or None) if delay is None else delay,
            "mark": card.mark,
            "open": card.open,
            "earlier": card.earlier,
        }

    def _render_banner(self) -> dict[str, str]:
        return banner(self._status)._asdict()

    def _render_problems(self) -> dict[str, Any]:
        newest = [
            {"source": problem.source, "message": self._reword(problem.message), "at": at}
            for at, problem in self._status.problems
        ]
        return {"count": max(self._status.problem_count, len(newest)), "newest": newest}

    def _keep_pictures(self, step: Step, *observations: Observation) -> None:
        for seen in observations:
            if seen.frame is not None and seen.frame in step.pictures:
                self._pictures.put(seen.frame, step.pictures[seen.frame])

    def _keep_window(self, step: Step, query: Query, outcome: dict[str, Any]) -> None:
        self._keep_pictures(step, *query.window)
        window = window_id(self._status.run, step.state.stream, step.state.epoch, query.number)
        self.windows.put(window, json.dumps({"query": query.model_dump(), **outcome}).encode())
