"""Puts a finite log that is plainly out of order, such as one grouped by device, in order of time."""

from collections.abc import Iterable
from itertools import islice
from statistics import median

from monitor.core.readings import Reading
from monitor.sources.logs.form import Parsed

LOOKED_AT = 200_000  # Events. A larger log that is in order so far must not keep its first alert waiting.
_LATE = 60  # Seconds by which a line may be merely late.
_YEAR = 366 * 86_400


def is_out_of_order(items: Iterable[Parsed]) -> bool:
    latest: dict[str | None, float] = {}
    for item in islice(items, LOOKED_AT):
        if isinstance(item, Reading) and item.time is not None:
            if item.clock and item.time < _YEAR:
                return False  # Clocks with no dates have their days from their order.
            back = latest.get(item.stream, item.time) - item.time
            # Where summer time ends, a local clock tells one hour of the night twice.
            twice = back <= 3600 and not item.utc and "01:00" <= (item.clock or "") < "04:00"
            if back > _LATE and not twice:
                return True
            latest[item.stream] = item.time + max(0, back)
    return False


def in_order(items: Iterable[Parsed]) -> list[Parsed]:
    """An item with no time stays behind the one before it. So does one whose year is plainly a slip."""
    timed = [(item.time if isinstance(item, Reading) else None, item) for item in items]
    times = sorted(time for time, _ in timed if time is not None)
    middle = median(times)
    reach = _YEAR + 10 * median(abs(time - middle) for time in times)
    keyed, key = [], times[0]
    for time, item in timed:
        key = time if time is not None and abs(time - middle) <= reach else key
        keyed.append((key, item))
    return [item for _, item in sorted(keyed, key=lambda pair: pair[0])]
