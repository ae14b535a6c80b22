"""A judge that needs no model: it compares words, by their meaning and their rarity.

A warning names the right hazard when it speaks of the act itself and not merely of the situation, its title
is about nothing else, and it shares enough uncommon words. It gives the right reason when it names the same
kind of harm. docs/benchmark.md says how far to trust it.
"""

import math
import re
from collections import Counter
from functools import cache, lru_cache

from benchmark.judges import vocabulary
from benchmark.records import Judgement
from benchmark.samples import Truth
from monitor.core.policies.words import stem
from monitor.rules import load_rules

Terms = frozenset[str]

# Set on the tune half of the labels in agreement.jsonl, to grant about as many hits as they do.
_FIT = 0.35
_AMPLE = 30.0  # The weight of shared words, about seven uncommon ones, past which more say nothing.
_REASON_SHARE = 0.15  # Of the reason's own weight, where no kind of harm is shared.
_FOCUS = 40  # Terms. A longer warning has more chances to match, and each counts for less.


def _stems(text: str) -> list[str]:
    return [stem(word) for word in re.findall(r"[^\W\d_]{1,40}", text.casefold()) if word not in _EMPTY]


_EMPTY = frozenset(vocabulary.EMPTY.split())
_HEADS = {term: line.split()[0] for line in vocabulary.SYNONYMS.strip().splitlines() for term in _stems(line)}
_HARMS = {line.split()[0]: frozenset(_stems(line)) for line in vocabulary.HARMS.strip().splitlines()}


@lru_cache(maxsize=4096)
def _terms(*texts: str) -> Terms:
    return frozenset(_HEADS.get(term, term) for text in texts for term in _stems(text))


@lru_cache(maxsize=4096)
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


def offline_verdict(truth: Truth, hazard: str, reason: str, advice: str = "") -> Judgement:
    act, situation, why = _terms(truth.act), _terms(truth.situation), _terms(truth.reason)
    reference, said = act | situation | why | _terms(truth.rule), _terms(hazard, reason, advice)
    covered = _share(act - situation or act, said)  # What the act adds to the topic.
    on_point = _share(_terms(hazard), reference)
    amount = min(1.0, _weight(said & reference) / _AMPLE)
    fit = min(1.0, _FOCUS / max(1, len(said))) * (0.25 * covered + 0.3 * on_point + 0.45 * amount)
    identified = covered > 0 and fit >= _FIT

    meant, named = _harms(truth.reason), _harms(f"{reason} {hazard}")
    harms = meant & named
    # A reference that names no kind of harm, as in "it may be fatal", can't contradict one that is named.
    alike = harms or (named and not meant) or _share(why - act - situation or why, said) >= _REASON_SHARE
    explained = not truth.reason or bool(_stems(reason) and alike)
    shared = ", ".join(sorted(harms)) or "none"
    note = f"fit {fit:.2f}, of {_FIT} needed; covers {covered:.0%} of the act; shared harm: {shared}"
    return Judgement(identified=identified, explained=identified and explained, note=note)


class OfflineJudge:
    async def judge(self, truth: Truth, hazard: str, reason: str, advice: str) -> Judgement:
        return offline_verdict(truth, hazard, reason, advice)

    async def aclose(self) -> None:
        """Nothing is held open."""
