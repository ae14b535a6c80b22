"""Tells an entity and its state from prose. In doubt it is prose, which a model reads."""

import re

from monitor.core.readings import Reading, signal_text
from monitor.core.signals.states import of_a_hub

_WORDS = (
    "on|off|true|false|open|opened|opening|closed|closing|locked|unlocked|home|not_home|away|wet|dry|detected"
    "|clear|cleared|pressed|released|triggered|active|inactive|idle|running|occupied|unoccupied|vacant"
    "|present|absent|online|offline|unavailable|unknown"
)
_UNIT = (
    r"%|°\s?[cf]?|[cfwvalsmh]|k?wh|kw|m[avlsm]|pp[mb]|lux|lx|[hk]?pa|m?bar|dbm?|bpm|kg|cm|min|\S{1,3}/\S{1,3}"
)
_STATE = re.compile(rf"{_WORDS}|[-+]?\d+(?:[.,]\d+)?\s?(?:{_UNIT})?", re.I)
_LINE = re.compile(r"([^\W\d_][\w-]*+(?:[./]\w[\w-]*+)*+)[\s=:,;|]++(\S.{0,40})")
_DEVICE = re.compile(r"(?:stove|oven|hob|cooker|iron|tap|shower|heater|door|motion) (?:on|off|open|closed)")


def signal(
    at: Reading, entity: str, state: object, device_class: str | None = None, name: str | None = None
) -> Reading:
    """A reading that says only this, at another's time and place."""
    word = ("off", "on")[state] if isinstance(state, bool) else str(state).strip()
    word = "unknown" if word.lower() in ("nan", "inf", "-inf") else word
    if device_class == "power" and (kilowatts := re.fullmatch(r"(-?\d+(?:[.,]\d+)?) ?kW", word)):
        word = f"{1000 * float(kilowatts[1].replace(',', '.')):g} W"
    text = signal_text(entity, word)
    return Reading(
        at.time, text, None, at.stream, at.location, at.clock, at.utc, entity, word, device_class, name
    )


def is_state(value: object) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and bool(_STATE.fullmatch(value)))


def split_signal(text: str) -> tuple[str, str] | None:
    """The entity and the state of a line such as "switch.stove on"."""
    if not (found := _LINE.fullmatch(text)):
        return None
    entity, state = found.groups()
    domain, dot, _ = entity.partition(".")
    # Whatever single word follows one of Home Assistant's entities is its state.
    if of_a_hub(entity) and re.fullmatch(r"[\w:.+-]*\w", state):
        return entity, state
    # "Mr.Lee home" and "carry on" are prose.
    is_name = "_" in entity or (dot and domain.islower()) or _DEVICE.fullmatch(text)
    return (entity, state) if is_name and is_state(state) else None
