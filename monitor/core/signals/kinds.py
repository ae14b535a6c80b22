"""What an entity is taken for, by its declared class or else by its name, and what is said of it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Literal
from unicodedata import normalize

from monitor.core.signals.states import CALLS, DOMAINS, INERT, Meaning
from monitor.core.types import Severity

Kind = Literal[
    "smoke", "gas", "carbon_monoxide", "leak", "fall", "sos", "stove", "oven", "iron", "tap", "shower", "hub"
]  # A hub is a source of other entities that can say that it is dead.
AVAILABILITY = ".availability"  # After a device's name: the entity that speaks for all of its others.
ROOM_MARK = " @ "  # Between an entity and its room, where another room has one of the same name.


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


# These classes don't say what a thing is, so its name does. Those of the first sort only work something.
_WORKING = _any_of("switch|outlet|plug|power|running|volume flow rate")
_VAGUE = _any_of("safety|problem|heat|enum|button|alarm|status|state|action")
_ALARM_NAMES: dict[Kind, re.Pattern[str]] = {
    "carbon_monoxide": _any_of("co(?! 2)|carbon ?monoxide|monoxide"),
    "smoke": _any_of("smoke(?:alarm|detector|sensor)?|(?:fire|heat) ?(?:alarm|detector|detected|sensor)"),
    "gas": _any_of("gas(?:alarm|detector|sensor|leak)?(?:(?!.*water).* leak(?:age)?)?|methane|propane|lpg"),
    "leak": _any_of(
        "(?:water)?leak(?:age|sensor)?|flood(?:ing)?|moisture|water (?:condition )?(?:alarm|detect..|sensor)"
    ),
    "fall": _any_of("(?<!rain )fall(?:en|ing|detector|sensor| down)?"),
    "sos": _any_of("sos|panic|(?:emergency|help|alarm) (?:button|call|pendant|cord)"),
}
_APPLIANCE_NAMES: dict[Kind, re.Pattern[str]] = {
    "stove": _any_of("stove(?:top)?|hob|cooker|cooktop|burner|hot ?plate"),
    "oven": _any_of("oven"),
    "iron": _any_of("iron|straighteners?"),
    "shower": _any_of("shower"),
    "tap": _any_of("taps?|faucet"),
}
_ROOM = _any_of(r"(?:battery|plant|shower|test) ?room")
# All that may follow an alarm's word in a class: "smoke_alarm_1" is one, and "smoke_unit" is not.
_STILL_THE_ALARM = re.compile(r"(?: (?:alarm|sensor|detect(?:ed|or)?|state|status|wire|zone|\d+))*")
_HOT = re.compile(rf"(.*)\b(?:heat|fire){_STILL_THE_ALARM.pattern}")
_DETECTOR = _any_of("alarm|detector|sensor")
_CONTROLS = ("switch", "input_boolean", "button", "input_button")
# Of the inert kinds, these say how a door, a heater or a person stands, and so a wildcard takes them.
_TELLING = ("cover", "lock", "climate", "water_heater", "person", "device_tracker", "zone")
# An act on a device.
_ACT = _any_of("test|selftest|mute|muted|silence|silenced|hush|identify|reset|restart|enable|enabled|tamper")
# A part of a device. Before an alarm's word it only says where the alarm is.
_PART = _any_of(
    "battery|batt|tampered|fault|linkquality|rssi|temperature|temp|humidity|update|firmware|connectivity"
    "|connected|connection|online|reachable|light|lights|lamp|led|armed|sensitivity|threshold|mode|expired"
    "|seen|count|blind|voltage|volume|failure|required|mains|ac power|notifications?"
)
_MOVEMENT = _any_of("motion|occupancy")
_METER = _any_of("meter|price|usage|consumption|energy|supply|valve|current")
_SENSING = _any_of("alarm|detector|detected|sensor|leak|sos|panic")
_BURNER = _any_of("boiler|heater|heating|fire|fireplace|furnace|grill|dryer")
_MEANT_TO_BE_WET = _any_of("rain|raining|soil|plant|(?:de)?humidifier|irrigation|sprinkler")
# Something beside an appliance, or one that is meant to stay on.
_NOT_THE_APPLIANCE = _any_of(
    "door|window|presence|person|fan|hood|vent|extractor|lock|timer|clock|gate|remote|control|problem|button"
    "|slow|rice|wood|pellet"
)
_WATTS = re.compile(r"(?:power|watts?|flow)$|\d ?w$")
_CODES = _any_of("alarm|status|state")
_MEASURE = _any_of("density|concentration|level|value")
_AMOUNT = _any_of("gas|co|monoxide|methane|moisture|leakage")


def taken_for(
    entity: str, state: Meaning, device_class: str | None, name: str | None, was: Kind | Literal["new"] | None
) -> Kind | None:
    """What an entity is, now that it has this state. It `was` that before, under the same class."""
    if state.word in CALLS and entity.endswith("action"):
        return "sos"
    if state.unknown and was != "new":
        return was
    kind = guess(entity, device_class, name)
    is_word = state.number is None and not state.unknown
    if kind is None or (is_word and (state.on is not None or kind not in ALARMS or kind == "sos")):
        return kind
    words = _words(f"{_parts(entity)[1]} {device_class or ''}")
    if kind not in ALARMS:
        in_watts = (
            device_class in ("power", "volume_flow_rate") or _WATTS.search(words) or _WATTS.search(state.word)
        )
        return kind if in_watts or not (state.measured or was is None) else None
    # A name that goes on past the alarm's word may be that of a part which we don't know.
    is_plain = _STILL_THE_ALARM.fullmatch(_alarm_in(words)[1]) or not _alarm_in(words)[0]
    if is_word or entity.startswith("binary_sensor."):
        return kind if is_plain or was == kind or not is_word else None
    # A number may be an alarm's code, or a measurement: a gas meter is no gas alarm, whatever it reads.
    amount, senses = _AMOUNT.search(words), not device_class and (is_plain or _SENSING.search(words))
    if _MEASURE.search(words) or (amount and entity.startswith("sensor.") and not senses):
        return None
    if state.unknown or (is_plain and state.whole and _CODES.search(words)):
        return kind
    if state.measured:
        return kind if was == kind and state.whole and not amount else None
    return was and kind


@lru_cache(maxsize=32_768)
def guess(entity: str, device_class: str | None, name: str | None) -> Kind | None:
    """What an entity that is on or off seems to be.

    >>> guess("Boiler_CO_Alarm", None, None), guess("switch.gas_hob", None, None)
    ('carbon_monoxide', 'stove')
    """
    domain, own = _parts(entity)
    names = [_ROOM.sub("room", _words(one)) for one in (own, name) if one]
    declared = _words(device_class or "")
    if declared == "power":  # On an alarm, "mains" is its supply. On a meter it is what is measured.
        names = [one.replace(" mains", "") for one in names]
    if declared == "hub":
        return "hub"
    if domain in INERT or declared in ("config", "diagnostic") or not names:
        return None
    if declared == "water" and domain != "valve":  # A valve of that class shuts the water off.
        return "tap"
    if declared and domain != "valve" and not (_WORKING.fullmatch(declared) or _VAGUE.fullmatch(declared)):
        kind, after = _alarm_in(declared)
        if _is_meant_to_be_wet(" ".join([*names, declared])):
            return None
        if kind and _STILL_THE_ALARM.fullmatch(after) and not _ACT.search(declared):
            return kind
        return next((kind for kind, named in _APPLIANCE_NAMES.items() if named.fullmatch(declared)), None)
    if _is_part(names[0], domain):
        return None
    kind = next(filter(None, (_by_name(one, domain, declared) for one in names)), None)
    if kind in APPLIANCES and declared != "power" and _METER.search(names[0].replace("valve", "")):
        return kind if _WATTS.search(names[0]) else None
    is_button = declared == "button" or domain in ("button", "input_button")
    return None if is_button and kind != "sos" else kind


def is_meant_by(wildcard: str, entity: str, device_class: str | None) -> bool:
    """Whether a pattern that fits an entity's name means it. Hubs name much else after each sensor."""
    (domain, own), asked = _parts(entity), _words(wildcard)
    if domain == "button" or (domain in INERT and domain not in _TELLING):
        return _words(domain) in asked
    last = _words(own).rpartition(" ")[2]
    if device_class not in ("config", "diagnostic") and not _ACT.fullmatch(last):
        return True
    return asked == _words(domain) or last in asked.split() or bool(_PART.search(asked) or _ACT.search(asked))


def called(entity: str, name: str | None, room: str | None) -> str:
    """What a person is told that it is.

    >>> called("binary_sensor.hall_smoke", None, "Hall"), called("stove", None, "Flat 1")
    ('Hall smoke', 'Stove (Flat 1)')
    """
    if name is None:
        words = re.findall(r"[^\s_./]+", _parts(entity)[1]) or [entity]
        name = " ".join(next(same) for _, same in groupby(words, str.casefold))
        name = name[:1].upper() + name[1:]
    return name if room is None or f" {_words(room)} " in f" {_words(name)} " else f"{name} ({room})"


def _parts(entity: str) -> tuple[str, str]:
    """Its kind in Home Assistant, if it has one, and the rest of its name."""
    path, slash, last = entity.partition(ROOM_MARK)[0].rpartition("/")
    domain, dot, rest = last.partition(".")
    known = dot and domain in DOMAINS
    return domain if known else "", path + slash + (rest if known else last.removesuffix(".value"))


def _words(name: str) -> str:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\D)(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", normalize("NFKC", apart))).casefold()


def _alarm_in(words: str) -> tuple[Kind | None, str]:
    """The last alarm's word, and what follows it. English puts what a thing is last."""
    found = [(one, kind) for kind, named in _ALARM_NAMES.items() for one in named.finditer(words)]
    if not found:
        return None, words
    last, kind = max(found, key=lambda pair: (pair[0].end(), -pair[0].start()))
    return kind, words[last.end() :]


def _is_part(words: str, domain: str) -> bool:
    alarm, after = _alarm_in(words)
    # Well before a sensor's word, as in "test lab smoke", an act only says where the sensor is.
    far = _ALARM_NAMES[alarm].split(words)[0].split()[:-1] if alarm and domain not in _CONTROLS else []
    return bool(
        _ACT.search(" ".join(words.split()[len(far) :])) or _PART.search(after) or _MOVEMENT.search(after)
    )


def _is_meant_to_be_wet(words: str) -> bool:
    """Hubs have one class, moisture, for a leak, for rain and for a pot plant."""
    is_leak = re.search("leak|flood|(?<!rain )water (?:alarm|detect|sensor)", words)
    return "moisture" in words and bool(_MEANT_TO_BE_WET.search(words)) and not is_leak


def _by_name(words: str, domain: str, declared: str) -> Kind | None:
    if _is_part(words, domain):
        return None
    alarm, after = _alarm_in(words)
    appliance = next((kind for kind, named in _APPLIANCE_NAMES.items() if named.search(words)), None)
    if declared in ("heat", "safety") and not alarm and (hot := _HOT.fullmatch(words)):
        alarm, after = None if appliance or _BURNER.search(hot[1]) else "smoke", ""
    # "Gas meter" and "leak valve" are no alarms, but "gas leak, meter cupboard" is one.
    meter = _METER.fullmatch if _SENSING.search(words.removesuffix(after)) else _METER.match
    # What a user sets, or a detector's own problem, is the alarm only if its name ends there.
    is_aside = (domain in _CONTROLS and alarm != "sos") or (declared == "problem" and _DETECTOR.search(words))
    works = domain == "valve" or _WORKING.fullmatch(declared) or meter(after.lstrip())
    if works or _is_meant_to_be_wet(words) or (is_aside and not _STILL_THE_ALARM.fullmatch(after)):
        alarm = None
    elif not _SENSING.search(words):
        burns = alarm == "gas" and (appliance or _BURNER.search(words) or _METER.search(words))
        # A switch called "smoke" or "fall detection" works something. It reports nothing.
        alarm = None if burns or domain == "switch" else alarm
    return alarm or (None if _NOT_THE_APPLIANCE.search(words) else appliance)
