"""Checks log events against the rule base: a cheap ranking proposes rules, and a larger model verifies."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from monitor.assess.embedded.proposer import EVERYDAY, WEIGHTS, Proposer, Weights
from monitor.assess.rules import Rule
from monitor.assess.rules.english import sentences
from monitor.core.errors import InputError
from monitor.core.types import Hazard, Observation, Query
from monitor.models.entailment import Entailment
from monitor.models.text_encoder import TextEncoder

# In the proposer's log-odds. Set on the tune half of PaSBench; see docs/embedded.md.
_THRESHOLD = 0.0  # The score that has confidence 0.5.
_VERIFIER_WEIGHT = 0.12
_VERIFIER_REACH = 6.0  # The verifier's log-odds are clipped to this.
_MOST_VERIFIED = 3
_FAINT = 0.05  # Hazards under the threshold are reported from this confidence, so that it can be swept.

_PASSAGE = 1000  # Characters that the encoders read at once.
MAX_PASSAGES = 32


class TextChecker:
    def __init__(self, rules: Sequence[Rule], situation: str) -> None:
        if not rules:
            raise InputError("every rule is turned off, so the embedded model has nothing to look for")
        self._rules = rules
        self._situation = situation
        weights = Weights.model_validate_json(WEIGHTS.read_bytes())
        self._proposer = Proposer(rules, weights, np.load(EVERYDAY).astype(np.float32), TextEncoder().encode)
        self._verifier = Entailment()

    def check(self, query: Query) -> list[Hazard]:
        """The likeliest hazard of each new event. Raises InputError for one that these models can't read."""
        hazards = []
        for event in query.fresh_observations:
            earlier = [f"{o.text}" for o in query.window if o.text and o.index < event.index]
            context = "\n".join([self._situation, *_hour(event), *earlier])
            for passage in _passages(event.text or ""):
                score, rule = self._likeliest(passage, event.location or "", context)
                context += f"\n{passage}"
                if (confidence := round(1 / (1 + math.exp(min(50, _THRESHOLD - score))), 4)) >= _FAINT:
                    words = rule.model_dump(include={"hazard", "reason", "advice", "severity"})
                    hazards.append(
                        Hazard(**words, rule=rule.id, confidence=confidence, evidence=(event.index,))
                    )
        return hazards

    def _likeliest(self, text: str, place: str, earlier: str) -> tuple[float, Rule]:
        scores = self._proposer.scores(text, place, earlier)
        swing = _VERIFIER_WEIGHT * _VERIFIER_REACH
        first, *others = np.argsort(-scores, kind="stable")[:_MOST_VERIFIED]
        if scores[first] + swing < _THRESHOLD:  # No verdict could raise an alert, so most events end here.
            return scores[first] - swing, self._rules[first]
        best = self._verified(scores[first], self._rules[first], text, place)
        for other in others:
            if scores[other] + swing > max(best[0], _THRESHOLD):
                rival = self._verified(scores[other], self._rules[other], text, place)
                best = max(best, rival, key=lambda scored: scored[0])
        return best

    def _verified(self, score: float, rule: Rule, text: str, place: str) -> tuple[float, Rule]:
        premise = " ".join(f"{place}. {text}".removeprefix(". ").split())
        odds = self._verifier.log_odds(
            premise, f"This text is about {rule.hazard[0].lower()}{rule.hazard[1:]}."
        )
        return score + _VERIFIER_WEIGHT * max(-_VERIFIER_REACH, min(_VERIFIER_REACH, odds)), rule


def _hour(event: Observation) -> Iterator[str]:
    """The time of day in words, as cues have it."""
    if event.clock and event.clock[:2].isdecimal():
        hour = int(event.clock[:2])
        yield f"{(hour - 1) % 12 + 1} {'am' if hour < 12 else 'pm'}"
        if not 5 <= hour < 22:
            yield "late night"


def _passages(text: str) -> list[str]:
    """The text in pieces that the encoders read whole, so that the end of a long event is looked at too."""
    letters = [character for character in text if character.isalpha()]
    if 2 * sum(character > "\u024f" for character in letters) > len(letters):
        raise InputError("the embedded model reads only English: name a chat model with --model")
    passages = [""]
    for sentence in sentences(text):
        for start in range(0, len(sentence), _PASSAGE):
            piece = sentence[start : start + _PASSAGE]
            if len(passages[-1]) + len(piece) > _PASSAGE:
                passages.append("")
            passages[-1] += f"{piece}\n"
    if len(passages) > MAX_PASSAGES:
        raise InputError(f"an event is too long for the embedded model: over {MAX_PASSAGES} passages")
    return [passage.strip() for passage in passages if passage]
