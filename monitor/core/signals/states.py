"""What a signal's state means, in the words that hubs and devices use."""

import re
from functools import lru_cache
from typing import NamedTuple

# These tell of something that happened, so the same word again is another time.
_ACTS = "opened pressed press pushed single double triple hold long taken dispensed sos panic emergency"
_ON = """on true 1 yes open detected wet active triggered alarm alarming alert sounding running flowing
    heating occupied present motion smoke fire gas leak leaking flood fall fallen fell unsafe
    danger warning"""
_OFF = """off false 0 no closed clear cleared dry inactive idle standby stopped released release unoccupied
    vacant absent normal ok safe none online not_detected no_motion no_fall no_leak no_smoke"""
_MEANINGS = dict.fromkeys(f"{_ON} {_ACTS}".split(), True) | dict.fromkeys(_OFF.split(), False)
_MOMENTARY = frozenset(_ACTS.split())
_UNKNOWN = frozenset(("unavailable", "unknown", "offline", "null", "undef"))
_NUMBER = re.compile(r"([-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)\s?(?:[^\d\s:.,+-]\S{0,7})?")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d\S*")
_PROSE = re.compile(r"\S+ \S+ \S|fire|smok|gas|leak|flood|f[ae]ll|help|burn|alarm")  # Unlike "not charging".


class Meaning(NamedTuple):
    word: str
    on: bool | None  # None if it is neither on nor off.
    number: float | None
    momentary: bool
    stamp: bool  # A Home Assistant button's state is the time of its last press.
    unknown: bool
    prose: bool  # Words that a model should read.

    @property
    def measured(self) -> bool:
        return self.number is not None and self.on is None


@lru_cache(maxsize=4096)
def meaning(state: str) -> Meaning:
    word = state.strip().casefold()
    found = _NUMBER.fullmatch(word)
    on, stamp = _MEANINGS.get(word.replace(" ", "_")), not found and bool(_STAMP.fullmatch(word))
    return Meaning(
        word=word,
        on=on,
        number=float(found[1].replace(",", ".")) if found else None,
        momentary=word in _MOMENTARY,
        stamp=stamp,
        unknown=word in _UNKNOWN,
        prose=not found and on is None and " " in word and bool(_PROSE.search(word)),
    )
