"""A device's JSON values as signals, and what Zigbee2MQTT declares of each."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.core.signals.kinds import ALARMS, guess
from monitor.core.signals.states import CALLS
from monitor.sources.signals.states import is_state, signal

# A key is its own class, but for these. None leaves it to the device's name.
_CLASSES = {
    "water_leak": "moisture",
    "water": "moisture",
    "contact": "opening",
    "presence": "occupancy",
    "action": "button",
    "state": None,
    "value": None,
}
_PLAIN_ALARMS = ("alarm", "alarm_1", "alarm_status")
_SETTABLE = 2  # A bit of `access`.


@dataclass
class DeclaredDevice:
    """One device's properties, by key."""

    classes: dict[str, str] = field(default_factory=dict)
    alarms: dict[str, str] = field(default_factory=dict)  # The classes of those that are missed if it dies.
    # A status with many values may have some that are alarms: the kind of each such value.
    statuses: dict[str, dict[str, str]] = field(default_factory=dict)


def device_values(
    at: Reading, device: str, values: Mapping[str, object], declared: DeclaredDevice | None = None
) -> Iterator[Reading]:
    """A signal DEVICE.KEY for each value. The key is its class, so a smoke alarm's battery is no smoke."""
    declared = declared or DeclaredDevice()
    for key, value in values.items():
        is_relay = key == "state" or (key == "POWER" and value in ("ON", "OFF"))
        entity = device if is_relay else f"{device}.{key}"
        kind = declared.classes.get(key) or _CLASSES.get("state" if is_relay else key, key.lower())
        if isinstance(value, dict):
            parts = DeclaredDevice(dict.fromkeys(value, "config")) if key in declared.classes else None
            yield from device_values(at, f"{device}.{key}", value, parts)
        elif isinstance(value, str) and len(value.split()) > 1 and not is_state(value):
            yield from [] if key in declared.classes else [replace(at, text=f"{device} {key}: {value}")]
        elif key == "contact" and isinstance(value, bool):
            yield signal(at, entity, "closed" if value else "open", kind)
        elif value not in (None, ""):
            yield signal(at, entity, value, kind, device if key == "action" else None)
        meanings = declared.statuses.get(key, {}) if isinstance(value, str) else {}
        for alarm in sorted(set(meanings.values())):
            yield signal(at, f"{device}.{alarm}", meanings.get(str(value)) == alarm, alarm)


def declared_devices(payload: bytes) -> dict[str, DeclaredDevice]:
    """What bridge/devices says, by friendly name. Raises InputError."""
    try:
        return {one["friendly_name"]: _declared(one.get("definition") or {}) for one in json.loads(payload)}
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise InputError("not a list of devices as Zigbee2MQTT gives it") from None


def _declared(definition: dict[str, Any]) -> DeclaredDevice:
    device = DeclaredDevice()
    for exposed in definition.get("exposes", ()):
        if "property" not in exposed:  # A switch, a light or the like, whose features are all worked.
            relay = "switch" if exposed["type"] == "switch" else "config"
            device.classes |= {one["property"]: relay for one in exposed.get("features", ())}
            continue
        key, values = exposed["property"], [*map(str, exposed.get("values", ()))]
        kind = device.classes[key] = _class_of(exposed)
        if _alarm(kind) or (key == "action" and set(CALLS) & set(values)):
            device.alarms[key] = "sos" if key == "action" else kind
        elif kind == "other" and key.endswith(("status", "state")):
            meanings = {value: alarm for value in values if (alarm := _alarm(value))}
            device.statuses[key] = meanings
            device.alarms |= {alarm: alarm for alarm in meanings.values()}
    # A few detectors say only "alarm", and their description says of what.
    plain = next((key for key in _PLAIN_ALARMS if device.classes.get(key) == "other"), None)
    if (
        plain
        and not device.alarms
        and (said := guess(definition.get("description", ""), None, None)) in ALARMS
    ):
        device.classes[plain] = device.alarms[plain] = str(said)
    return device


def _class_of(exposed: Mapping[str, Any]) -> str:
    key = exposed["property"]
    kind = _CLASSES.get(key) or key
    if key == "action" or (key == "power" and exposed["type"] == "numeric"):
        return str(kind)
    if category := "config" if exposed.get("access", 1) & _SETTABLE else exposed.get("category"):
        return str(category)
    is_known = _alarm(kind) or kind in ("opening", "occupancy")
    return str(kind) if is_known and exposed["type"] in ("binary", "enum") else "other"


def _alarm(device_class: str) -> str | None:
    return kind if (kind := guess("device", device_class, None)) in ALARMS else None
