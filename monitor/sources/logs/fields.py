"""Which of a record's fields, in JSON or in a table, are its time, text, stream and location."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.sources.logs.splitting import check_text
from monitor.sources.logs.stamps import whole_stamp
from monitor.sources.logs.times import Calendar

# For each role, the best name first.
_NAMES = {
    "time": "time timestamp datetime ts t when clock seconds secs elapsed asctime created logged recorded"
    " zeit uhrzeit zeitstempel heure hora 时间",
    "date": "date day datum fecha 日期",
    "text": "text message msg nachricht meldung texte texto mensaje 内容 消息",
    "detail": "event description details detail note notes observation activity action entry comment log"
    " what whathappened content body line environment behaviour behavior ereignis beschreibung 事件 描述",
    "stream": "stream",
    "location": "location place room area zone where ort raum lieu lugar 地点 位置",
}
_ROLES = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W_a-z]+")
_FILLER = {"at", "of", "in", "utc", "local", "s", "ms", "iso", "name"}
_MILLISECONDS = re.compile(r"(?<![a-z])(?:ms|millis\w*)\W*$", re.I)
INEXACT = 100  # Added to the rank of a name that only ends in a known one.
MAX_NAME = 40  # Characters. Anything longer is prose.


def role_of(name: str) -> tuple[str, int] | None:
    """What a field such as "Event Time (UTC)" holds, and how sure that is: the lower, the surer."""
    if len(name) > MAX_NAME:
        return None
    words = [word.lower() for word in _WORD.findall(re.sub(r"[(\[].*", "", name))]
    words = [word for word in words if word not in _FILLER]
    if known := _ROLES.get("".join(words)):
        return known
    # In "event time" the last word says what it is. "Time of day" and "time zone" are the exceptions.
    if words == ["time", "day"]:
        return "time", 0
    if len(words) == 2 and words != ["time", "zone"] and (known := _ROLES.get(words[-1])):
        return known[0], known[1] + INEXACT
    return None


@dataclass(frozen=True, slots=True)
class Layout:
    """The names of the fields that make a reading."""

    texts: tuple[str, ...]
    time: str | None = None
    date: str | None = None
    stream: str | None = None
    location: str | None = None

    def reading(
        self, record: Mapping[str, object], text: str, calendar: Calendar, *, decimal_comma: bool = False
    ) -> Reading:
        if not text:
            raise InputError('has no text: give it in a field named "text"')
        stream, location = _label(record, self.stream), _label(record, self.location)
        time, clock = None, None
        if (when := self._when(record)) is not None:
            time, clock = calendar.read(when, decimal_comma=decimal_comma)
            if clock is None and _MILLISECONDS.search(self.time or "") and time < 1e8:
                time /= 1000  # Larger ones count from 1970, and are known by their size.
        return Reading(time=time, text=check_text(text), stream=stream, location=location, clock=clock)

    def text(self, record: Mapping[str, object]) -> str:
        values = [record[name] for name in self.texts if record.get(name) is not None]
        if not all(isinstance(value, str) for value in values):
            raise InputError("the text must be a string")
        return "\n".join(filter(None, (str(value).strip() for value in values)))

    def _when(self, record: Mapping[str, object]) -> object:
        time, date = (record.get(name) if name else None for name in (self.time, self.date))
        if time is None or time == "":
            return date if self.time is None and date != "" else None
        if isinstance(time, str) and isinstance(date, str):
            clock, day = whole_stamp(time.strip()), whole_stamp(date.strip())
            if clock and not clock.date and day:
                # A spreadsheet may write its dates with a midnight of their own.
                return f"{re.sub(r'[T ]0?0:00.*', '', day.text)} {clock.text}"
            if clock and not clock.date and re.search(r"\d[-/.]\d", date):
                raise InputError(f"{date[:40]!r} is not a date")
        return time


def layout_of(names: Sequence[str]) -> Layout:
    # JSON events repeat their names, so the answer is kept; but never that for a flood of names.
    return _layout(tuple(name for name in names[:1000] if len(name) <= MAX_NAME))


@lru_cache(maxsize=32)
def _layout(names: tuple[str, ...]) -> Layout:
    found: dict[str, dict[str, int]] = {}
    for name in names:
        if role := role_of(name):
            found.setdefault(role[0], {})[name] = role[1]
    best = {role: min(ranks, key=ranks.__getitem__) for role, ranks in found.items()}
    texts = (best.pop("text"),) if "text" in best else tuple(found.get("detail", ()))
    return Layout(texts, best.get("time"), best.get("date"), best.get("stream"), best.get("location"))


def _label(record: Mapping[str, object], name: str | None) -> str | None:
    value = record.get(name) if name else None
    if value is None:
        return None
    if not isinstance(value, str | int):
        raise InputError(f"{name!r} must be a string")
    # One name must not become two streams by how its accents are stored.
    return unicodedata.normalize("NFC", check_text(str(value))).strip() or None
