"""A judge that needs no model: it compares words, by their meaning and their rarity.

A warning names the right hazard when it covers enough of the act itself, not merely of the situation. It
gives the right reason when it names the same kind of harm. docs/benchmark.md says how far to trust it.
"""

import math
import re
from collections import Counter
from functools import cache, lru_cache

import snowballstemmer

from benchmark.judges import vocabulary
from benchmark.records import Verdict
from benchmark.samples import Truth
from monitor.assess.rules import load_rules

Terms = frozenset[str]

_ACT_SHARE = 0.3  # Of the act's weight, which the warning must cover.
_FIT = 0.33  # The mean of that share and of the share of the warning's title that the reference covers.
_REASON_SHARE = 0.25  # Of the reason's own weight, where no kind of harm is shared.
_FOCUS = 40  # Terms. A longer warning has more chances to match, and each counts for less.


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))


def _stems(text: str) -> list[str]:
    return [_stem(word) for word in re.findall(r"[^\W\d_]{1,40}", text.casefold()) if word not in _EMPTY]


_EMPTY = frozenset(vocabulary.EMPTY.split())
_HEADS = {stem: line.split()[0] for line in vocabulary.SYNONYMS.strip().splitlines() for stem in _stems(line)}
_HARMS = {line.split()[0]: frozenset(_stems(line)) for line in vocabulary.HARMS.strip().splitlines()}


def _terms(*texts: str) -> Terms:
    return frozenset(_HEADS.get(stem, stem) for text in texts for stem in _stems(text))


def _harms(text: str) -> Terms:
    stems = frozenset(_stems(text))
    return frozenset(harm for harm, words in _HARMS.items() if words & stems)


@cache
def _commonness() -> tuple[Counter[str], int]:
    """In how many of the shipped rules each term stands: a sample of how people write of safety."""
    rules = load_rules()
    return Counter(t for r in rules for t in _terms(r.hazard, r.situation, r.act, r.reason, r.advice)), len(
        rules
    )


def _weight(terms: Terms) -> float:
    uses, rules = _commonness()
    # The floor keeps one word that no rule has from outweighing all the others.
    return math.fsum(math.log(1 + rules / (uses[term] + 5)) for term in terms)


def _share(of: Terms, covered_by: Terms) -> float:
    return _weight(of & covered_by) / _weight(of) if of else 0.0


def offline_verdict(truth: Truth, hazard: str, reason: str, advice: str = "") -> Verdict:
    act, situation, why = _terms(truth.act), _terms(truth.situation), _terms(truth.reason)
    title, said = _terms(hazard), _terms(hazard, reason, advice)
    focus = min(1.0, _FOCUS / max(1, len(said)))
    covered = focus * _share(act, said)
    fit = (covered + _share(title, act | situation | why)) / 2
    shared = said & (act | situation)
    identified = covered >= _ACT_SHARE and fit >= _FIT and len(shared) >= min(2, len(act | situation))

    harms = _harms(truth.reason) & _harms(f"{reason} {hazard}")
    own = why - act - situation
    explained = not truth.reason or bool(
        reason.strip() and (harms or _share(own or why, said) >= _REASON_SHARE)
    )
    note = f"covers {covered:.0%} of the act; shared harm: {', '.join(sorted(harms)) or 'none'}"
    return Verdict(identified=identified, explained=identified and explained, note=note)


class OfflineJudge:
    async def judge(self, truth: Truth, hazard: str, reason: str, advice: str) -> Verdict:
        return offline_verdict(truth, hazard, reason, advice)

    async def aclose(self) -> None:
        """Nothing is held open."""
