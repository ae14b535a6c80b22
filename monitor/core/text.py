"""Outside text and times, made fit to show to a person or a model."""

import re
import unicodedata

# Escapes, line breaks, and the marks that reorder a line on screen.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_QUOTATION = re.compile("( Seen)?: “.*”")
_UNITS = (("second", 1, 60, 0), ("minute", 60, 7200, 0), ("hour", 3600, 172_800, 1))


def plain(text: str) -> str:
    """One line in which no character is a command to the terminal."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else ascii(found[0])[1:-1], text)


def with_quote(reason: str, line: str) -> str:
    return f"{reason} Seen: “{line}”"


def without_quote(text: str) -> str:
    """An alert's title or reason, less the log line that the embedded model quotes in it."""
    return _QUOTATION.sub("", text)


def duration(seconds: float) -> str:
    """In words, and no finer than a person would say it.

    >>> duration(45), duration(1500), duration(9000)
    ('45 seconds', '25 minutes', '2.5 hours')
    """
    for unit, size, most, digits in _UNITS:
        if seconds < most:
            return f"{(count := round(seconds / size, digits)):g} {unit}{'s' * (count != 1)}"
    return f"{seconds / 86_400:.0f} days"


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def file_name(text: str, also: str = "") -> str:
    """With "_" for all but "-", `also`, and the letters, vowel signs and digits of any script."""
    return "".join(c if c in f"-{also}" or unicodedata.category(c)[0] in "LMN" else "_" for c in text)


# Control characters, overrides of the writing direction, and halves of surrogate pairs, which no codec takes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# What could close one of the prompt's tags, open one, or be a chat template's token. "pH < 7" is left alone.
_MARKUP = re.compile(
    r"<(?=[/|｜a-z]|\s{1,20}(?:/|observation|open_hazards|rules|candidate|notes|watch_for))|\[(?=/?(?:INST|SYSTEM_PROMPT)\])",
    re.IGNORECASE,
)


def as_data(text: str) -> str:
    """The text as it is, but unable to leave the tags that it is shown in."""
    return _MARKUP.sub(lambda mark: "&lt;" if mark[0] == "<" else "(", _UNPRINTABLE.sub(" ", text))


def one_line(text: str, limit: int) -> str:
    line = " ".join(_UNPRINTABLE.sub(" ", text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
