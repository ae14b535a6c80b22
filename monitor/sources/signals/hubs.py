"""What Home Assistant and Frigate mean by their records."""

import re
from collections.abc import Mapping
from typing import Any

from monitor.core.readings import Reading
from monitor.core.signals.states import CALLS, meaning
from monitor.sources.signals.states import is_state, signal

# What stands beside a signal for the hub's own use. It is no news, so it must not cost a model's look.
BOOKKEEPING = re.compile(r"id|attributes|context(_\w+)?|domain|icon|last_(changed|updated|reported)")
_LOGBOOK = re.compile(r"(?:turned|was|became|changed to) (\S+)")
_PHRASES = {"is away": "not_home", "is at home": "home", "was opened": "open"}
ATTRIBUTES = ("device_class", "friendly_name", "unit_of_measurement", "event_type", "event_types")


def stated(message: str) -> str | None:
    """The state, if a message says no more than that, as those of Home Assistant's logbook do."""
    if re.fullmatch(r"detected \w+|cleared \(no \w+ detected\)", message):
        return "on" if message.startswith("detected") else "off"
    state = _PHRASES.get(message) or (found[1] if (found := _LOGBOOK.fullmatch(message)) else message)
    return state if is_state(state) else None


def frigate(record: Mapping[str, Any]) -> list[dict[str, object]]:
    """A Frigate event as plain records: CAMERA.LABEL and ZONE.LABEL are on while the object is there."""
    now, before = record.get("after", record), record.get("before")
    if not (isinstance(now, dict) and {"camera", "label", "start_time"} <= now.keys()):
        return []
    places = [now["camera"], *_zones(now)]
    if now is record:  # From its HTTP API, which tells of a whole visit.
        steps = [(now["start_time"], places, True), (now.get("end_time"), places, False)]
    else:
        time, over = now.get("end_time") or now.get("frame_time"), record.get("type") == "end"
        left = [zone for zone in _zones(before) if zone not in places]
        steps = [(time or now["start_time"], left, False), (time or now["start_time"], places, not over)]
    return [
        {"time": time, "entity": f"{place}.{now['label']}", "state": state, "device_class": "occupancy"}
        for time, places, state in steps
        for place in places
        if time is not None
    ]


def _zones(sighting: object) -> list[object]:
    zones = sighting.get("current_zones", sighting.get("zones")) if isinstance(sighting, dict) else None
    return zones if isinstance(zones, list) else []


def entity_signal(
    at: Reading, entity: str, state: object, attributes: Mapping[str, Any], category: str | None = None
) -> Reading:
    """One of Home Assistant's states. A setting's or a diagnostic's category takes the place of its class."""
    kind, name, unit, happened, possible = map(attributes.get, ATTRIBUTES)
    if unit and is_state(f"{state} %"):
        state = f"{state} {unit}"
    elif unit and entity.startswith("sensor.") and kind in (None, "water") and meaning(str(state)).unknown:
        # With no number to go by, only a unit of power or of flow can be an appliance's.
        kind = kind if re.search("W$|/|[gl]pm$", str(unit)) else "measurement"
    if kind != "power" or category == "config":
        kind = category or kind
    if entity.startswith("event."):  # Its state is only a time.
        is_dead = state == "unavailable" and isinstance(possible, list)
        calls = [word in CALLS for word in (possible or () if is_dead else [happened])]
        kind = "sos" if any(calls) else kind or "action"
    return signal(at, entity, state, str(kind) if kind else None, str(name) if name else None)
