"""Finds rules' cues in a text. An embedding sees the topic; cues see whether each part is there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from monitor.core.policies.words import stem
from monitor.rules import Rule
from monitor.rules.english import STOP, sentences, words

_NEAR = 4  # The words of a phrase may stand this far apart, in any order.
_ARTICLES = ("a", "an", "the")

Numbers = NDArray[np.float64]


def _stems(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in _ARTICLES]


def _cues(rule: Rule) -> Sequence[str]:
    """A rule that was given no cues needs each word of its title."""
    return rule.cues or [word for word in words(rule.hazard) if word not in STOP]


class CueMatcher:
    """`shares` says in what share of harmless entries each phrase occurs: a rare one is better evidence."""

    def __init__(self, rules: Sequence[Rule], shares: Mapping[str, float], least_share: float) -> None:
        numbers: dict[str, int] = {}
        links: list[tuple[int, int]] = []
        owners: list[int] = []
        lasting: list[bool] = []
        for owner, rule in enumerate(rules):
            for cue in _cues(rule):
                phrases = dict.fromkeys(filter(None, (" ".join(_stems(part)) for part in cue.split(","))))
                links += [(len(owners), numbers.setdefault(phrase, len(numbers))) for phrase in phrases]
                owners.append(owner)
                lasting.append(cue.startswith("~"))
        self.phrases = list(numbers)
        self._rules = len(rules)
        self._cue_of, self._phrase_of = np.array(links, dtype=int).reshape(-1, 2).T
        self._owners = np.array(owners, dtype=int)
        self._lasting = np.array(lasting, dtype=bool)
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        for phrase, number in numbers.items():
            self._by_stem[max(phrase.split(), key=len)].append(number)

        share = np.array([shares.get(phrase, 0.0) for phrase in self.phrases])
        self._phrase_rarity = -np.log(np.minimum(share + least_share, 0.9))
        cue_share = np.bincount(self._cue_of, share[self._phrase_of], len(owners))
        self._cue_rarity = -np.log(np.minimum(cue_share + least_share, 0.9))
        self._in_sentence = lru_cache(4096)(self._search)  # Earlier events are searched again and again.

    def found(self, text: str) -> NDArray[np.bool_]:
        """Which of `phrases` are in the text."""
        present = np.zeros(len(self.phrases), dtype=bool)
        for sentence in sentences(text):
            present[self._in_sentence(sentence)] = True
        return present

    def measure(self, text: str, place: str, earlier: str) -> dict[str, Numbers]:
        """For every rule, how well its cues are met by an event, its place, and what came before."""
        present = self.found(f"{place}\n{text}")
        now, before = self._strength(present), self._strength(self.found(earlier)) * self._lasting
        strength = np.where(now > 0, now, before)
        met = strength > 0
        said = sentences(text)
        # An entry sets the scene first and tells the act last.
        acted = (self._strength(self.found("\n".join(said[len(said) // 2 :]))) > 0) & ~self._lasting
        matches = np.bincount(self._cue_of, present[self._phrase_of], len(met))
        return {
            "cues_met": self._total(met * self._cue_rarity) / 10,
            "cues_missing": self._total(~met * self._cue_rarity) / 5,
            "cue_phrases": self._total(strength) / 10,
            "cue_further_phrases": np.log1p(self._total(np.maximum(matches - 1, 0))),
            "cues_acted": self._total(acted) / np.maximum(self._total(~self._lasting), 1),
        }

    def _strength(self, present: NDArray[np.bool_]) -> Numbers:
        """For every cue, the rarity of its rarest phrase that is present."""
        links = present[self._phrase_of]
        strength = np.zeros(len(self._owners))
        np.maximum.at(strength, self._cue_of[links], self._phrase_rarity[self._phrase_of[links]])
        return strength

    def _total(self, by_cue: NDArray[np.generic]) -> Numbers:
        return np.bincount(self._owners, by_cue.astype(float), self._rules).astype(float)

    def _search(self, sentence: str) -> list[int]:
        places = defaultdict(list)
        for place, word in enumerate(_stems(sentence)):
            places[word].append(place)

        def around(place: int, phrase: str) -> bool:
            return all(any(abs(place - p) <= _NEAR for p in places.get(word, ())) for word in phrase.split())

        return [
            number
            for word, at in places.items()
            for number in self._by_stem.get(word, ())
            if any(around(place, self.phrases[number]) for place in at)
        ]
