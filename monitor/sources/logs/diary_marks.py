"""Recognises a diary's field labels, headings and markers, whatever they are dressed in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from monitor.sources.logs.stamps import Stamp, match_stamp

Field = Literal["time", "location", "environment", "behaviour"]

_MAX_HEADING = 160  # Characters. It also bounds the cost of the searches below.
_NOTES = r"[\s_]?(?:obs\w{0,10}|notes?|details?|descriptions?|conditions?)"
_MORE = r"(?:[\s,(-]{1,3}(?:cont(?:inued|'?d)?\.?|\d\d?(?=[)\]]))\)?)?"
_NAME = (
    r"(?:(?P<time>(?:date\W{1,3}(?:and\s)?)?time(?:\s?stamp)?(?:\W{1,3}(?:and\s)?location)?|时间)"
    r"|(?P<location>location|place|地点|位置)"
    rf"|(?P<environment>environ\w{{0,7}}(?P<long>{_NOTES})?|surroundings|环境(?:观察)?)"
    rf"|(?P<behaviour>behavio\w{{0,5}}(?P<longer>{_NOTES})?|行为(?:观察)?)){_MORE}(?![^\W_])"
)
_LABEL = re.compile(
    rf"(?P<open>[\W_]{{0,12}}(?:\d\d?[.)]\s[\W_]{{0,6}})?){_NAME}"
    r"(?P<close>(?:\s?[*_\]】)>}:：=|]|\s[-–—](?=\s)){0,8})",
    re.I,
)
# A label inside a line must be plainer than one at its start: bracketed, bold, after a bar, or in full.
_INNER_LABEL = re.compile(
    r"[\[【](?:time|location|environ|behavio)[\w ]{0,24}[\]】]"
    r"|(?:\*\*|[|;,]\s?)(?:time|location|environ|behavio)[\w ]{0,24}\*{0,2}[:：]"
    r"|(?:environ|behavio)\w{0,7} obs\w{0,10}\*{0,2}[:：]",
    re.I,
)
_EDGE = r"(?:start|begin|end)(?:s|ed|ning)?"
_MARKER = rf"(?:(?:log|diary)[\s_-]{_EDGE}|{_EDGE}[\s_-](?:of\s)?(?:the\s)?(?:log|diary))"
_MARKER_LINE = re.compile(rf"[\W_]*+{_MARKER}[\W_]*+", re.I)
_INNER_MARKER = re.compile(rf"([\[【]{_MARKER}[\]】])", re.I)
_COUNTER = re.compile(
    r"[\W_]{0,12}(?:(?:log\s)?entry|log|record|event|scene|observation|segment)\s?#?\d{1,6}(?![\d:]\d)"
    r"(?:[\W_]*+$|[\s*_\]:.)|–—-]{1,8}(?=[\[(\d]))|\d{1,4}[.)]\s(?=\W{0,4}\d\d?:\d\d)",
    re.I,
)
_DRESS = re.compile(r"[\W_]*+")
_BULLET = re.compile(r"(?:[-*+•>]|#{1,6})\s+")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|__)(?=\S)([^*]{1,200}?)(?<=\S)\1(?![\w*])")
_LATER_DAY = re.compile(
    r"[(\[]?(?:(?:the\s)?(?:next|following)\s(?:day|morning)|\+\s?(?P<plus>\d\d?)\s?days?"
    r"|\bday\s(?P<nth>\d\d?)(?![\d:]\d))\b[)\]]?",
    re.I,
)
_CLOCK_LAST = re.compile(r"(?:\s[-–—|@]\s|,\s|\s?[(\[])(?=\d\d?:\d\d)")
_WORDS = re.compile(r"\W*(?:about|around|approx\w*|at)?\W*(\D*)(.*)", re.I)
_SPAN = re.compile(r"\s?(?:[-–—~]|to)\s?(?=\d)")
STOPS = (".", "。", "!", "?")
_TRIM = " \t*_#[]【】<>|:：,;@·•/~=-–—"


@dataclass(frozen=True, slots=True)
class Heading:
    """A line that gives a time, and perhaps a place."""

    stamp: Stamp
    rest: str
    least_days: int  # After the diary's first day, where it says "next day" or the like.
    dress: str  # What stands before the time, such as "**".
    parted: bool  # Whether a mark, not just a space, parts the time from the rest.

    @property
    def is_prose(self) -> bool:
        return len(self.rest) > _MAX_HEADING or self.rest.endswith(STOPS)

    @property
    def stands_out(self) -> bool:
        """Whether it is set as a heading, unlike a line of an ordinary log."""
        return not self.rest or (not self.is_prose and any(mark in self.dress for mark in ("**", "#", "__")))


def is_marker(text: str) -> bool:
    """Whether a line only says that the log starts or ends."""
    return bool(_MARKER_LINE.fullmatch(text))


def is_numbered_heading(text: str) -> bool:
    """Whether a line is like "**Entry 1**". Without markup, it could be an event."""
    return not text[:1].isalnum() and bool(_COUNTER.fullmatch(text))


def pieces(line: str) -> Iterator[str]:
    """Cut a line before each label and around each marker, dropping what is only markup or a count."""
    for part in _INNER_MARKER.split(line):
        opening = _LABEL.match(part)
        starts = [
            0,
            *(found.start() for found in _INNER_LABEL.finditer(part, opening.end() if opening else 0)),
        ]
        for start, end in zip(starts, [*starts[1:], len(part)], strict=True):
            piece = part[start:end].strip()
            if counter := _COUNTER.match(piece):
                piece = piece[counter.end() :]
            if not _DRESS.fullmatch(piece):
                yield piece


def match_label(text: str) -> tuple[Field, str] | None:
    """The field that a text starts by naming, and what follows the label."""
    found = _LABEL.match(text)
    if not found:
        return None
    rest = text[found.end() :].strip()
    bracketed = any(bracket in found["open"] for bracket in "[【")
    # "Time passes" and "Environmental sensors beep" are sentences.
    if rest and not (found["close"] or bracketed or found["long"] or found["longer"]):
        return None
    fields: tuple[Field, ...] = ("time", "location", "environment", "behaviour")
    field = next(field for field in fields if found[field])
    if bracketed and not any(bracket in found["close"] for bracket in "]】"):
        rest = rest.removesuffix("]")  # "[Location: Kitchen]"
    return field, "" if _DRESS.fullmatch(rest) else rest


def match_heading(text: str) -> Heading | None:
    """The time with which a line starts, or with which a short one ends."""
    days = 0
    if len(text) <= _MAX_HEADING and (later := _LATER_DAY.search(text)) and not text.endswith("."):
        days = int(later["nth"]) - 1 if later["nth"] else int(later["plus"] or 1)
        text = text[: later.start()] + text[later.end() :]
    dress = found[0] if (found := _DRESS.match(text)) else ""
    text = text[len(dress) :]
    if (stamp := match_stamp(text)) and stamp.clock:
        rest = text[len(stamp.text) :]
        if (span := _SPAN.match(rest)) and (until := match_stamp(rest[span.end() :])):
            rest = rest[span.end() + len(until.text) :]
        parted = not rest.strip()[:1].isalnum()
        return Heading(stamp, place(rest), days, dress.strip(), parted)
    if len(text) <= _MAX_HEADING and not text.endswith(".") and (mark := _CLOCK_LAST.search(text)):
        stamp = match_stamp(text[mark.end() :])
        if stamp and _DRESS.fullmatch(text[mark.end() + len(stamp.text) :]):
            return Heading(stamp, place(text[: mark.start()]), days, dress.strip(), parted=True)
    return None


def match_time(text: str) -> Heading | None:
    """The time under a time label, where words such as "about" may come first."""
    words, time = _WORDS.findall(text)[0]
    return match_heading(text) or (match_heading(time) and match_heading(f"{time} {words}"))


def may_be_place(text: str) -> bool:
    """Whether a line is short and no sentence."""
    return len(text) <= _MAX_HEADING / 2 and not place(text).endswith(STOPS)


def plain(text: str) -> str:
    """A line of prose without its markup."""
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    return _EMPHASIS.sub(r"\2", text).replace("**", "").strip(" \t|")


def place(text: str) -> str:
    """The name of a place without what surrounds it."""
    name = plain(text.strip()).strip(_TRIM).removeprefix(")").strip(_TRIM)
    inner = name[1:-1]
    return inner if name == f"({inner})" and inner.find("(") <= inner.find(")") else name
