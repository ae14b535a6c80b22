"""Checks log events: reads each with the triage and the ranker, and has `naming` say what to tell."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from monitor.assess.embedded.language import is_foreign
from monitor.assess.embedded.naming import PassageEvidence, name_hazards
from monitor.assess.embedded.ranker import Encode, Ranker
from monitor.assess.embedded.triage import WEIGHTS, Heads, NoteEncoder, Triage
from monitor.core.errors import InputError
from monitor.core.types import Hazard, Observation, Query
from monitor.models.encoders import Vectors
from monitor.models.text_encoder import TextEncoder
from monitor.rules import Rule
from monitor.rules.english import sentences, words

_NOTE = 45  # Words. The triage learnt from texts up to this long, so of a longer one it reads sentences.
_NEAR = 0.45  # Those that are at least this near to the subject of an emergency,
_NEAREST = 2  # and no more than this many of a passage.
_PASSAGE = 1000  # Characters that the encoder reads at once.
MAX_PASSAGES = 64
_ANSWERED_NO = re.compile(r"([^.;,|\n:?]{2,80}[:?])\s*(?:no|none|nil|n)\s*(?:[.;,|\n]|$)", re.IGNORECASE)
_RULED_OUT = 2.0  # Log-odds by which "Yes" must be more alarming than "No", for "No" to be good news.


class TextChecker:
    def __init__(self, rules: Sequence[Rule], situation: str, encode: Encode, triage: Triage) -> None:
        self._situation = situation
        self._encode = encode
        self._triage = triage
        self._emergencies = {rule.id: rule for rule in rules if rule.id in triage.kinds}
        others = [rule for rule in rules if rule.id not in self._emergencies]
        self._ranker = Ranker(others, encode) if others else None

    @classmethod
    def load(cls, rules: Sequence[Rule], situation: str = "") -> "TextChecker":
        """With the models and weights that ship."""
        if not rules:
            raise InputError("every rule is turned off, so the embedded model has nothing to look for")
        encoder = TextEncoder()
        # The ranker and the triage both ask for a note's embedding.
        remembered = lru_cache(8)(encoder.encode)

        def encode(texts: Sequence[str]) -> Vectors:
            return remembered(tuple(texts))

        return cls(rules, situation, encode, Triage(Heads.load(WEIGHTS), NoteEncoder(), encode))

    def check(self, query: Query) -> list[Hazard]:
        """The hazards of the new events. Raises InputError for one that the model can't read."""
        hazards: list[Hazard] = []
        for event, passages in [(event, _passages(event.text or "")) for event in query.fresh_observations]:
            earlier = f"{self._situation}\n{lead_up(query, event)}"
            for passage in filter(None, map(self._without_ruled_out, passages)):
                named = name_hazards(self.signs(passage, event.location or "", earlier), self._emergencies)
                hazards += (hazard.model_copy(update={"evidence": (event.index,)}) for hazard in named)
                earlier += f"\n{passage}"
        return hazards

    def _without_ruled_out(self, passage: str) -> str:
        """Leave out a form's "Smell of gas: no", whose words could alert. "Breathing: no" stays."""

        def kept(item: re.Match[str]) -> str:
            yes, no = (
                self._triage.read(f"{item[1].strip()} {answer}.").emergency for answer in ("Yes", "No")
            )
            return "" if no < 0 < yes and yes - no >= _RULED_OUT else item[0]

        return _ANSWERED_NO.sub(kept, passage).strip()

    def signs(self, passage: str, place: str = "", earlier: str = "") -> PassageEvidence:
        said = sentences(passage)
        vectors = self._encode([passage, *said] if len(said) > 1 else [passage])
        fit = self._ranker.best(passage, vectors, place, earlier) if self._ranker else None
        if is_note := len(words(passage)) <= _NOTE:
            notes = [" ".join(said)]
        else:
            near = sorted(zip(self._triage.nearness(vectors[-len(said) :]), said, strict=True), reverse=True)
            notes = [sentence for nearness, sentence in near[:_NEAREST] if nearness >= _NEAR]
        finding = max(map(self._triage.read, notes), key=lambda finding: finding.emergency, default=None)
        line = said[fit.sentence] if fit and not is_note else " ".join(said)
        return PassageEvidence(line, is_note, finding, fit)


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
