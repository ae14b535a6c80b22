"""Checks log events against the rule base."""

from collections.abc import Sequence

from monitor.assess.rules import Rule
from monitor.core.types import Hazard, Query
from monitor.models.encoders import cached_vectors
from monitor.models.text_encoder import TextEncoder


class TextChecker:
    def __init__(self, rules: Sequence[Rule], situation: str) -> None:
        self._rules = rules
        self._encoder = TextEncoder("sentence-transformers/all-MiniLM-L6-v2")
        claims = [f"{rule.situation} {rule.act}" for rule in rules]
        self._vectors = cached_vectors(self._encoder.name, claims, self._encoder.encode)

    def check(self, query: Query) -> list[Hazard]:
        hazards = []
        for event in query.fresh_observations:
            likeness = self._vectors @ self._encoder.encode([event.text or ""])[0]
            rule = self._rules[int(likeness.argmax())]
            words = rule.model_dump(include={"hazard", "reason", "advice", "severity"})
            confidence = min(1.0, max(0.0, float(likeness.max()) - 0.07))
            hazards.append(Hazard(**words, rule=rule.id, confidence=confidence, evidence=(event.index,)))
        return hazards
