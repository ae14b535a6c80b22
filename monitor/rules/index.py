"""Finds the rules that fit a text, by the cosine of word stems weighted by rarity. It needs no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from monitor.rules.english import terms
from monitor.rules.rule import Rule


def _rule_terms(rule: Rule) -> Counter[str]:
    # A log tells of the situation and the act, and seldom of the harm. Cues stand in for synonyms.
    seen = terms(" ".join((rule.hazard, rule.hazard, rule.situation, rule.act, *rule.cues)))
    return Counter(seen) | Counter(set(terms(f"{rule.reason} {rule.caption or ''}")))


class RuleIndex:
    """A search over rules.

    >>> RuleIndex(load_rules()).search("poured water on the burning pan", limit=3)
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = tuple(rules)
        documents = [_rule_terms(rule) for rule in self.rules]
        uses = Counter(term for counts in documents for term in counts)
        self._rarity = {
            term: 1 + math.log((1 + len(documents)) / (1 + count)) for term, count in uses.items()
        }
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for place, counts in enumerate(documents):
            for term, weight in self._unit(counts).items():
                self._weights[term][place] = weight

    def scores(self, text: str) -> NDArray[np.float64]:
        """For every rule, from 0 (no word shared) to 1."""
        return self._cosines(Counter(term for term in terms(text) if term in self._rarity))

    def search(self, text: str, limit: int) -> list[Rule]:
        """The best fits first. A rule that shares no word with the text is never among them."""
        return self._best(self.scores(text), limit)

    def look_up(self, words: str, limit: int) -> list[Rule]:
        """A search for the few words that a person types, each of which is meant.

        One rare word must not carry a rule on another subject, so a rule is weighed by how many of the words
        it has, and by its likeness to the best fit.
        """
        held = sum((self.scores(word) > 0 for word in {*words.split()}), np.zeros(len(self.rules)))
        scores = self.scores(words) * held
        for best in self._best(scores, 1):
            scores *= np.sqrt(self._cosines(_rule_terms(best)))
        return self._best(scores, limit)

    def _cosines(self, counts: Counter[str]) -> NDArray[np.float64]:
        scores = np.zeros(len(self.rules))
        for term, weight in self._unit(counts).items():
            weights = self._weights[term]
            scores[list(weights)] += weight * np.fromiter(weights.values(), float)
        return scores

    def _best(self, scores: NDArray[np.float64], limit: int) -> list[Rule]:
        best = np.argsort(-scores, kind="stable")[: max(0, limit)]
        return [self.rules[place] for place in best if scores[place] > 0]

    def _unit(self, counts: Counter[str]) -> dict[str, float]:
        weights = {term: (1 + math.log(count)) * self._rarity[term] for term, count in counts.items()}
        length = math.sqrt(math.fsum(weight**2 for weight in weights.values()))
        return {term: weight / length for term, weight in weights.items()}
