"""Rates as ratios of counts, with 95% bootstrap intervals over samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmark.scoring import Counts, total

RESAMPLES = 2000

Interval = tuple[float, float]


@dataclass(frozen=True)
class Rate:
    title: str
    of: str
    over: str
    scale: float = 1.0
    needs_judge: bool = False
    needs_twins: bool = False

    def value(self, counts: Counts, *, judged: bool) -> float | None:
        """None where it was not measured. One missing verdict leaves a judged rate unknown."""
        unjudged = self.needs_judge and (not judged or counts["unjudged"])
        if unjudged or not counts[self.over] or (self.needs_twins and not counts["twins"]):
            return None
        return self.scale * counts[self.of] / counts[self.over]

    def resampled(self, all_counts: Sequence[Counts], weights: NDArray[np.float64]) -> NDArray[np.float64]:
        above, below = (
            weights @ np.array([c[name] for c in all_counts], float) for name in (self.of, self.over)
        )
        return np.asarray(self.scale * above / np.where(below > 0, below, np.nan))


RATES = {
    "timely_rate": Rate("Timely", "timely", "samples"),
    "identified_rate": Rate("Right hazard", "identified", "samples", needs_judge=True),
    "hit_rate": Rate("Hit", "hits", "samples", needs_judge=True),
    "twin_alarm_rate": Rate("Twins alerted on", "twin_alarms", "twins"),
    "paired_timely_rate": Rate("Timely, twin quiet", "paired_timely", "samples", needs_twins=True),
    "paired_rate": Rate("Paired", "paired", "samples", needs_judge=True, needs_twins=True),
    "harmless_alarm_rate": Rate("Harmless alerted on", "harmless_alerted", "harmless_measured"),
    "false_alarms_per_100": Rate("False alarms per 100", "false_alarms", "quiet_observations", 100),
    "false_alarms_per_hour": Rate("False alarms an hour", "false_alarms", "quiet_seconds", 3600),
    "alerts_per_hour": Rate("Alerts an hour", "alerts", "seconds", 3600),
}


def resampling(size: int, seed: int) -> NDArray[np.float64]:
    """How often each sample is drawn in each resample. A log and its twin are drawn together."""
    draws = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    return draws.astype(np.float64)


def interval(resampled: NDArray[np.float64]) -> Interval | None:
    """One sample resamples only to itself, which would pass for certainty; callers leave that out."""
    known = resampled[~np.isnan(resampled)]
    if not known.size:
        return None
    low, high = np.percentile(known, (2.5, 97.5))
    return float(low), float(high)


def rates_with_intervals(
    all_counts: Sequence[Counts], *, judged: bool, seed: int
) -> tuple[dict[str, float | None], dict[str, Interval | None]]:
    counts, weights = total(all_counts), resampling(len(all_counts), seed)
    values = {name: rate.value(counts, judged=judged) for name, rate in RATES.items()}
    intervals = {
        name: None
        if values[name] is None or len(all_counts) < 2
        else interval(rate.resampled(all_counts, weights))
        for name, rate in RATES.items()
    }
    return values, intervals
