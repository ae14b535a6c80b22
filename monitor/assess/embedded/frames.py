"""Checks the frames of a query for hazards."""

import io
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

from PIL import Image

from monitor.assess.embedded.captions import FALL, HAZE
from monitor.assess.embedded.frame_scores import FrameScorer, Margins
from monitor.assess.embedded.night import brightened, is_dim
from monitor.core.errors import InputError
from monitor.core.policies.contexts import interest
from monitor.core.scene import BLACK
from monitor.core.types import Hazard, Observation, Query
from monitor.models.image_encoder import shared_encoder
from monitor.rules import Rule

_SLOPE = 2.0  # Turns a margin into a confidence, with 0.5 at 0. It orders hazards, and is no probability.
_FAINT = -math.log(9) / _SLOPE  # The margin of confidence 0.1.
_MOST_FAINT = 2  # Hazards under the threshold are reported, so that it can be swept, but only so many.
_MOMENT = 1.5  # Seconds within which an earlier frame shows the same action.
_DOUBT = 0.75  # The most margin that a hazard loses for being absent a moment before.
_DROP = 0.6  # The collapse cue from which the floor gets a closer look.
_AFTER_DROP = 4.0  # For so many seconds.
_FLOOR = 0.45  # Where the lower part of a picture begins, from the top.
_FLOOR_DOUBT = 0.6  # Margin taken off there, since with less in view everything looks more like a fall.
_NIGHT = 0.3  # Margin added to a fall in the dark, where the model sees every posture less clearly.
_GRAIN = 1.5  # Margin taken off smoke there, which grain resembles.
_REMEMBERED = 64  # Frames.


class FrameChecker:
    """Judges the newest frame and the most eventful other new one, each with the frame before it.

    So a query costs at most five passes of the model however far behind it is, and usually one. In the dark
    it costs twice that.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._scorer = FrameScorer(rules)
        self._encoder = shared_encoder()
        self._margins = lru_cache(_REMEMBERED)(self._look_at)

    def check(self, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard]:
        """The likeliest first. Raises InputError if the new frames are missing, damaged or black."""
        jpegs = {o: pictures[o.frame] for o in query.window if o.frame is not None and o.frame in pictures}
        fresh = [o for o in query.fresh_observations if o in jpegs]
        if not fresh:
            raise InputError("the frames to assess are missing")
        if all(o.flaw == BLACK for o in fresh):
            raise InputError(BLACK)

        newest = fresh[-1]
        judged = [(o, self._steadied(o, jpegs)) for o in (newest, *sorted(fresh[:-1], key=interest)[-1:])]
        dropped = any((o.risk or 0) >= _DROP and newest.time - o.time <= _AFTER_DROP for o in jpegs)
        if dropped and all(margin < 0 for _, margins in judged for margin in margins.values()):
            judged.append((newest, self._on_the_floor(jpegs[newest])))

        best: dict[Hazard, tuple[float, int]] = {}
        for frame, margins in judged:
            for hazard, margin in margins.items():
                # An open hazard stays open while a trace is left, or a wavering score would alert again.
                scored = max(margin, 0.0) if hazard.hazard in query.open_hazards else margin, frame.index
                best[hazard] = max(scored, best.get(hazard, scored))
        ranked = sorted(best.items(), key=lambda item: item[1], reverse=True)
        return [
            hazard.model_copy(update={"confidence": _confidence(margin), "evidence": (index,)})
            for place, (hazard, (margin, index)) in enumerate(ranked)
            if margin >= 0 or place < _MOST_FAINT
        ]

    def _steadied(self, frame: Observation, jpegs: Mapping[Observation, bytes]) -> Margins:
        """Someone who bends or gets up passes through odd poses, so a weak match must last two frames."""
        now = {hazard: margin for hazard, margin in self._margins(jpegs[frame]).items() if margin >= _FAINT}
        earlier = [o for o in jpegs if o.index < frame.index and frame.time - o.time <= _MOMENT]
        if not now or not earlier:
            return now
        before = self._margins(jpegs[earlier[-1]])
        steadied = {
            hazard: min(margin, max((margin + before.get(hazard, -math.inf)) / 2, margin - _DOUBT))
            for hazard, margin in now.items()
        }
        return {hazard: max(margin, _FAINT) for hazard, margin in steadied.items()}

    def _on_the_floor(self, jpeg: bytes) -> Margins:
        """A body that is half out of view is lost among the furniture of the whole picture."""
        margin = self._margins(jpeg, _FLOOR)[FALL.hazard] - _FLOOR_DOUBT
        return {FALL.hazard: margin} if margin >= _FAINT else {}

    def _look_at(self, jpeg: bytes, top: float = 0.0) -> Margins:
        picture = _decode(jpeg)
        part = picture.crop((0, int(top * picture.height), picture.width, picture.height))
        dim = is_dim(picture)
        margins = {} if dim and top else self._scorer.margins(self._encoder.encode(part))
        if dim:  # Only for a fall, since denoising makes any room look smoky.
            fall = self._scorer.margins(self._encoder.encode(brightened(part)))[FALL.hazard] + _NIGHT
            margins[FALL.hazard] = max(fall, margins.get(FALL.hazard, fall))
        if dim and not top:
            margins[HAZE.hazard] -= _GRAIN
        return margins


def _confidence(margin: float) -> float:
    return round(1 / (1 + math.exp(-_SLOPE * margin)), 4)


def _decode(jpeg: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(jpeg)).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError("a frame is not a readable picture") from None
