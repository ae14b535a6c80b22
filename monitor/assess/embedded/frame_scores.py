"""Scores a picture's vector for each hazard."""

from collections.abc import Sequence

import numpy as np

from monitor.assess.embedded.caption_vectors import caption_vectors
from monitor.assess.embedded.captions import EVERYDAY, SIGHTS, Look, Sight, sight_of
from monitor.core.types import Hazard
from monitor.models.encoders import Vectors
from monitor.models.image_encoder import logits
from monitor.rules import Rule

Margins = dict[Hazard, float]  # By how many logits a hazard passes its hardest test. Below 0 it fails.


class FrameScorer:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rule_sights = [sight_of(rule, rule.caption) for rule in rules if rule.caption]
        of_sights = (caption for sight in (*SIGHTS, *self._rule_sights) for caption in sight.captions)
        self.captions = sorted({*EVERYDAY, *of_sights})
        self._vectors = caption_vectors(self.captions)

    def margins(self, picture: Vectors) -> Margins:
        """Of the core hazards, and of the one rule that fits best."""
        match = dict(zip(self.captions, logits(self._vectors, picture).tolist(), strict=True))

        def mean(look: Look) -> float:
            return sum(match[caption] for caption in look) / len(look)

        def margin(sight: Sight, background: float) -> float:
            best = max(map(mean, sight.looks))
            bars = (mean(rival) + lead for rival, lead in sight.rivals)
            return best - max(sight.least, background + sight.lead, *bars)

        everyday = max(match[caption] for caption in EVERYDAY)
        found: Margins = {}
        for sight in SIGHTS:
            found[sight.hazard] = max(margin(sight, everyday), found.get(sight.hazard, -np.inf))
        # One event gives one alert: a rule must not tell of a fall or a fire again in other words.
        if self._rule_sights and max(found.values()) < 0:
            known = max(everyday, *(match[caption] for sight in SIGHTS for caption in sight.captions))
            likeliest = max(self._rule_sights, key=lambda sight: margin(sight, known))
            found[likeliest.hazard] = margin(likeliest, known)
        return found
