"""Finds the rules that fit a text, by BM25 over stemmed words. It needs no model."""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import snowballstemmer

from monitor.assess.rules.rule import Rule

# BM25's customary constants: how soon repeats of a word stop counting, and how much length is held against.
_K1 = 1.2
_B = 0.75

_WORD = re.compile(r"[^\W_]{2,40}")
_STOP_WORDS = """
    about after again all also am an and any are as at be been before being but by can could did do does for
    from had has have he her him his how if in into is it its just me my no not of on or our person she so
    some someone than that the their them then there these they this to too us was we were what when which
    while who will with would you your
"""
_STOP = frozenset(_STOP_WORDS.split())


@functools.lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads must not share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def _terms(text: str) -> list[str]:
    return [_stem(word) for word in _WORD.findall(text.casefold()) if word not in _STOP]


def _rule_terms(rule: Rule) -> Counter[str]:
    # A log tells of the situation and the act, seldom of the harm, so those count double.
    seen = _terms(f"{rule.hazard} {rule.situation} {rule.act}")
    return Counter(2 * seen + _terms(f"{rule.reason} {rule.caption or ''}"))


class RuleIndex:
    """A search over rules.

    >>> RuleIndex(load_rules()).search("poured water on the burning pan", limit=3)
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = tuple(rules)
        documents = [_rule_terms(rule) for rule in self.rules]
        mean_length = max(1.0, sum(terms.total() for terms in documents) / max(1, len(documents)))
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for place, terms in enumerate(documents):
            damping = _K1 * (1 - _B + _B * terms.total() / mean_length)
            for term, count in terms.items():
                self._weights[term][place] = count * (_K1 + 1) / (count + damping)

    def search(self, text: str, limit: int) -> list[Rule]:
        """The best fits first. A rule that shares no word with the text is never among them."""
        scores = np.zeros(len(self.rules))
        # Sorted, so that the sums, and with them the order of near ties, are the same in every process.
        for term in sorted(self._weights.keys() & _terms(text)):
            weights = self._weights[term]
            rarity = math.log(1 + (len(self.rules) - len(weights) + 0.5) / (len(weights) + 0.5))
            scores[list(weights)] += rarity * np.fromiter(weights.values(), float)
        best = np.argsort(-scores, kind="stable")[: max(0, limit)]
        return [self.rules[place] for place in best if scores[place] > 0]
