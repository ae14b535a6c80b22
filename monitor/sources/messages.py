"""Turns MQTT messages into readings."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.core.signals.kinds import DOMAINS
from monitor.sources.logs.json_events import load_object, text_of
from monitor.sources.logs.records import is_event, read_record
from monitor.sources.logs.splitting import check_text
from monitor.sources.logs.times import Calendar
from monitor.sources.signals.hubs import device_values
from monitor.sources.signals.states import is_state, signal, split_signal

_NOW = Reading()
_STATESTREAM = ("state", "device_class", "friendly_name", "last_changed", "last_updated")


@dataclass(slots=True)
class Devices:
    """What a subscription's earlier messages said, since a class or an outage has a topic of its own."""

    classes: dict[str, str] = field(default_factory=dict)  # By entity.
    names: dict[str, str] = field(default_factory=dict)  # Likewise.
    signals: dict[str, dict[str, Reading]] = field(default_factory=dict)  # The latest, by device and entity.
    bases: set[str] = field(default_factory=set)  # Under which Home Assistant publishes.
    offline: set[str] = field(default_factory=set)


def read_message(topic: str, payload: bytes | str, devices: Devices) -> list[Reading]:
    """The readings in a message, perhaps none. Only our own events have a time. Raises InputError."""
    parts = topic.split("/")
    leaf, base, in_statestream = parts[-1], "/".join(parts[:-3]), len(parts) > 2 and parts[-3] in DOMAINS
    if in_statestream and leaf in _STATESTREAM:
        devices.bases.add(base)
    in_statestream &= base in devices.bases  # Others use topics such as home/sensor/hall/smoke too.
    is_discovery = leaf == "config" and not DOMAINS.isdisjoint(parts[-4:-2])
    if is_discovery or (in_statestream and leaf not in ("state", "device_class", "friendly_name")):
        return []
    if parts[0].startswith("zigbee2mqtt") and {"bridge", "set", "get"} & {*parts[1:]}:
        return []  # The bridge's own affairs, and orders, which are not yet facts.
    if not (text := text_of(payload).strip()):
        return []  # This only clears a retained message.
    if in_statestream:
        return _statestream(f"{parts[-3]}.{parts[-2]}", leaf, text.strip('"'), devices)
    values = load_object(text) if text.startswith("{") else None
    if values is not None and is_event(values):
        return read_record(values, Calendar())
    device = "/".join(parts[1:]) or topic
    if leaf == "availability" and len(parts) > 2:
        return _availability("/".join(parts[1:-1]), str((values or {}).get("state", text)), devices)
    if values is None:
        named = (device.removesuffix("/state"), text) if is_state(text) else split_signal(text)
        return [signal(_NOW, *named) if named else Reading(text=text, location=device)]
    if not values:
        raise InputError("the message holds no values")
    readings = list(device_values(_NOW, device, values))
    devices.signals.setdefault(device, {}).update({one.entity: one for one in readings if one.entity})
    return readings


def _statestream(entity: str, leaf: str, text: str, devices: Devices) -> list[Reading]:
    if leaf == "state":
        reading = signal(_NOW, entity, text, devices.classes.get(entity))
        reading = replace(reading, entity_name=devices.names.get(entity))
        devices.signals[entity] = {entity: reading}
        return [reading]
    known = devices.classes if leaf == "device_class" else devices.names
    with suppress(ValueError):
        text = check_text(json.loads(f'"{text}"'))
    if text == "null" or known.get(entity) == text:
        return []
    known[entity] = text  # The state came first, so it is told again with what is now known.
    about = partial(replace, device_class=devices.classes.get(entity), entity_name=devices.names.get(entity))
    return [about(one, recalled=leaf != "device_class") for one in devices.signals.get(entity, {}).values()]


def _availability(device: str, state: str, devices: Devices) -> list[Reading]:
    known = devices.signals.get(device, {})
    if state == "offline":
        devices.offline.add(device)
        lost = [signal(_NOW, entity, "unavailable", one.device_class) for entity, one in known.items()]
        return lost or [signal(_NOW, device, "unavailable")]
    if device not in devices.offline:
        return []
    devices.offline.remove(device)
    return [*known.values()] or [signal(_NOW, device, "online")]
