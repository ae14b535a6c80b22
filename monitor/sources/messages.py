"""Turns MQTT messages into readings: statestream's, Zigbee2MQTT's, and those of any other topic."""

import json
import re
from collections import defaultdict
from dataclasses import replace

from paho.mqtt.client import topic_matches_sub

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.core.signals.kinds import ALARMS, AVAILABILITY, guess
from monitor.core.signals.states import CALLS, DOMAINS, meaning
from monitor.sources.logs.json_events import load_object, text_of
from monitor.sources.logs.records import is_event, read_record
from monitor.sources.logs.splitting import check_text
from monitor.sources.logs.times import Calendar
from monitor.sources.signals.hubs import ATTRIBUTES, entity_signal
from monitor.sources.signals.states import is_state, signal, split_signal
from monitor.sources.signals.zigbee import DeclaredDevice, declared_devices, device_values

_NOW = Reading()
_HOME_ASSISTANT = "homeassistant/status"  # Its last will.
_USUAL_BASES = ("ha", "homeassistant")
_ATTRIBUTES_WAIT = 1.0  # Seconds. Statestream sends a state first, and then what the entity is.
_PICTURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"RIFF")
_BRIDGE = re.compile(
    r"(.+?)/bridge/(state|devices|info|log|logging|groups|definitions|extensions|converters|event|health"
    r"|config|request|response)(?:/.*)?"
)
_ORDER = re.compile(r"(?:^|/)(?:set|get|cmnd|command)(?:/|$)")  # An order is not yet a fact.
# One device's several topics, such as stat/oven/RESULT and tele/oven/STATE.
_SAME_DEVICE = re.compile(r"^(?:stat|tele)/|/(?:state|STATE|RESULT|SENSOR|POWER)$")
_HEALTH = ("availability", "available", "status", "LWT")


class MessageReader:
    """Reads one subscription's messages, and remembers what they declared. Only our events have a time."""

    def __init__(self, subscription: str) -> None:
        self._subscription, self._root = subscription, root_of(subscription)
        # Of statestream: its bases, the one whose entities go by their bare ids, and the rest by topic.
        self._bases: set[str] = set(_USUAL_BASES)
        self._home: str | None = None
        self._home_spoke = False
        self._attributes: defaultdict[str, dict[str, object]] = defaultdict(dict)
        self._states: dict[str, str] = {}
        self._held: dict[
            str, tuple[float, list[tuple[str, bool]]]
        ] = {}  # Since when; states, and if retained.
        # Of other devices, by name.
        self._declared: dict[str, DeclaredDevice] = {}
        self._listed: dict[str, set[str]] = {}  # By bridge, its devices in the subscription.
        self._values: defaultdict[str, dict[str | None, Reading]] = defaultdict(dict)
        self._offline: set[str] = set()
        # A hub outside the subscription counts only once something has come from it.
        self._hubs: dict[str, Reading] = {}
        self._heard_from: set[str] = set()

    def also_needed(self) -> list[str]:
        """The topics on which hubs declare their devices, and their own and their devices' death."""
        base = "zigbee2mqtt" if self._subscription == "#" else self._root.partition("/")[0]
        bridge = [f"{base}/bridge/devices", f"{base}/bridge/state"] if base else []
        below = [] if self._subscription.endswith("#") else [f"{self._subscription}/availability"]
        return [_HOME_ASSISTANT, *bridge, *below]

    def read(self, topic: str, payload: bytes, *, retained: bool = False, now: float = 0.0) -> list[Reading]:
        """The readings in a message, perhaps none. Raises InputError."""
        if topic_matches_sub(self._subscription, topic):
            self._heard_from.add(f"{topic.partition('/')[0]}/bridge/state")
        readings = self._read(topic, payload, retained, now)
        readings += [self._hubs.pop(hub) for hub in self._heard_from & self._hubs.keys()]
        if not retained:
            return readings
        # A retained state still holds, where a retained event is merely old.
        return [replace(one, time=None, clock=None, recalled=True) for one in readings if one.entity]

    @property
    def holding(self) -> bool:
        return bool(self._held)

    def due(self, now: float) -> list[Reading]:
        """The states that have waited long enough for their attributes."""
        readings = []
        while self._held and self._held[topic := next(iter(self._held))][0] + _ATTRIBUTES_WAIT <= now:
            readings += [self._entity(topic, *state) for state in self._held.pop(topic)[1]]
        return readings

    def _read(self, topic: str, payload: bytes, retained: bool, now: float) -> list[Reading]:
        parts, bridge = topic.split("/"), _BRIDGE.fullmatch(topic)
        leaf, base, in_domain = parts[-1], "/".join(parts[:-3]), len(parts) > 2 and parts[-3] in DOMAINS
        if not payload.strip() or payload.startswith(_PICTURES):
            return []  # An empty message only clears a retained one.
        if bridge and bridge[2] == "devices":
            return self._declare(bridge[1], payload)
        if in_domain and leaf in ("state", "device_class", "friendly_name", "last_changed", "last_updated"):
            self._bases.add(base)
        if in_domain and base in self._bases:  # Others use topics such as home/sensor/hall/smoke too.
            return self._statestream(base, topic, payload, retained, now)
        is_discovery = leaf == "config" and not DOMAINS.isdisjoint(parts[-4:-2])
        if is_discovery or _ORDER.search(topic) or (bridge and bridge[2] != "state"):
            return []
        text = text_of(payload).strip()
        values = load_object(text) if text.startswith("{") else None
        if values is not None and self._name(topic) not in self._declared and is_event(values):
            return read_record(values, Calendar())
        health = str((values or {}).get("state", text)).lower()
        if health in ("online", "offline") and (bridge or leaf in _HEALTH):
            return self._health(topic, health, retained)
        device = self._name(_SAME_DEVICE.sub("", topic))
        if values is not None:
            return self._device(device, values)
        if leaf == "action" and self._name(topic.removesuffix("/action")) in self._values:
            return []  # Zigbee2MQTT says each press again here.
        is_code = len(text.split()) == 1 and guess(device, None, None)
        named = (device, text) if is_state(text) or is_code else split_signal(text)
        return [signal(_NOW, *named) if named else Reading(text=text, location=device)]

    def _declare(self, bridge: str, payload: bytes) -> list[Reading]:
        declared = {f"{bridge}/{name}": device for name, device in declared_devices(payload).items()}
        self._declared |= {self._name(topic): device for topic, device in declared.items()}
        listed = {self._name(topic) for topic in declared if topic_matches_sub(self._subscription, topic)}
        left, self._listed[bridge] = self._listed.get(bridge, listed) - listed, listed
        readings = [
            one for name in sorted(self._offline | left) for one in self._availability(name, "offline")
        ]
        self._offline -= left  # If it speaks, it has joined again.
        return readings

    def _name(self, topic: str) -> str:
        """Its whole name, less a first part that can't be all that tells two devices apart."""
        first, _, rest = topic.partition("/")
        shared = first in ("zigbee2mqtt", self._root.partition("/")[0])
        return rest if rest and shared and not guess(first, None, None) else topic

    def _statestream(
        self, base: str, topic: str, payload: bytes, retained: bool, now: float
    ) -> list[Reading]:
        topic, _, leaf = topic.rpartition("/")
        # ESPHome's topics have the same form, with a base for each device and no attributes.
        if self._home is None and (leaf in ATTRIBUTES or base in (self._root, *_USUAL_BASES)):
            self._home = base
            self._heard_from.add(_HOME_ASSISTANT)
        if base == self._home and not (retained or self._home_spoke):  # What is retained outlives its sender.
            self._home_spoke = True
            self._hubs.setdefault(_HOME_ASSISTANT, _hub(_HOME_ASSISTANT, "online"))
        if leaf == "state":
            state = text_of(payload).strip().strip('"')
            entity = ".".join(topic.split("/")[-2:])
            # What happened to an event entity comes after its state, each time.
            kind = None if topic in self._states else guess(entity, None, None)
            is_guess = kind in ALARMS or (kind and meaning(state).unknown)
            self._states[topic] = state
            if is_guess or topic in self._held or entity.startswith("event."):
                self._held.setdefault(topic, (now, []))[1].append((state, retained))
                return []
            return [self._entity(topic, state, retained)]
        if leaf not in ATTRIBUTES:
            return []
        try:
            value = json.loads(text := text_of(payload))
        except (ValueError, RecursionError):
            value = text.strip()
        check_text(str(value))
        known, self._attributes[topic][leaf] = self._attributes[topic].get(leaf), value
        if known != value and topic in self._states:  # It will be told again, with what is known by then.
            self._held.setdefault(topic, (now, [(self._states[topic], True)]))
        return []

    def _entity(self, topic: str, state: str, retained: bool) -> Reading:
        *parts, domain, name = topic.split("/")
        device = "" if (base := "/".join(parts)) == self._home else self._name(base)
        entity = f"{device}/{domain}.{name}".removeprefix("/")
        if device in self._offline and not meaning(state).on:  # An alarm that is on is believed.
            state = "unavailable"
        return replace(entity_signal(_NOW, entity, state, self._attributes[topic]), recalled=retained)

    def _health(self, topic: str, health: str, retained: bool) -> list[Reading]:
        whose, _, leaf = topic.rpartition("/")
        if topic == _HOME_ASSISTANT or _BRIDGE.fullmatch(topic):
            self._hubs[topic] = _hub(topic, health)
            if topic != _HOME_ASSISTANT and topic_matches_sub(self._subscription, topic):
                self._heard_from.add(topic)
            return []
        if whose == self._home or (whose == self._root and ("/" not in whose or leaf == "status")):
            return [_hub(topic, health)]
        # On a whole broker, a retained "offline" may be that of a hub which was thrown away long ago.
        is_hub = "/" not in whose and leaf == "available"
        if is_hub and health == "offline" and not retained:
            return [_hub(topic, health)]
        readings = self._availability(self._name(_SAME_DEVICE.sub("", whose)), health)
        return [*readings, _hub(topic, health)] if is_hub and health == "online" else readings

    def _device(self, device: str, values: dict[str, object]) -> list[Reading]:
        if not values:
            raise InputError("the message holds no values")
        readings, last = [], self._values[device]
        for one in device_values(_NOW, device, values, self._declared.get(device)):
            # At its start Zigbee2MQTT repeats what a dead device last said. An alarm's news is believed.
            state = meaning(one.state or "")
            news = state.word in CALLS or (state.on and _is_alarm(one) and last.get(one.entity) != one)
            is_stale = one.entity and device in self._offline and not news
            readings.append(
                signal(_NOW, one.entity or "", "unavailable", one.device_class) if is_stale else one
            )
            last[one.entity] = one
        return readings

    def _availability(self, device: str, health: str) -> list[Reading]:
        """The Watcher passes this on to the entities that it knows of the device, even from earlier runs."""
        declared, heard = self._declared.get(device), self._values.get(device, {}).values()
        own = signal(_NOW, device + AVAILABILITY, health, "diagnostic")
        if health == "online":
            back = [replace(one, recalled=True) for one in heard if one.entity and device in self._offline]
            self._offline.discard(device)
            return [*back, own]
        self._offline.add(device)
        if declared is not None:  # It may not have spoken yet.
            return [
                own,
                *(signal(_NOW, f"{device}.{k}", "unavailable", c) for k, c in declared.alarms.items()),
            ]
        kind = guess(device, None, None)
        return [replace(own, device_class=kind) if kind in ALARMS and not any(map(_is_alarm, heard)) else own]


def root_of(subscription: str) -> str:
    """A topic filter up to its first wildcard."""
    return re.split(r"[+#]", subscription)[0].strip("/")


def _is_alarm(reading: Reading) -> bool:
    return guess(reading.entity or "", reading.device_class, None) in ALARMS


def _hub(topic: str, health: str) -> Reading:
    name = "Home Assistant" if topic == _HOME_ASSISTANT else topic.partition("/")[0]
    return signal(_NOW, topic, health, "hub", name)
