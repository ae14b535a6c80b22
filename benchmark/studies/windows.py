"""What a context policy sent, and what it kept. Neither depends on the model."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from benchmark.rates import Interval, interval, resampling
from benchmark.records import Record

_DAY = 86_400.0


def window_figures(records: Sequence[Record]) -> dict[str, float | None]:
    """Mean tokens a window, and how many times more the whole day's history would have been."""
    sent = day = queries = 0
    for record in records:
        observations = record.trace.observations
        before, times = [0, *accumulate(o.tokens for o in observations)], [o.time for o in observations]
        for query in record.trace.queries:
            newest = query.window[-1]
            sent += query.tokens
            day += before[newest + 1] - before[int(np.searchsorted(times, times[newest] - _DAY))]
            queries += 1
    return {"window_tokens": sent / queries if queries else None, "saving": day / sent if sent else None}


def needs_kept(records: Sequence[Record], seed: int) -> tuple[float | None, Interval | None]:
    """The share of `needs` entries that were in the first window to show their hazard."""
    kept, needed = [], []
    for record in records:
        for target in record.targets:
            if target.needs:
                first = next((q.window for q in record.trace.queries if target.onset in q.fresh), ())
                kept.append(len(set(first).intersection(target.needs)))
                needed.append(len(set(target.needs)))
    if not needed:
        return None, None
    weights = resampling(len(needed), seed)
    return sum(kept) / sum(needed), interval((weights @ kept) / (weights @ needed)) if len(
        needed
    ) > 1 else None
