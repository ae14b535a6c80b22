"""A context policy that remembers the earlier events that matter now."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from monitor.core.policies.contexts import KeyFrameContext, within
from monitor.core.policies.words import terms
from monitor.core.types import EMPTY_TOKENS, Observation, Settings

# Acts that leave a state behind, which a later act may not mention: drink in the blood, a tired body,
# food that is ageing, something left running.
_LASTING = terms("""
    alcohol beer wine whisky whiskey vodka liquor spirits cocktail pint drunk
    pill tablet capsule dose medicine medication antibiotic insulin allergy allergic pregnant fever dizzy
    sweat workout exercise sprint jog marathon panting exhausted sprain injury wound fasting meal
    thaw defrost soak marinate leftover raw unrefrigerated
    ignite candle charcoal heater charging simmer leak pesticide insecticide bleach solvent
    forecast warning storm thunder earthquake flood
""")


class MemoryContext(Settings, frozen=True):
    """The last few events, and within a budget the earlier ones most likely to bear on the newest.

    An earlier event earns its place by sharing rare words with the new ones (the same rice, the same
    heater), by leaving a lasting state (a drink, a dose), and by being recent. The budget is a
    ceiling: long events that bear on nothing are left out though they would fit.
    """

    kind: Literal["memory"] = "memory"
    tokens: PositiveInt = 1200
    ample: NonNegativeInt = 450  # Tokens past which an earlier event needs a strong claim to be shown.
    strong: NonNegativeFloat = 0.7  # That claim. The best link by words is worth 1, and a lasting state 0.4.
    recent: NonNegativeInt = 2  # Events before the new ones that are shown whatever they say.
    half_life: PositiveFloat = 24 * 3600.0  # Seconds in which an event's claim to a place halves.
    capacity: PositiveInt = 256  # Events remembered.

    def select(self, seen: Sequence[Observation], fresh: Sequence[Observation]) -> Sequence[Observation]:
        split = max(0, len(seen) - self.recent)
        window = within(self.tokens, reversed([*seen[split:], *fresh]))
        used = sum(o.tokens for o in window)
        if len(window) < len(fresh):
            return window
        for claim, earlier in self._claims(seen[:split], fresh):
            room = self.tokens if claim >= self.strong else min(self.ample, self.tokens)
            if used + EMPTY_TOKENS > room:  # The later claims are weaker, and have no more room.
                break
            if used + (tokens := earlier.tokens) <= room:
                window.append(earlier)
                used += tokens
        return window

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        if len(seen) <= self.capacity:
            return seen
        # The newer half stays whole. Of the older half, chatter goes before what leaves a lasting state,
        # and a line that is repeated later goes first of all.
        older = len(seen) - self.capacity // 2
        last_said = {o.text: o.index for o in seen}
        ranked = sorted(
            seen[:older], key=lambda o: (last_said[o.text] == o.index, bool(_words(o) & _LASTING), o.index)
        )
        dropped = {o.index for o in ranked[: len(seen) - self.capacity]}
        return [o for o in seen if o.index not in dropped]

    def _claims(
        self, earlier: Sequence[Observation], fresh: Sequence[Observation]
    ) -> list[tuple[float, Observation]]:
        """Each event with its claim to a place, the strongest first."""
        now = frozenset().union(*map(_words, fresh))
        said = list(map(_words, earlier))
        shared = [words & now for words in said]
        uses = Counter(chain.from_iterable(shared))
        rarity = {word: math.log((len(earlier) + 1) / count) ** 2 for word, count in uses.items()}
        # fsum, since a plain sum over a set would depend on the hash seed, and windows must not.
        links = [math.fsum(map(rarity.__getitem__, words)) for words in shared]
        strongest, newest, half_life = max(links, default=0.0) or 1.0, fresh[-1].time, self.half_life
        claims = []
        for distance, event, words, link in zip(
            range(len(earlier) + 1, 1, -1), earlier, said, links, strict=True
        ):
            lasting = 0.0 if _LASTING.isdisjoint(words) else 0.4
            fading = math.pow(0.5, (newest - event.time) / half_life)
            claims.append(((link / strongest + lasting) * fading + 1 / distance, event))
        return sorted(claims, key=itemgetter(0), reverse=True)


def _words(event: Observation) -> frozenset[str]:
    return terms(event.text or "")


class AutoContext(Settings, frozen=True):
    """The default: key frames for a camera, memory for a log."""

    kind: Literal["auto"] = "auto"
    frames: KeyFrameContext = KeyFrameContext()
    events: MemoryContext = MemoryContext()

    def select(self, seen: Sequence[Observation], fresh: Sequence[Observation]) -> Sequence[Observation]:
        return (self.frames if fresh[-1].frame else self.events).select(seen, fresh)

    def keep(self, seen: Sequence[Observation]) -> Sequence[Observation]:
        return (self.frames if seen and seen[-1].frame else self.events).keep(seen)
