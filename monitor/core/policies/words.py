"""Plain word handling for policies that compare texts without a model."""

import re
from functools import lru_cache

import snowballstemmer

# Scripts without spaces are compared by pairs of characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_PARTICLES = re.compile("[的了]")
_LONGEST = 40  # Letters of a word that count.
_FILLER_WORDS = """
    a about across after all along also an and any are around as at be been before being beside but by can
    could did do does for from had has have he her here his if in into is it its just may might near nearby
    next of on one onto or out over s she so some someone something still than that the their them then there
    they this to too toward towards up using very was were where which while who will with would you your
"""
_FILLER = frozenset(_FILLER_WORDS.split())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """One form for "spilled", "spills" and "spilling"."""
    # A stemmer keeps state while it works, so threads must not share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


@lru_cache(maxsize=1024)
def terms(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    found: set[str] = set()
    for word in _WORD.findall(_PARTICLES.sub("", text.casefold())):
        if _IS_UNSPACED.match(word):
            found.update(word[i : i + 2] for i in range(max(1, len(word) - 1)))
        elif word not in _FILLER:
            found.add(stem(word[:_LONGEST]))
    return frozenset(found)
