"""How long an appliance is usually on, learnt from its own uses, and so how long is too long."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from monitor.core.signals.kinds import Appliance

_BLIP = 3.0  # Seconds. Meters flicker, and a flicker is no use.
_REMEMBERED = 60
_ENOUGH = 8  # Uses before the default gives way.
_MARGIN = 3.0  # Times the usual.
_HABIT = 1.5  # Times the median: what most uses take is allowed even past an appliance's `most`,
_NEVER_PAST = 4.0  # up to this many times that.


class Allowance(NamedTuple):
    limit: float  # Seconds.
    usual: float | None  # Nine uses in ten are no longer. None until there are enough.


def remember(uses: tuple[int, ...], seconds: float) -> tuple[int, ...]:
    return uses if seconds < _BLIP else (*uses, round(seconds))[-_REMEMBERED:]


def allowance(appliance: Appliance, uses: Sequence[int]) -> Allowance:
    if len(uses) < _ENOUGH:
        return Allowance(60 * appliance.default, None)
    least, most, habit = 60 * appliance.least, 60 * appliance.most, _HABIT * median(uses)
    # The times when it was forgotten must not teach that forgetting is usual.
    ordinary = sorted(use for use in uses if use <= max(most, habit))
    usual = ordinary[9 * len(ordinary) // 10]
    limit = max(least, min(_MARGIN * usual, most), min(habit, _NEVER_PAST * most))
    return Allowance(60.0 * round(limit / 60), usual)
