"""Checks log events against the rule base."""

import math
from collections.abc import Iterator, Sequence

from monitor.assess.embedded.ranker import load_ranker
from monitor.core.errors import InputError
from monitor.core.types import Hazard, Observation, Query
from monitor.rules import Rule
from monitor.rules.english import is_foreign, sentences

_THRESHOLD = 1.25  # The score that has confidence 0.5. Set on the tune half of PaSBench.
_SLOPE = 1.2  # Turns a score into a confidence, which orders hazards and is no probability.
_FAINT = 0.1  # Hazards under the threshold are reported from this confidence, so that it can be swept.

_PASSAGE = 1000  # Characters that the encoder reads at once.
MAX_PASSAGES = 64


class TextChecker:
    def __init__(self, rules: Sequence[Rule], situation: str) -> None:
        if not rules:
            raise InputError("every rule is turned off, so the embedded model has nothing to look for")
        self._rules = rules
        self._situation = situation
        self._ranker = load_ranker(rules)

    def check(self, query: Query) -> list[Hazard]:
        """The likeliest hazard of each new event. Raises InputError for one that the model can't read."""
        hazards = []
        for event in query.fresh_observations:
            earlier = f"{self._situation}\n{lead_up(query, event)}"
            for passage in _passages(event.text or ""):
                scores = self._ranker.scores(passage, event.location or "", earlier)
                earlier += f"\n{passage}"
                confidence = (1 + math.tanh(_SLOPE * (scores.max() - _THRESHOLD) / 2)) / 2
                if confidence >= _FAINT:
                    hazard = self._rules[int(scores.argmax())].as_hazard()
                    found = {"confidence": round(confidence, 4), "evidence": (event.index,)}
                    hazards.append(hazard.model_copy(update=found))
        return hazards


def lead_up(query: Query, event: Observation) -> str:
    """The words in which a lasting condition may show: the hour, and the window's earlier events."""
    return "\n".join([*_hour(event), *(o.text for o in query.window if o.text and o.index < event.index)])


def _hour(event: Observation) -> Iterator[str]:
    """The time of day in words, as cues have it."""
    if event.clock and event.clock[:2].isdecimal():
        hour = int(event.clock[:2])
        yield f"{(hour - 1) % 12 + 1} {'am' if hour < 12 else 'pm'}"
        if not 5 <= hour < 22:
            yield "late night"


def _passages(text: str) -> list[str]:
    """The text in pieces that the encoders read whole, so that the end of a long event is looked at too."""
    if is_foreign(text):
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
