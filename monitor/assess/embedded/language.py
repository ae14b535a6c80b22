"""Tells a text that the embedded model can't read from terse English that is full of names."""

import re
from functools import cache

import py3langid

from monitor.core.policies.words import stem
from monitor.rules import load_rules
from monitor.rules.english import STOP, words

_WORD = re.compile(r"[^\W\d_]+")
_LEAD = 12.0  # How much likelier than English another language must be, as a logarithm.
_LEAD_IF_ALL_STRANGE = 5.0
_SAMPLE = 2000  # Characters.


@cache
def _english() -> frozenset[str]:
    """The rule base serves as a dictionary of the words that logs use."""
    texts = (" ".join((r.situation, r.act, r.reason, r.advice, *r.cues)) for r in load_rules())
    return frozenset(map(stem, {word for text in texts for word in words(text)} | STOP))


def is_foreign(text: str) -> bool:
    """Whether most words are not English, and are spelt as another language's are.

    Either test alone refuses too much: the first typos and drugs, the second names.
    """
    letters = [character for character in text if character.isalpha()]
    if 2 * sum(character > "\u024f" for character in letters) > len(letters):
        return True
    written = _WORD.findall(text[:_SAMPLE])
    telling = [word.casefold() for word in written if len(word) > 2]
    # A capital may mark a name, but also a German noun, or a sentence's first word.
    uncapitalised = [word for word in written if len(word) > 2 and word.islower()] or telling
    if len(telling) > 1 and all(word.istitle() or len(word) <= 2 for word in written):
        return False  # Names alone.
    if (known := max(_known(telling), _known(uncapitalised))) > 0.5:
        return False
    ranked = py3langid.rank(" ".join(written).lower())
    lead = ranked[0][1] - dict(ranked)["en"]
    return bool(lead > (_LEAD if known else _LEAD_IF_ALL_STRANGE))


def _known(group: list[str]) -> float:
    return sum(stem(word) in _english() for word in group) / len(group) if group else 1.0
