"""Checks the frames of a query for hazards."""

import io
import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from monitor.assess.embedded.captions import (
    EVERYDAY,
    FALL,
    FALL_ON_THE_FLOOR,
    HAZE,
    SIGHTS,
    CaptionedHazard,
    Wordings,
    sight_of,
)
from monitor.assess.embedded.light import brightened, changed_throughout, is_dim, is_flat, thumbnail
from monitor.core.errors import InputError
from monitor.core.policies.contexts import interest
from monitor.core.scene import BLACK
from monitor.core.types import Hazard, Observation, Query
from monitor.models.encoders import Vectors, known_vectors
from monitor.models.image_encoder import MODEL, encode_captions, logits, shared_encoder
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


_SLOPE = 2.0  # Turns a margin into a confidence, with 0.5 at 0. It orders hazards, and is no probability.
_FAINT = -math.log(9) / _SLOPE  # The margin of confidence 0.1.
_MOST_FAINT = 2  # Hazards under the threshold are reported, so that it can be swept, but only so many.
_TRACE = -0.6  # The margin that keeps an open hazard open while things move.
_MOMENT = 1.5  # Seconds within which an earlier frame shows the same action.
_DOUBT = 0.75  # The most margin that a hazard loses for being absent a moment before.
_DAZZLED = 1.0  # Margin taken off while the exposure has not caught up with a change of light.
_FLASH = 3.0  # More margin taken off smoke then, since an infrared lamp's flash is a grey veil.
_UPHEAVAL = 0.4  # The motion that stands for such a change if the frame before is not in the window.
_FLOOR = 0.45  # Where the lower part of a picture begins, from the top.
_DROP = 0.6  # The collapse cue from which the floor is checked by itself,
_AFTER_DROP = 4.0  # for so many seconds.
_MAYBE_FALLEN = -2.5  # The margin of the whole picture from which it is also checked with no drop:
_STILL = 0.002  # in a frame with less motion than this,
_FLOOR_EVERY = 6  # and else in one frame of so many.
_GRAIN = 1.5  # Margin taken off smoke in the dark, which grain resembles.
_REMEMBERED = 64  # Frames.
_SAME = 0.08  # Of the mean brightness. Two thumbnails with no cell further apart differ only by noise.


class FrameChecker:
    """Judges the newest frame and the most eventful other new one, each with the frame before it.

    So a query costs at most six passes of the model however far behind it is, and usually one or two. In
    the dark it costs up to ten.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._scorer = FrameScorer(rules)
        self._encoder = shared_encoder()
        self._scored: deque[tuple[NDArray[np.float32], bool, Margins]] = deque(maxlen=_REMEMBERED)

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
        if all(margins.get(FALL.hazard, -1) < 0 for _, margins in judged) and self._floor_is_due(
            query, newest, jpegs
        ):
            judged.append((newest, self._steadied(newest, jpegs, floor=True)))

        best: dict[Hazard, tuple[float, int]] = {}
        for frame, margins in judged:
            for hazard, margin in margins.items():
                # An open hazard stays open while a trace is left, or a wavering score would alert again.
                # But once people move it must be able to end, or it would hide the next one.
                stays = hazard.hazard in query.open_hazards and (margin >= _TRACE or _is_still(frame))
                scored = max(margin, 0.0) if stays else margin, frame.index
                best[hazard] = max(scored, best.get(hazard, scored))
        ranked = sorted(best.items(), key=lambda item: item[1], reverse=True)
        return [
            hazard.model_copy(update={"confidence": _confidence(margin), "evidence": (index,)})
            for place, (hazard, (margin, index)) in enumerate(ranked)
            if margin >= 0 or place < _MOST_FAINT
        ]

    def _floor_is_due(self, query: Query, newest: Observation, jpegs: Mapping[Observation, bytes]) -> bool:
        """In the whole picture, a body that is half out of view or beside a bed is easily lost."""
        if _follows_a_drop(newest, jpegs) or FALL.hazard.hazard in query.open_hazards:
            return True
        if self._margins(jpegs[newest], False)[FALL.hazard] < _MAYBE_FALLEN:
            return False
        before = _moment_before(newest, jpegs)
        alone = before is None or changed_throughout(_decode(before), _decode(jpegs[newest]))
        return alone or _is_still(newest) or newest.index % _FLOOR_EVERY == 0

    def _steadied(
        self, frame: Observation, jpegs: Mapping[Observation, bytes], floor: bool = False
    ) -> Margins:
        """Someone who bends or gets up passes through odd poses, so a weak match must last two frames."""
        now = {h: margin for h, margin in self._margins(jpegs[frame], floor).items() if margin >= _FAINT}
        earlier, picture = _moment_before(frame, jpegs), _decode(jpegs[frame])
        upheaval = (frame.motion or 0) >= _UPHEAVAL
        if upheaval if earlier is None else changed_throughout(_decode(earlier), picture):
            # The frame before says nothing of this one. And where the model can make out little, any bed
            # looks like a fall. That lasts a moment, whereas someone who has fallen is still there after it.
            steadied = {hazard: margin - _DAZZLED * is_flat(picture) for hazard, margin in now.items()}
            if HAZE.hazard in now and is_dim(picture):
                steadied[HAZE.hazard] -= _FLASH
        elif earlier is None or not now:
            return now
        else:
            before = self._margins(earlier, floor)
            steadied = {
                hazard: min(margin, max((margin + before.get(hazard, -math.inf)) / 2, margin - _DOUBT))
                for hazard, margin in now.items()
            }
            # In the dark a fall's match wavers, so a drop stands in for the second frame. Adding to the
            # margin instead would raise an alert on going to bed, which is a drop too.
            dropped = _follows_a_drop(frame, jpegs) and _light_is_steady(jpegs)
            if dropped and FALL.hazard in now and is_dim(picture):
                steadied[FALL.hazard] = now[FALL.hazard]
        return {hazard: max(margin, _FAINT) for hazard, margin in steadied.items()}

    def _margins(self, jpeg: bytes, floor: bool) -> Margins:
        """A picture that was lately scored is not scored again, so a still camera costs almost nothing."""
        picture = _decode(jpeg)
        small = thumbnail(picture)
        for known, of_floor, margins in list(self._scored):
            if of_floor == floor and np.abs(known - small).max() <= _SAME * small.mean():
                return margins
        margins = self._score(picture, floor)
        self._scored.appendleft((small, floor, margins))
        return margins

    def _score(self, picture: Image.Image, floor: bool) -> Margins:
        dim = is_dim(picture)
        if floor:
            part = picture.crop((0, int(_FLOOR * picture.height), picture.width, picture.height))
            return self._scorer.margins(
                self._encoder.encode(brightened(part) if dim else part), FALL_ON_THE_FLOOR
            )
        margins = self._scorer.margins(self._encoder.encode(picture))
        if dim:  # Brightened only for a fall, since denoising makes any room look smoky.
            fall = self._scorer.margins(self._encoder.encode(brightened(picture)), FALL)[FALL.hazard]
            margins[FALL.hazard] = max(fall, margins[FALL.hazard])
            margins[HAZE.hazard] -= _GRAIN
        return margins


def _moment_before(frame: Observation, jpegs: Mapping[Observation, bytes]) -> bytes | None:
    earlier = [jpeg for o, jpeg in jpegs.items() if o.index < frame.index and frame.time - o.time <= _MOMENT]
    return earlier[-1] if earlier else None


def _follows_a_drop(frame: Observation, window: Iterable[Observation]) -> bool:
    return any((o.risk or 0) >= _DROP and 0 <= frame.time - o.time <= _AFTER_DROP for o in window)


def _light_is_steady(window: Iterable[Observation]) -> bool:
    """A change of light can look like a drop."""
    return all((o.motion or 0) < _UPHEAVAL for o in window)


def _is_still(frame: Observation) -> bool:
    return (frame.motion or 0.0) < _STILL


def _confidence(margin: float) -> float:
    return round(1 / (1 + math.exp(-_SLOPE * margin)), 4)


def _decode(jpeg: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(jpeg)).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError("a frame is not a readable picture") from None
