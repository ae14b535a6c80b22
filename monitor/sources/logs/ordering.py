"""Puts a finite log that is plainly out of order, such as one grouped by device, in order of time."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import median
from typing import IO

from monitor.core.readings import Reading
from monitor.sources.logs.form import Parsed
from monitor.sources.logs.parser import Parser
from monitor.sources.logs.settings import CHUNK, LogSettings

_SAMPLE = 2048  # Bytes looked at in each chunk of a large log's midst.
_LATE = 60  # Seconds by which a line may be merely late.
_YEAR = 366 * 86_400


def _sample(file: IO[bytes], parser: Parser) -> Iterator[Parsed]:
    """The events at both ends of a log, and a few from all through it. Reading all twice would be slow."""
    while parser.at.cursor.offset < 2 * CHUNK:
        data = file.read(CHUNK)
        yield from parser.feed(data, last=not data)
        if not data:
            return
    start, end = file.tell(), file.seek(0, os.SEEK_END)
    for offset in range(start, end, CHUNK):
        file.seek(offset)
        near_end = end - offset <= 2 * CHUNK
        parser.rewind()
        list(parser.at.form.end())
        yield from islice(
            parser.feed(file.read(CHUNK if near_end else _SAMPLE)), 1, None
        )  # The first is cut.


def is_out_of_order(file: IO[bytes], settings: LogSettings) -> bool:
    latest: dict[str | None, float] = {}
    for item in _sample(file, Parser(settings)):
        if isinstance(item, Reading) and item.time is not None:
            if item.clock and item.time < _YEAR:
                return False  # Clocks with no dates have their days from their order.
            scale = item.stream if item.time < _YEAR else None  # Dates hold across streams.
            back = latest.get(scale, item.time) - item.time
            # Where summer time ends, a local clock tells one hour of the night twice.
            twice = back <= 3600 and not item.utc and "01:00" <= (item.clock or "") < "04:00"
            if back > _LATE and not twice:
                return True
            latest[scale] = item.time + max(0, back)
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
