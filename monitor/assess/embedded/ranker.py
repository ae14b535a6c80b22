"""Finds the rule that a log event most likely breaks, by a weighted sum of a few measures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from monitor.assess.embedded.cues import CueMatcher
from monitor.core.policies.words import stem
from monitor.models.encoders import Vectors, dots, known_vectors
from monitor.models.text_encoder import MODEL
from monitor.rules import Rule, RuleIndex
from monitor.rules.english import sentences, words

# These are written by `python -m tools.training.text`.
WEIGHTS = Path(__file__).with_name("text_weights.json")
VECTORS = Path(__file__).with_name("text_vectors.npz")

_ALSO_RAN = -2.0  # About the score of the second rule when none fits.
_FULL = 80  # Words. In a shorter text one shared word makes a high cosine, and is too little to go on.


# Fitted to the training examples, and then corrected by measuring on the tune half of PaSBench.
_MEASURES = {
    "likeness": 7.07,
    "sentence_likeness": 1.3,
    "shared_words": 17.2,
    "cues_met": 0.226,
    "cues_missing": -0.078,
    "cue_phrases": 0.8,
    "cue_further_phrases": 0.287,
    "cues_acted": 0.534,
    "wording": 1.278,
    "common": 0.4,
    "brevity": 2.3,  # A one-line event has less room for evidence.
    "brief_and_whole": 2.0,  # But when it meets all of a rule's cues, that is seldom chance.
}
_BIAS = -8.4

Encode = Callable[[Sequence[str]], Vectors]


class Weights(BaseModel, frozen=True):
    """What was learnt from the training examples."""

    wording: dict[str, float]  # Words and pairs that tell a dangerous act from its harmless twin.
    phrase_shares: dict[str, float]
    least_share: float


@dataclass(frozen=True)
class RuleFit:
    """The rule that fits an event best."""

    rule: Rule
    score: float
    lead: float  # Over the next rule. Where neighbours score alike, the best one is seldom the right one.
    whole: bool  # Every one of its cues is met.
    sentence: int  # The place of the event's sentence that is most like it.

    @property
    def clarity(self) -> float:
        return self.score + self.lead


def rule_text(rule: Rule) -> str:
    return "\n".join(" ".join(part.split()) for part in (rule.hazard, f"{rule.situation} {rule.act}"))


def encode_rules(encode: Encode, texts: Sequence[str]) -> Vectors:
    """The title counts as much as the rest."""
    both = encode([part for text in texts for part in text.split("\n")])
    summed = both[0::2] + both[1::2]
    return np.asarray(summed / np.linalg.norm(summed, axis=1, keepdims=True))


def wording(text: str) -> set[str]:
    stems = [stem(word) for word in words(text)]
    return {*stems, *map(" ".join, pairwise(stems))}


class Ranker:
    def __init__(self, rules: Sequence[Rule], encode: Encode) -> None:
        weights = Weights.model_validate_json(WEIGHTS.read_bytes())
        self._rules = rules
        self._wording = weights.wording
        self._cues = CueMatcher(rules, weights.phrase_shares, weights.least_share)
        self._index = RuleIndex(rules)
        self._vectors = known_vectors(
            VECTORS, MODEL, list(map(rule_text, rules)), partial(encode_rules, encode)
        )
        self._common = np.array([rule.common - 2.0 for rule in rules])

    def best(self, text: str, vectors: Vectors, place: str = "", earlier: str = "") -> RuleFit:
        """`vectors` are the embeddings of the text, and then of each sentence if it has several."""
        likeness = dots(vectors, self._vectors)
        known = [self._wording[term] for term in wording(text) if term in self._wording]
        fullness = math.sqrt(min(1.0, len(words(text)) / _FULL))
        cues = self._cues.measure(text, place, earlier)
        measures: dict[str, Any] = cues | {
            "likeness": likeness[0],
            "sentence_likeness": likeness.max(axis=0),
            "shared_words": fullness * self._index.scores(f"{place} {text}"),
            "wording": math.fsum(known) / math.sqrt(len(known) or 1),
            "common": self._common,
            "brevity": 1 - fullness,
            "brief_and_whole": (1 - fullness) * (cues["cues_missing"] == 0),
        }
        scores = _BIAS + np.asarray(sum(weight * measures[name] for name, weight in _MEASURES.items()))
        first, *others = np.argsort(-scores, kind="stable")[:2].tolist()
        # Capped from below, or a short list of rules would make a poor fit look clear.
        second = max([_ALSO_RAN, *scores[others]])
        score = float(scores[first])
        whole, sentence = (
            not cues["cues_missing"][first],
            int(likeness[-len(sentences(text)) :, first].argmax()),
        )
        return RuleFit(self._rules[first], score, float(score - second), whole, sentence)
