"""Scores a picture's vector for each hazard."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from monitor.assess.embedded.captions import (
    EVERYDAY,
    FALL_ON_THE_FLOOR,
    SIGHTS,
    CaptionedHazard,
    Wordings,
    sight_of,
)
from monitor.core.types import Hazard
from monitor.models.encoders import Vectors, known_vectors
from monitor.models.image_encoder import MODEL, encode_captions, logits
from monitor.rules import Rule

SHIPPED = Path(__file__).with_name("caption_vectors.npz")  # Written by `python -m tools.training.frames`.

Margins = dict[Hazard, float]  # By how many logits a hazard passes its hardest test. Below 0 it fails.


class FrameScorer:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rule_sights = [sight_of(rule, rule.caption) for rule in rules if rule.caption]
        sights = (*SIGHTS, FALL_ON_THE_FLOOR, *self._rule_sights)
        self.captions = sorted({*EVERYDAY, *(caption for sight in sights for caption in sight.captions)})
        self.vectors = known_vectors(SHIPPED, MODEL, self.captions, encode_captions)

    def margins(self, picture: Vectors, only: CaptionedHazard | None = None) -> Margins:
        """Of one sight, or else of the core hazards and of the one rule that fits best."""
        match = dict(zip(self.captions, logits(self.vectors, picture).tolist(), strict=True))

        def mean(look: Wordings) -> float:
            return sum(match[caption] for caption in look) / len(look)

        def margin(sight: CaptionedHazard, background: float) -> float:
            best = max(map(mean, sight.looks))
            bars = (mean(rival) + lead for rival, lead in sight.rivals)
            return best - max(sight.least, background + sight.lead, *bars)

        everyday = max(match[caption] for caption in EVERYDAY)
        if only is not None:
            return {only.hazard: margin(only, everyday)}
        found: Margins = {}
        for sight in SIGHTS:
            found[sight.hazard] = max(margin(sight, everyday), found.get(sight.hazard, -np.inf))
        # One event gives one alert: a rule must not tell of a fall or a fire again in other words.
        if self._rule_sights and max(found.values()) < 0:
            known = max(everyday, *(match[caption] for sight in SIGHTS for caption in sight.captions))
            likeliest = max(self._rule_sights, key=lambda sight: margin(sight, known))
            found[likeliest.hazard] = margin(likeliest, known)
        return found
