"""Home Assistant as a live source, over its WebSocket API. All of its entities are one stream."""

import json
import logging
import math
import os
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

from websockets.exceptions import InvalidHandshake, WebSocketException
from websockets.sync.client import ClientConnection, connect

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, CaughtUp, Item, Outage, Reading
from monitor.core.signals.kinds import guess
from monitor.core.signals.states import meaning
from monitor.sources.broker_address import parse_address
from monitor.sources.signals.hubs import entity_signal
from monitor.steady import steady

TOKEN = "HOME_ASSISTANT_TOKEN"
_PORTS = {"homeassistant": 8123, "homeassistants": 8123}
_REGISTRIES = ("area", "device", "entity")
_POLL = 0.2  # Seconds for which a stop may wait.
_PAUSE = 1.0  # Between tries to connect.
_REFUSED_PAUSE = 60.0  # Home Assistant bans an address that keeps trying a wrong token.
_PING = 5.0  # A connection that has died in silence shows within twice this.
_ANSWER = 30.0
_LONGEST_GAP = 86_400.0
_RECORDER_LAG = 7.0  # Its history is written every 5 s, so the end of a gap is asked for again.
# The library would log a traceback for each lost connection, and the token among its debugging lines.
_SILENT = logging.Logger("websockets", logging.CRITICAL)


class _Refused(Exception):
    """Home Assistant said no to a command."""


class _Change(NamedTuple):
    time: float  # Unix time, by the hub's clock.
    entity: str
    state: str
    attributes: dict[str, Any]

    @classmethod
    def of(cls, state: dict[str, Any]) -> "_Change":
        at = datetime.fromisoformat(state.get("last_updated") or state["last_changed"]).timestamp()
        return cls(at, state["entity_id"], state["state"], state.get("attributes") or {})


class _Commands:
    """Commands and their answers. Events that come meanwhile are kept, in order."""

    def __init__(self, socket: ClientConnection, stop: threading.Event) -> None:
        self._socket, self._stop, self._ids = socket, stop, count(1)
        self.events: list[dict[str, Any]] = []

    def ask(self, command: str, **fields: object) -> Any:
        number, deadline = next(self._ids), steady() + _ANSWER
        self._socket.send(json.dumps({"id": number, "type": command, **fields}))
        while (message := self.receive()).get("id") != number or message["type"] != "result":
            if self._stop.is_set() or steady() > deadline:
                raise _Refused(f"no answer to {command}")
        if not message["success"]:
            raise _Refused(f"{command} was refused")
        return message["result"]

    def receive(self) -> dict[str, Any]:
        """The next message, or an empty one if none comes soon."""
        try:
            message: dict[str, Any] = json.loads(self._socket.recv(_POLL))
        except TimeoutError:
            return {}
        if message["type"] == "event":
            self.events.append(message["event"])
        return message


class HomeAssistant:
    """For homeassistant://HOST:PORT. Its position is the hub's time of the newest change that was given."""

    name, live, open_ended = "home", True, False

    def __init__(self, url: str, *, tls: ssl.SSLContext | None = None) -> None:
        address = parse_address(url, _PORTS, "Home Assistant's address", credentials=False)
        self._token = os.environ.get(TOKEN, "").strip()
        if not self._token:
            raise InputError(f"set {TOKEN} to a long-lived access token, from your Home Assistant profile")
        self.key, self.epoch, self._tls = address.url, str(time.time_ns()), tls
        self._url = f"{address.url.replace('homeassistant', 'ws', 1)}/api/websocket"
        self._position: float | None = None
        self._registry: dict[str, tuple[str | None, str | None]] = {}  # Each entity's area and category.
        self._newest: dict[str, _Change] = {}

    def resume(self, position: str) -> None:
        with suppress(ValueError):
            self._position = float(position)

    def read(self, stop: threading.Event) -> Iterator[Item]:
        told = None
        while not stop.is_set():
            cause, pause = "Home Assistant can't be reached", _PAUSE
            try:
                # With no proxy, whatever the environment says: the token goes to the hub alone.
                with connect(
                    self._url,
                    ssl=self._tls,
                    proxy=None,
                    logger=_SILENT,
                    max_size=None,
                    open_timeout=_PING,
                    ping_interval=_PING,
                    ping_timeout=_PING,
                    close_timeout=_POLL,
                ) as socket:
                    socket.recv(_ANSWER)
                    socket.send(json.dumps({"type": "auth", "access_token": self._token}))
                    if json.loads(socket.recv(_ANSWER))["type"] != "auth_ok":
                        cause, pause = f"Home Assistant refused the token in {TOKEN}", _REFUSED_PAUSE
                    else:
                        for item in self._follow(_Commands(socket, stop), stop):
                            told = None
                            yield item
            except ssl.SSLError as error:
                cause = f"TLS with Home Assistant failed ({error.reason})"
            except _Refused as error:
                cause = f"Home Assistant can't be read: {error}"
            except (InvalidHandshake, ValueError, LookupError, TypeError):
                cause = "the server did not answer as Home Assistant does"
            except (OSError, WebSocketException):
                pass
            if cause != told and not stop.is_set():
                yield Outage(told := cause)
            stop.wait(pause)

    def _follow(self, hub: _Commands, stop: threading.Event) -> Iterator[Item]:
        hub.ask("subscribe_events", event_type="state_changed")  # First, so that no change falls between.
        for registry in _REGISTRIES:
            hub.ask("subscribe_events", event_type=f"{registry}_registry_updated")
        self._read_registries(hub)
        states = [_Change.of(state) for state in hub.ask("get_states")]
        known, self._newest = self._newest, {state.entity: state for state in states}
        since, until = self._position, max((state.time for state in states), default=0.0)
        early = [_Change.of(new) for event in hub.events if (new := event["data"].get("new_state"))]
        gap = {change[:3]: change for change in early if change.time <= until}
        try:
            gap |= self._history(hub, since, until)
        except _Refused as error:
            yield BadInput("Home Assistant's history", f"{error}, so changes during the gap may be lost")
            since = None
        for change in sorted(gap.values(), key=lambda change: change.time):
            at = Reading(min(change.time, steady()), utc=True)
            yield from self._readings(change, at, position=repr(change.time))
        removed = [
            was._replace(state="unavailable") for was in known.values() if was.entity not in self._newest
        ]
        yield from self._present([*states, *removed], Reading(steady(), utc=True))
        self._position = max(until, self._position or 0.0)
        yield CaughtUp(repr(self._position))
        given, look_again = {*gap, *(state[:3] for state in states)}, steady() + _RECORDER_LAG
        while not stop.is_set():
            if not hub.events:
                hub.receive()
            yield from self._live(hub, given)
            if look_again <= steady():
                look_again, start = math.inf, since and max(since, until - 10 * _RECORDER_LAG)
                with suppress(_Refused):
                    late = [c for key, c in self._history(hub, start, until).items() if key not in given]
                    yield from (one for change in late for one in self._readings(change, Reading()))
                    yield from self._present([self._newest[e] for e in {c.entity for c in late}], Reading())

    def _live(self, hub: _Commands, given: set[tuple[float, str, str]]) -> Iterator[Reading]:
        events, hub.events = hub.events, []
        for data in (event["data"] for event in events if event["event_type"] == "state_changed"):
            before = self._newest.get(entity := data["entity_id"])
            if data["new_state"] is not None:
                change = _Change.of(data["new_state"])
            else:  # It was removed, perhaps only while its integration is loaded again.
                change = _Change(
                    self._position or 0.0, entity, "unavailable", before.attributes if before else {}
                )
            if change[:3] not in given:
                self._newest[entity], self._position = change, change.time
                if before is None or self._signal(before) != self._signal(change):
                    yield from self._readings(change, Reading(), position=repr(change.time))
        if any(event["event_type"] != "state_changed" for event in events):
            known = self._registry
            self._read_registries(hub)
            moved = [
                c for entity, c in self._newest.items() if known.get(entity) != self._registry.get(entity)
            ]
            yield from self._present(moved, Reading())

    def _read_registries(self, hub: _Commands) -> None:
        try:
            areas, devices, entities = (hub.ask(f"config/{one}_registry/list") for one in _REGISTRIES)
        except _Refused:
            return  # Without its `config` integration there are no areas, but alarms must still be heard.
        names = {area["area_id"]: area["name"] for area in areas}
        placed = {device["id"]: device.get("area_id") for device in devices}
        placed = {one["id"]: one.get("area_id") or placed.get(one.get("parent_device_id")) for one in devices}
        self._registry = {
            one["entity_id"]: (
                names.get(one.get("area_id") or placed.get(one.get("device_id"))),
                one.get("entity_category"),
            )
            for one in entities
        }

    def _history(self, hub: _Commands, since: float | None, until: float) -> dict[Any, _Change]:
        """The changes after `since`, by time, entity and state. Each entity's are in order."""
        changes = []
        for events in (False, True):  # Only an event entity needs the attributes that it had then.
            entities = [entity for entity in self._newest if entity.startswith("event.") == events]
            if since is None or since >= until or not entities:
                continue
            history = hub.ask(
                "history/history_during_period",
                start_time=datetime.fromtimestamp(max(since, until - _LONGEST_GAP), UTC).isoformat(),
                entity_ids=entities,
                include_start_time_state=False,
                significant_changes_only=False,
                no_attributes=not events,
            )
            changes += [
                _Change(
                    round(row["lu"], 6), entity, row["s"], row.get("a") or self._newest[entity].attributes
                )
                for entity, rows in history.items()
                for row in rows
            ]
        return {change[:3]: change for change in changes if (since or 0.0) < change.time <= until}

    def _present(self, states: list[_Change], at: Reading) -> Iterator[Reading]:
        """States that merely hold. Words that some entity has long shown are no news for a model."""
        for one in (one for state in states for one in self._readings(state, at)):
            if not meaning(one.state or "").prose or guess(
                one.entity or "", one.device_class, one.entity_name
            ):
                yield replace(one, recalled=True)

    def _readings(self, change: _Change, at: Reading, position: str | None = None) -> Iterator[Reading]:
        reading = self._signal(change, at)
        if not (reading.device_class in ("config", "diagnostic") and meaning(change.state).prose):
            yield replace(reading, position=position)

    def _signal(self, change: _Change, at: Reading | None = None) -> Reading:
        area, category = self._registry.get(change.entity, (None, None))
        # Here a button or a switch is declared as such, whatever it is called.
        domain, attributes = change.entity.partition(".")[0], change.attributes
        category = "config" if domain == "button" else category
        attributes = {"device_class": "switch", **attributes} if domain == "switch" else attributes
        at = replace(at or Reading(), location=area)
        return entity_signal(at, change.entity, change.state or "unknown", attributes, category)
