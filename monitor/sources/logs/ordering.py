"""Puts a finite log that is plainly out of order, such as one grouped by device, in order of time."""

import marshal
import math
import os
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import islice
from operator import attrgetter
from typing import IO

import numpy as np

from monitor.core.readings import BadInput, Reading
from monitor.sources.logs.form import Parsed
from monitor.sources.logs.parser import Parser
from monitor.sources.logs.settings import CHUNK, LogSettings

_SAMPLE = 2048  # Bytes looked at in each chunk of a large log's midst.
_LATE = 60  # Seconds by which a line may be merely late.
_YEAR = 366 * 86_400
_FIELDS = attrgetter(*(field.name for field in fields(Reading)))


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


def in_order(items: Iterable[Parsed]) -> Iterator[Parsed]:
    """An item with no time stays behind the one before it. So does one whose year is plainly a slip."""
    kept: list[bytes | BadInput] = []  # As bytes, a year of readings takes a third of the memory.
    given = array("d")
    for item in items:
        kept.append(marshal.dumps(_FIELDS(item)) if isinstance(item, Reading) else item)
        given.append(item.time if isinstance(item, Reading) and item.time is not None else math.nan)
    times = np.array(given)
    off = abs(times - np.nanmedian(times))
    believed = off <= _YEAR + 10 * np.nanmedian(off)
    follows = np.maximum.accumulate(np.where(believed, np.arange(len(times)), -1))
    for place in np.argsort(np.where(follows < 0, -math.inf, times[follows]), kind="stable"):
        yield Reading(*marshal.loads(one)) if isinstance(one := kept[place], bytes) else one
