"""Outside text and times, made fit to show."""

import re
import unicodedata

# Escapes, line breaks, and the marks that reorder a line on screen.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """One line in which no character is a command to the terminal."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else ascii(found[0])[1:-1], text)


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def file_name(text: str, also: str = "") -> str:
    """With "_" for all but "-", `also`, and the letters, vowel signs and digits of any script."""
    return "".join(c if c in f"-{also}" or unicodedata.category(c)[0] in "LMN" else "_" for c in text)
