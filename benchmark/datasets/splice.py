"""Joins logs into long streams, in which a hazard is rare, and what it needs may lie far back."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import cycle
from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from benchmark.samples import Log, Sample, Target
from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.core.types import Settings

_GAP = 600.0


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


class Splice(Settings, frozen=True):
    """The [splice] section of a study."""

    twins: NonNegativeInt = 3  # Harmless logs before each hazardous one, and after the last.
    logs: PositiveInt = 4  # Hazardous logs in one stream.
    between: int = Field(default=0, ge=0, le=100)  # Other logs' quiet entries between each two of a log's.
    # Seconds from one log's end to the next one's start (600), or on average between hazardous clips (60).
    gap: PositiveFloat | None = None
    # For clips: the share of those gaps that hold harmless clips, and not a still picture. A stream for each.
    busy: Annotated[tuple[Annotated[float, Field(ge=0, le=1)], ...], BeforeValidator(_listed)] = ()
    minutes: float = Field(default=0.0, ge=0, le=1440)  # Clips come again until a stream is this long.
    seed: int = 0


@dataclass(frozen=True)
class _Entry:
    reading: Reading
    origin: str  # The id of the log that it is from.


def splice(samples: Sequence[Sample], settings: Splice, spare: Sequence[Sample] = ()) -> list[Sample]:
    """Every hazardous log is used once, and nothing else of it, such as its twin, is in its stream.

    The entries in between come from `spare` logs, where there are any.
    """
    logs = [sample for sample in samples if isinstance(sample.play, Log) and len(sample.targets) == 1]
    chance = random.Random(settings.seed)
    chance.shuffle(logs)
    quiet = _quiet_entries(spare) or _quiet_entries(logs)
    deck = cycle(quiet)
    streams: list[Sample] = []
    for start in range(0, len(logs), settings.logs):
        own = logs[start : start + settings.logs]
        ids = {sample.id for sample in own}
        others = [s for s in (*logs, *spare) if s.id not in ids and isinstance(s.twin, Log)]
        if (settings.twins and not others) or (settings.between and all(e.origin in ids for e in quiet)):
            break
        wanted = settings.twins * (len(own) + 1)
        fillers = chance.sample(others * (1 + (wanted - 1) // len(others)), wanted) if wanted else []
        parts = [(sample, False) for sample in fillers]
        for place, sample in enumerate(own):
            parts.insert((place + 1) * settings.twins + place, (sample, True))
        streams.append(_join(f"long-{len(streams)}", parts, settings, _not_from(ids, deck)))
    if not streams or len(streams) * settings.logs < len(logs):
        raise InputError(
            f"splicing needs logs with twins, and more than splice.logs ({settings.logs}) of them"
        )
    return streams


def _quiet_entries(samples: Sequence[Sample]) -> list[_Entry]:
    """Those before any onset. One that a hazard needs is left out, since it may be half a hazard itself."""
    entries = []
    for sample in samples:
        if isinstance(sample.play, Log):
            end = min((target.onset or 0 for target in sample.targets), default=None)
            loaded = {*sample.other_hazards, *(index for t in sample.targets for index in t.needs)}
            readings = enumerate(sample.play.readings[:end])
            entries += [_Entry(reading, sample.id) for index, reading in readings if index not in loaded]
    return entries


def _not_from(ids: set[str], deck: Iterator[_Entry]) -> Iterator[_Entry]:
    return (entry for entry in deck if entry.origin not in ids)


def _join(
    name: str, parts: Sequence[tuple[Sample, bool]], settings: Splice, deck: Iterator[_Entry]
) -> Sample:
    entries: list[_Entry] = []
    targets: list[Target] = []
    other_hazards: list[int] = []
    gap = settings.gap or _GAP
    now, step = -gap, settings.between + 1
    for sample, hazardous in parts:
        log = sample.play if hazardous else sample.twin
        assert isinstance(log, Log)
        start = now + gap
        origin, places = start - (log.readings[0].time or 0.0), list[int]()
        for reading in log.readings:
            before, now = now, max(now, now + 1 if reading.time is None else origin + reading.time)
            for number in range(1, step if places else 0):
                entries.append(
                    _after(entries[places[-1]].reading, (now - before) * number / step, next(deck))
                )
            places.append(len(entries))
            entries.append(_Entry(replace(reading, time=now), sample.id))
        other_hazards += [places[index] for index in sample.other_hazards if index < len(places)]
        if hazardous:
            targets.append(_moved(sample.targets[0], places, start))
    return Sample(
        name,
        "log",
        "long streams",
        Log([entry.reading for entry in entries]),
        tuple(targets),
        tuple(other_hazards),
        events=len(entries),
        origins=tuple(entry.origin for entry in entries),
    )


def _after(earlier: Reading, seconds: float, entry: _Entry) -> _Entry:
    """The entry, so long after another. Its own clock would give it away."""
    try:
        clock = f"{datetime.strptime((earlier.clock or '')[:5], '%H:%M') + timedelta(seconds=seconds):%H:%M}"
    except ValueError:
        clock = None
    time = round((earlier.time or 0.0) + seconds, 3)
    return replace(entry, reading=replace(entry.reading, time=time, clock=clock))


def _moved(target: Target, places: Sequence[int], start: float) -> Target:
    changes = {
        "onset": None if target.onset is None else places[target.onset],
        "onset_time": None if target.onset_time is None else start + target.onset_time,
        "until": places[-1 if target.until is None else min(target.until, len(places) - 1)],
        "needs": tuple(places[index] for index in target.needs),
    }
    return target.model_copy(update=changes)
