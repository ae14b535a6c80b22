"""Ranks the rules that a log event may break, by a few measures and their trained weights."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from monitor.assess.embedded.cues import CueMatcher, Numbers
from monitor.core.types import rank
from monitor.models.encoders import Vectors, dots, known_vectors
from monitor.models.text_encoder import MODEL, TextEncoder
from monitor.rules import Rule, RuleIndex
from monitor.rules.english import sentences, stem, words

# These are written by `python -m tools.training.text`.
WEIGHTS = Path(__file__).with_name("text_weights.json")
VECTORS = Path(__file__).with_name("text_vectors.npz")
EVERYDAY = Path(__file__).with_name("everyday_vectors.npy")

_SCALE = 5  # Brings similarities to the range of the other measures.
_FULL = 80  # Words. In a shorter text one shared word makes a high cosine, and is too little to go on.


class Weights(BaseModel, frozen=True):
    """All that was learnt from the training examples."""

    version: Literal[1] = 1
    measures: dict[str, float]
    wording: dict[str, float]  # Words and pairs that tell a dangerous act from its harmless twin.
    phrase_shares: dict[str, float]
    least_share: float


def rule_texts(rules: Sequence[Rule]) -> list[str]:
    """Two for each rule, whose vectors are averaged."""
    return [text for rule in rules for text in (rule.hazard, f"{rule.situation} {rule.act}")]


def wording(text: str) -> set[str]:
    stems = [stem(word) for word in words(text)]
    return {*stems, *map(" ".join, pairwise(stems))}


class Ranker:
    def __init__(
        self,
        rules: Sequence[Rule],
        weights: Weights,
        everyday: Vectors,
        encode: Callable[[Sequence[str]], Vectors],
    ) -> None:
        self.weights = weights
        self._everyday = everyday
        self._encode = encode
        self._cues = CueMatcher(rules, weights.phrase_shares, weights.least_share)
        self._index = RuleIndex(rules)
        both = known_vectors(VECTORS, MODEL, rule_texts(rules), encode)
        summed = both[0::2] + both[1::2]
        self._vectors = summed / np.linalg.norm(summed, axis=1, keepdims=True)
        # A rule about kettles is near to every breakfast, and must be held to a higher standard.
        self._rule_is_everyday = np.sort(dots(everyday, self._vectors), axis=0)[-10:].mean(axis=0)
        self._common = np.array([rule.common - 2.0 for rule in rules])
        self._severity = np.array([rank(rule.severity) - 1.0 for rule in rules])

    def measure(self, text: str, place: str = "", earlier: str = "") -> dict[str, Numbers]:
        """Each measure, for every rule."""
        vectors = self._encode([text, *sentences(text)])
        likeness = dots(vectors, self._vectors)
        known = [self.weights.wording[term] for term in wording(text) if term in self.weights.wording]
        fullness = math.sqrt(min(1.0, len(words(text)) / _FULL))
        for_all = np.ones(len(self._vectors))
        return self._cues.measure(text, place, earlier) | {
            "likeness": _SCALE * likeness[0],
            "shared_words": _SCALE * fullness * self._index.scores(f"{place} {text}"),
            "sentence_likeness": _SCALE * likeness.max(axis=0),
            "rule_is_everyday": _SCALE * self._rule_is_everyday,
            "event_is_everyday": _SCALE * np.sort(dots(vectors, self._everyday)[0])[-3:].mean() * for_all,
            "wording": math.fsum(known) / math.sqrt(len(known) or 1) * for_all,
            "common": self._common,
            "severity": self._severity,
            "brevity": (1 - fullness) * for_all,
            "bias": for_all,
        }

    def scores(self, text: str, place: str = "", earlier: str = "") -> Numbers:
        """For every rule, roughly the log-odds that the event breaks it."""
        measures = self.measure(text, place, earlier)
        return np.asarray(sum(weight * measures[name] for name, weight in self.weights.measures.items()))


def load_ranker(rules: Sequence[Rule]) -> Ranker:
    """With the weights that ship."""
    weights = Weights.model_validate_json(WEIGHTS.read_bytes())
    return Ranker(rules, weights, np.load(EVERYDAY).astype(np.float32), TextEncoder().encode)
