"""Makes readings of a record, from JSON or a table. A field with no role of its own goes into the text."""

import json
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.sources.logs.splitting import check_text
from monitor.sources.logs.stamps import whole_stamp
from monitor.sources.logs.times import Calendar, numbered_day
from monitor.sources.signals import hubs
from monitor.sources.signals.states import is_state

# For each role, the best name first.
_NAMES = {
    "time": "time timestamp datetime ts t when clock seconds secs elapsed asctime created logged recorded"
    " lastchanged lastupdated wann zeit uhrzeit zeitstempel heure hora 时间",
    "date": "date day datum fecha 日期",
    "text": "text message msg nachricht meldung texte texto mensaje 内容 消息",
    "detail": "event description details detail note notes observation activity action entry comment log"
    " what whathappened content body line environment behaviour behavior remark remarks comments"
    " was kommentar bemerkung ereignis beschreibung 事件 描述",
    "stream": "stream",
    "location": "location place room area zone where ort raum lieu lugar 地点 位置",
    "entity": "entity entityid",
    "device": "sensor sensorid device deviceid item",
    "state": "state newstate value status reading",
    "class": "deviceclass",
    "unit": "unit unitmeasurement",
}
_ROLES = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W_a-z]+")
_FILLER = {"at", "of", "in", "utc", "local", "s", "ms", "iso", "name"}
_MILLISECONDS = re.compile(r"(?<![a-z])(?:ms|millis\w*)\W*$", re.I)
INEXACT = 100  # Added to the rank of a name that only ends in a known one.
MAX_NAME = 40  # Characters. Anything longer is prose.


@lru_cache(maxsize=256)
def _role(name: str) -> tuple[str, int] | None:
    words = [word.lower() for word in _WORD.findall(re.sub(r"[(\[].*", "", name))]
    words = [word for word in words if word not in _FILLER]
    if known := _ROLES.get("time" if words == ["time", "day"] else "".join(words)):
        return known
    # In "event time" the last word says what it is.
    if len(words) == 2 and words != ["time", "zone"] and (known := _ROLES.get(words[-1])):
        return known[0], known[1] + INEXACT
    return None


def role_of(name: str) -> tuple[str, int] | None:
    """What a field such as "Event Time (UTC)" holds, and how sure that is: the lower, the surer."""
    return _role(name) if len(name) <= MAX_NAME else None


def roles_in(record: Mapping[str, object]) -> Mapping[str, str]:
    """The best field for each role."""
    names = tuple(islice(record, 1000))
    # A name may be as long as its line, and the cache must not keep those.
    return _roles(names if sum(map(len, names)) < 1000 else tuple(n for n in names if len(n) <= MAX_NAME))


@lru_cache(maxsize=32)  # JSON events repeat their names.
def _roles(names: tuple[str, ...]) -> Mapping[str, str]:
    ranked = sorted(((role, name) for name in names if (role := role_of(name))), key=lambda one: one[0][1])
    return {role: name for (role, _), name in reversed(ranked)}


def is_event(record: Mapping[str, object]) -> bool:
    """Whether a record says what it is about, unlike a device's bare values."""
    return bool({"text", "entity"} & roles_in(record).keys() or hubs.frigate(record))


def read_record(
    record: Mapping[str, Any],
    calendar: Calendar,
    roles: Mapping[str, str] | None = None,
    *,
    comma: bool = False,
) -> list[Reading]:
    """Raises InputError. `comma` says that a comma in a number is the decimal one."""
    roles = roles or roles_in(record)
    if "text" not in roles and "entity" not in roles and (inner := hubs.frigate(record) or _wrapped(record)):
        return [reading for one in inner for reading in read_record(one, calendar)]
    rest = {name: value for name, value in record.items() if value or value == 0}
    stream = _label(rest, roles["stream"]) if "stream" in roles else None
    location = _label(rest, roles["location"]) if "location" in roles else None
    if "state" in roles and roles.get("entity") in rest and roles.get("text") not in rest:
        rest.setdefault(roles["state"], "unknown")
    time, clock, utc = None, None, False
    if (when := _when(rest, roles)) is not None:
        time, clock, utc = calendar.read(when, decimal_comma=comma)
        if clock is None and time < 1e8 and _MILLISECONDS.search(roles.get("time", "")):
            time /= 1000  # Larger ones count from 1970, and are known by their size.
    reading = Reading(time, None, None, stream, location, clock, utc)
    if "entity" in roles or "device" in roles:
        reading = _signal(reading, rest, roles)
    if rest:
        reading.text = _text(rest, roles, reading.text)
    if not reading.text:
        raise InputError('has no text: give it in a field named "text", or give an "entity" and a "state"')
    check_text(f"{reading.text}{reading.entity}{reading.state}{reading.device_class}{reading.entity_name}")
    return [reading]


def _wrapped(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The events of an export such as {"home": "Ana's", "events": […]}, each with what stands around them."""
    for name, value in record.items():
        if (
            value
            and isinstance(value, list)
            and all(isinstance(one, dict) and is_event(one) for one in value)
        ):
            around = {key: other for key, other in record.items() if key != name}
            return [around | one for one in value] if len(str(around)) < 1000 else []
    return []


def _label(rest: dict[str, Any], name: str | None) -> str | None:
    if name not in rest:
        return None
    if not isinstance(rest[name], str | int):
        raise InputError(f"{name!r} must be a string")
    # One name must not become two by how its accents are stored.
    return unicodedata.normalize("NFC", check_text(str(rest.pop(name)))).strip() or None


def _when(rest: dict[str, Any], roles: Mapping[str, str]) -> object:
    if "time" not in roles:
        return rest.pop(roles.get("date", ""), None) if "date" in roles else None
    time, date = rest.pop(roles["time"], None), rest.get(roles["date"]) if "date" in roles else None
    if date is None:
        return time
    date = numbered_day(str(date)) or str(date)
    if day := whole_stamp(date.strip()):
        del rest[roles["date"]]
    if isinstance(time, str) and (clock := whole_stamp(time.strip())) and not clock.date:
        if day:  # A spreadsheet may write its dates with a midnight of their own.
            return f"{re.sub(r'[T ]0?0:00.*', '', day.text)} {clock.text}"
        if re.search(r"\d[-/.]\d", date):
            raise InputError(f"{date[:40]!r} is not a date")
    return time


def _signal(at: Reading, rest: dict[str, Any], roles: Mapping[str, str]) -> Reading:
    """Take the signal out of a record's fields, if they hold one."""
    who = roles.get("entity") or roles.get("device")
    what = next(filter(rest.__contains__, map(roles.get, ("state", "text", "detail"))), None)
    if what is None or not isinstance(rest.get(who or ""), str | int) or isinstance(rest[what], dict | list):
        return at
    state = rest[what] if what == roles.get("state") else hubs.stated(str(rest[what]))
    # A "device" with the "status" of "on fire" is a note about it.
    if state is None or not ("entity" in roles or is_state(state)) or not (entity := _label(rest, who)):
        return at
    del rest[what]
    if not rest:
        return hubs.entity_signal(at, entity, state, {})
    about = dict(rest["attributes"]) if isinstance(rest.get("attributes"), dict) else {}
    if kind := _label(rest, roles.get("class")):
        about["device_class"] = kind
    if name := rest.pop("friendly_name", None) or rest.pop("name", None):
        about["friendly_name"] = name
    if unit := _label(rest, roles.get("unit")):
        about["unit_of_measurement"] = unit
    if entity.startswith("event.") and "event_type" in rest:
        about["event_type"] = rest.pop("event_type")
    category = _label(rest, "entity_category")
    for key in [*filter(hubs.BOOKKEEPING.fullmatch, rest)]:
        del rest[key]
    return hubs.entity_signal(at, entity, state, about, category)


def _is_for_prose(name: str) -> bool:
    return (role_of(name) or ("",))[0] in ("text", "detail")


def _text(rest: dict[str, Any], roles: Mapping[str, str], said: str | None) -> str:
    """The fields of prose, a line each, and then the others by name."""
    if not isinstance(rest.get(roles.get("text", "text"), ""), str):
        raise InputError("the text must be a string")
    prose, others, main = [], [], (roles.get("text"), roles.get("detail"))
    for name, value in rest.items():
        words = (
            value.strip().replace("\xa0", " ")
            if isinstance(value, str)
            else json.dumps(value, ensure_ascii=False)
        )
        if isinstance(value, str) and (
            name in main or (_is_for_prose(name) and re.search(r"[^\W\d]", words))
        ):
            prose.append(words)
        elif name or not words.isdigit():  # A column of numbers with no name counts the rows.
            others.append(f"{name}: {words}" if name else words)
    # Beside its own text, an event's signal is in its fields. With none, the signal leads.
    return "\n".join(filter(None, [*(prose or [said or ""]), "; ".join(others)]))
