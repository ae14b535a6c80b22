"""95% intervals and paired tests for ratios of sums over samples. A log and its twin are one sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, gammaincinv

RESAMPLES = 2000
_SWAPS = 10_000
_Z = 1.959964

Interval = tuple[float, float]
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Ratio:
    """What each sample adds above and below the line."""

    above: Numbers
    below: Numbers
    share: bool = True  # It can't pass 1. Otherwise it counts events in some stretch.

    @classmethod
    def of_shares(cls, shares: Sequence[float]) -> "Ratio":
        return cls(np.array(shares), np.ones(len(shares)))

    def weighted(self, weights: Numbers) -> Numbers:
        return _divide(weights @ self.above, weights @ self.below)


def poisson_bound(events: float, confidence: float) -> float:
    """The exact upper limit of a Poisson mean, given so many events."""
    return float(gammaincinv(events + 1, confidence))


def ratio_interval(ratio: Ratio, seed: int) -> Interval:
    """The interval for independent counts, widened to the bootstrap's where counts can cluster in a sample.

    The bootstrap alone would have no width where all samples agree.
    """
    low, high = _of_counts(ratio.above.sum(), ratio.below.sum(), share=ratio.share)
    if ratio.share and np.isin((ratio.above, ratio.below), (0, 1)).all():
        return low, high
    drawn = _middle(ratio.weighted(_resampling(len(ratio.above), seed)))
    return min(low, drawn[0]), max(high, drawn[1])


def difference_interval(a: Ratio, b: Ratio, seed: int) -> Interval:
    """Of B less A. Both are resampled by the same draws, so that how hard a sample is cancels out."""
    weights = _resampling(len(a.above), seed)
    low, high = _middle(b.weighted(weights) - a.weighted(weights))
    if not math.isclose(low, high, abs_tol=1e-12):
        return low, high
    # Every sample differs alike, but a kind that was not drawn may not.
    unseen = _of_counts(0, min(a.below.sum(), b.below.sum()), share=a.share)[1]
    return (max(-1.0, low - unseen), min(1.0, high + unseen)) if a.share else (low - unseen, high + unseen)


def paired_p(a: Ratio, b: Ratio, seed: int) -> float:
    """The two-sided chance of so large a difference, if each sample's two results could as well be swapped.

    Where no sample differs by more than one count, that is McNemar's exact test.
    """
    above, below = b.above - a.above, b.below - a.below
    if not below.any() and np.isin(above, (-1, 0, 1)).all():
        wins, losses = int((above > 0).sum()), int((above < 0).sum())
        return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    swaps = np.random.default_rng(seed).integers(2, size=(_SWAPS, len(above))).astype(np.float64)
    swaps[0] = 0  # What was seen counts among them, so that the chance is never 0.
    up, down = swaps @ above, swaps @ below
    first = _divide(a.above.sum() + up, a.below.sum() + down)
    gaps = np.abs(_divide(b.above.sum() - up, b.below.sum() - down) - first)
    return float(np.mean(~(gaps < gaps[0] - 1e-12)))


def holm(ps: Sequence[float]) -> list[float]:
    """The chances of several tests, corrected for there being several."""
    order = np.argsort(ps)
    corrected = np.maximum.accumulate(np.asarray(ps)[order] * np.arange(len(ps), 0, -1))
    return [min(1.0, float(p)) for p in corrected[np.argsort(order)]]


def _of_counts(above: float, below: float, *, share: bool) -> Interval:
    """Wilson's interval for a share, and the exact Poisson one for events."""
    if not share:
        return float(gammaincinv(above, 0.025) / below) if above else 0.0, float(
            poisson_bound(above, 0.975) / below
        )
    middle, spread = above + _Z**2 / 2, _Z * math.sqrt(max(0.0, above * (1 - above / below)) + _Z**2 / 4)
    low, high = (round(float(end / (below + _Z**2)), 12) for end in (middle - spread, middle + spread))
    return max(0.0, low), min(1.0, high)


@lru_cache(maxsize=4)
def _resampling(size: int, seed: int) -> Numbers:
    """How often each sample is drawn in each resample."""
    draws = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    return draws.astype(np.float64)


def _middle(resampled: Numbers) -> Interval:
    low, high = np.nanpercentile(resampled, (2.5, 97.5))
    return float(low), float(high)


def _divide(above: Numbers, below: Numbers) -> Numbers:
    return np.asarray(above / np.where(below > 0, below, np.nan))
