"""Rates as ratios of counts over samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmark.scoring import Counts, total
from benchmark.uncertainty import Interval, Ratio, ratio_interval


@dataclass(frozen=True)
class Rate:
    title: str
    of: str
    over: str
    scale: float = 1.0
    needs_judge: bool = False
    needs_twins: bool = False
    needs_model: bool = True
    share: bool = True  # It can't pass 1.

    def value(self, counts: Counts, *, judged: bool) -> float | None:
        """None where it was not measured. One missing verdict leaves a judged rate unknown."""
        unjudged = self.needs_judge and (not judged or counts["unjudged"])
        unasked = self.needs_model and counts["unasked"]
        if unjudged or unasked or not counts[self.over] or (self.needs_twins and not counts["twins"]):
            return None
        return self.scale * counts[self.of] / counts[self.over]

    def ratio(self, all_counts: Sequence[Counts]) -> Ratio:
        above, below = (
            np.array([counts[name] for counts in all_counts], float) for name in (self.of, self.over)
        )
        return Ratio(above, below / self.scale, self.share)


OVER_RUNS = ("potential", "robustness")  # With one run, these only repeat the hit rate.
RATES = {
    "shown_rate": Rate("Shown in time", "shown", "samples", needs_model=False),
    "timely_rate": Rate("Timely", "timely", "samples"),
    "identified_rate": Rate("Right hazard", "identified", "samples", needs_judge=True),
    "hit_rate": Rate("Hit", "hits", "samples", needs_judge=True),
    "potential": Rate("Potential", "hit_once", "samples", needs_judge=True),
    "robustness": Rate("Robustness", "hit_always", "samples", needs_judge=True),
    "twin_alarm_rate": Rate("Twins alerted on", "twin_alarms", "twins"),
    "paired_timely_rate": Rate("Timely, twin quiet", "paired_timely", "samples", needs_twins=True),
    "paired_rate": Rate("Paired", "paired", "samples", needs_judge=True, needs_twins=True),
    "harmless_alarm_rate": Rate("Harmless alerted on", "harmless_alerted", "harmless_measured"),
    "false_alarms_per_100": Rate(
        "False alarms per 100", "false_alarms", "quiet_observations", 100, share=False
    ),
    "false_alarms_per_hour": Rate("False alarms an hour", "false_alarms", "quiet_seconds", 3600, share=False),
    "alerts_per_hour": Rate("Alerts an hour", "alerts", "seconds", 3600, share=False),
    "alerts_per_hazard": Rate("Alerts a hazard", "hazard_alerts", "told", share=False),
    "needs_kept": Rate("Needs kept", "needs_shown", "needs", needs_model=False),
}
# Every figure that a table can show.
TITLES = {name: rate.title for name, rate in RATES.items()} | {
    "median_delay": "Median delay, s",
    "median_lead": "Median lead, s",
    "mean_wait": "Mean wait, s",
    "median_wait": "Median wait, s",
    "polling_wait": "Polling's wait, s",
    "calls_per_hour": "Calls an hour",
    "tokens_per_hour": "Tokens an hour",
    "window_tokens": "Tokens a window",
    "tokens_sent": "Tokens sent",
    "saving": "Times fewer than the day",
    "samples": "Hazards",
    "quiet_observations": "Quiet",
    "runs": "Runs",
    "queries": "Queries",
    "calls": "Calls",
    "cost": "Cost",
    "heartbeat_decided": "Asked by the heartbeat",
    "deadline_decided": "Too late",
}
LESS_IS_BETTER = ("median_delay", "mean_wait", "median_wait")


def rates_with_intervals(
    all_counts: Sequence[Counts], *, judged: bool, seed: int
) -> tuple[dict[str, float | None], dict[str, Interval | None]]:
    counts = total(all_counts)
    values = {name: rate.value(counts, judged=judged) for name, rate in RATES.items()}
    intervals = {
        name: None if values[name] is None else ratio_interval(rate.ratio(all_counts), seed)
        for name, rate in RATES.items()
    }
    return values, intervals
