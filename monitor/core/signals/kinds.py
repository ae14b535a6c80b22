"""What an entity is taken for, by its device class or else by its name, and what is said of it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from monitor.core.types import Severity

Kind = Literal[
    "smoke", "gas", "carbon_monoxide", "leak", "fall", "sos", "stove", "oven", "iron", "tap", "shower"
]


@dataclass(frozen=True)
class Alarm:
    """It alerts as soon as it is on."""

    hazard: str
    reason: str
    advice: str
    severity: Severity = "critical"


@dataclass(frozen=True)
class Appliance:
    """It alerts once it has been on too long. The times are minutes; see `usage.py`."""

    hazard: str
    reason: str
    advice: str
    default: float
    least: float
    most: float


_HEAT = "Left alone, it can start a fire."
_WATER = "It can overflow, and whoever turned it on may need help."
ALARMS: dict[Kind | None, Alarm] = {
    "smoke": Alarm(
        "Smoke detected",
        "There may be a fire.",
        "Get everyone out, close the doors behind you, and call the fire service from outside.",
    ),
    "gas": Alarm(
        "Gas detected",
        "A spark can make it explode.",
        "Touch no switch and light no flame. Get everyone out, and call the gas emergency line from outside.",
    ),
    "carbon_monoxide": Alarm(
        "Carbon monoxide detected",
        "It has no smell, and can kill.",
        "Get everyone into fresh air, and call the emergency services. Don't go back in.",
    ),
    "leak": Alarm(
        "Water leak detected",
        "Water makes floors slippery and can reach the wiring.",
        "Turn off the water, and keep away from wet sockets and appliances.",
        "warning",
    ),
    "fall": Alarm(
        "Fall detected",
        "Someone may be hurt and unable to get up.",
        "Check on them now. If they are hurt or don't answer, call the emergency services.",
    ),
    "sos": Alarm(
        "SOS call for help",
        "Someone is asking for help.",
        "Call them or go to them now. If they don't answer, call the emergency services.",
    ),
}
APPLIANCES: dict[Kind | None, Appliance] = {
    "stove": Appliance("Stove left on", _HEAT, "Turn it off, if nobody is cooking.", 30, 15, 60),
    "oven": Appliance("Oven left on", _HEAT, "Turn it off, if nothing is in it.", 120, 45, 180),
    "iron": Appliance("Iron left on", _HEAT, "Unplug the iron, and put it where it can cool.", 30, 15, 45),
    "tap": Appliance("Tap left running", _WATER, "Turn it off, and check on whoever used it.", 15, 8, 18),
    "shower": Appliance("Shower left running", _WATER, "Check on whoever is in the shower.", 19, 15, 19),
}


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


_CLASSES: dict[str, Kind] = {"moisture": "leak", "water": "tap"}
# These classes don't say what a thing is, so its name does.
_VAGUE = _any_of("switch|outlet|plug|power|running|safety|problem|heat|enum|button|alarm|status|state|action")
# Home Assistant's kinds of entity that sense nothing and heat nothing.
_INERT = _any_of(
    "automation|script|scene|light|fan|update|media_player|person|device_tracker|camera|lock|cover|calendar"
    "|number|input_number|select|timer|counter|weather|zone"
)
# A part or a setting of a device, rather than what the device is for.
_PART = _any_of(
    "battery|batt|tamper|tampered|test|selftest|fault|linkquality|rssi|temperature|temp|humidity|update|firmware"
    "|mute|muted|silence|silenced|hush|identify|reset|restart|connectivity|connected|connection|online|reachable"
    "|light|lights|lamp|led|enable|enabled|armed|sensitivity|density|meter|price|usage|consumption|energy|voltage"
    "|volume|mode|expired|seen|soil|plant|machine|valve|supply|count|blind"
)
_SENSING = _any_of("alarm|detector|detected|sensor|leak|sos|panic")
_NEARBY = _any_of(
    "door|window|motion|occupancy|presence|person|fan|hood|vent|extractor|lock|timer|clock|gate"
)
_SLOW = _any_of("slow|rice|wood|pellet")  # Such a cooker or stove is meant to stay on.
_BURNER = _any_of("boiler|heater|heating|fire|fireplace|furnace|grill|dryer")
_ALARM_NAMES: dict[Kind, re.Pattern[str]] = {
    "carbon_monoxide": _any_of("co(?! 2)|carbon ?monoxide|monoxide"),
    "smoke": _any_of("smoke(?:alarm|detector|sensor)?|(?:fire|heat) ?(?:alarm|detector|detected|sensor)"),
    "gas": _any_of("gas(?:alarm|detector|sensor|leak)?|methane|propane|lpg"),
    "leak": _any_of("(?:water)?leak(?:age|sensor)?|flood(?:ing)?|moisture|water (?:alarm|detect..|sensor)"),
    "fall": _any_of("fall(?:en|detector|sensor)?"),
    "sos": _any_of("sos|panic|(?:emergency|help|alarm) (?:button|call|pendant|cord)"),
}
_APPLIANCE_NAMES: dict[Kind, re.Pattern[str]] = {
    "stove": _any_of("stove(?:top)?|hob|cooker|cooktop|burner|hot ?plate"),
    "oven": _any_of("oven"),
    "iron": _any_of("iron|straighteners?"),
    "shower": _any_of("shower(?! room)"),
    "tap": _any_of("taps?|faucet"),
}


@lru_cache(maxsize=32_768)
def guess(entity: str, device_class: str | None, name: str | None) -> Kind | None:
    """What an entity that is on or off seems to be.

    >>> guess("Boiler_CO_Alarm", None, None), guess("switch.gas_hob", None, None)
    ('carbon_monoxide', 'stove')
    """
    domain, _, rest = entity.partition(".")
    if rest and _INERT.fullmatch(domain):
        return None
    senses = domain != "valve"
    if device_class and not _VAGUE.fullmatch(device_class.casefold()):
        kind = _CLASSES.get(device_class.casefold()) or _by_words(_words(device_class), senses=True)
        return kind if senses or kind not in ALARMS else None
    if domain in ("sensor", "binary_sensor", "valve"):  # The word must not count as a part of the name.
        entity = rest
    names = [_words(one) for one in (entity, name) if one]
    if _PART.search(names[0]):
        return None
    # A switch called "smoke" or "fall detection" works something. It reports nothing.
    kinds = (_by_words(w, senses=senses and (domain != "switch" or bool(_SENSING.search(w)))) for w in names)
    return next(filter(None, kinds), None)


def _words(name: str) -> str:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\D)(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", apart)).casefold()


def _by_words(words: str, *, senses: bool) -> Kind | None:
    if _PART.search(words):
        return None
    alarm = next((kind for kind, named in _ALARM_NAMES.items() if senses and named.search(words)), None)
    appliance = next((kind for kind, named in _APPLIANCE_NAMES.items() if named.search(words)), None)
    if alarm == "gas" and (appliance or _BURNER.search(words)) and not _SENSING.search(words):
        alarm = None  # It burns gas.
    return alarm or (None if _NEARBY.search(words) or _SLOW.search(words) else appliance)
