"""English text as sentences, words and stems."""

import re

from monitor.core.policies.words import stem

_WORD = re.compile(r"[^\W\d_]{1,40}|\d{1,9}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\d])|\n+")
_STOP_WORDS = """
    a about after again all also am an and any are as at be been before being but by can could did do does for
    from had has have he her him his how i if in into is it its just me my no not of on or our person s she so
    some someone than that the their them then there these they this to too us was we were what when which
    while who will with would you your
"""
STOP = frozenset(_STOP_WORDS.split())


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return [stem(word) for word in words(text) if word not in STOP]


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]
