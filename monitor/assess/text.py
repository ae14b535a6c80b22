"""Makes outside text safe to put in a prompt or an alert."""

import re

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
