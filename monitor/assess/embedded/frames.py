"""Checks frames: is a hazard's caption a better match than every everyday one?"""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from monitor.assess.embedded.caption_vectors import caption_vectors
from monitor.assess.embedded.captions import EVERYDAY, SIGHTS
from monitor.assess.rules import Rule
from monitor.core.types import Hazard, Query
from monitor.models.image_encoder import ImageEncoder


class FrameChecker:
    def __init__(self, rules: Sequence[Rule]) -> None:
        captions = [*EVERYDAY, *(caption for sight in SIGHTS for caption in sight.captions)]
        self._vectors = caption_vectors(captions)
        self._encoder = ImageEncoder()

    def check(self, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard]:
        newest = [o for o in query.fresh_observations if o.frame][-1]
        vector = self._encoder.encode(Image.open(io.BytesIO(pictures[newest.frame or ""])))

        def match(captions: Sequence[str]) -> float:
            return 117 * max(float(self._vectors[caption] @ vector) for caption in captions)

        scores = [(1 / (1 + np.exp(match(EVERYDAY) + 1 - match(s.captions))), s) for s in SIGHTS]
        return [
            sight.hazard.model_copy(update={"confidence": float(score), "evidence": (newest.index,)})
            for score, sight in scores
            if score >= 0.1
        ]
