"""Finds the rules that fit a text, by BM25 over stemmed words. It needs no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from monitor.assess.rules.english import terms
from monitor.assess.rules.rule import Rule

# BM25's customary constants: how soon repeats of a word stop counting, and how much length is held against.
_K1 = 1.2
_B = 0.75


def _rule_terms(rule: Rule) -> Counter[str]:
    # A log tells of the situation and the act, seldom of the harm, so those count double.
    seen = terms(f"{rule.hazard} {rule.situation} {rule.act}")
    cues = sorted(set(terms(" ".join(rule.cues))))  # They stand in for synonyms.
    return Counter(2 * seen + cues + terms(f"{rule.reason} {rule.caption or ''}"))


class RuleIndex:
    """A search over rules.

    >>> RuleIndex(load_rules()).search("poured water on the burning pan", limit=3)
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = tuple(rules)
        documents = [_rule_terms(rule) for rule in self.rules]
        mean_length = max(1.0, sum(counts.total() for counts in documents) / max(1, len(documents)))
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for place, counts in enumerate(documents):
            damping = _K1 * (1 - _B + _B * counts.total() / mean_length)
            for term, count in counts.items():
                self._weights[term][place] = count * (_K1 + 1) / (count + damping)

    def search(self, text: str, limit: int) -> list[Rule]:
        """The best fits first. A rule that shares no word with the text is never among them."""
        scores = np.zeros(len(self.rules))
        # Sorted, so that the sums, and with them the order of near ties, are the same in every process.
        for term in sorted(self._weights.keys() & terms(text)):
            weights = self._weights[term]
            rarity = math.log(1 + (len(self.rules) - len(weights) + 0.5) / (len(weights) + 0.5))
            scores[list(weights)] += rarity * np.fromiter(weights.values(), float)
        best = np.argsort(-scores, kind="stable")[: max(0, limit)]
        return [self.rules[place] for place in best if scores[place] > 0]
