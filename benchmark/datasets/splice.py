"""Joins logs and twins into long streams, in which a hazard is rare and never comes last."""

import random
from collections.abc import Sequence
from dataclasses import replace

from pydantic import PositiveFloat, PositiveInt

from benchmark.samples import Log, Sample, Target
from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.core.types import Settings


class Splice(Settings, frozen=True):
    """The [splice] section of a study."""

    twins: PositiveInt = 3  # Harmless logs before each hazardous one, and after the last.
    logs: PositiveInt = 4  # Hazardous logs in one stream.
    gap: PositiveFloat = 600.0  # Seconds from one log's end to the next one's start.
    seed: int = 0


def splice(samples: Sequence[Sample], settings: Splice) -> list[Sample]:
    """Every hazardous log is used once. Its own twin is never in its stream."""
    logs = [sample for sample in samples if isinstance(sample.play, Log) and len(sample.targets) == 1]
    chance = random.Random(settings.seed)
    chance.shuffle(logs)
    streams: list[Sample] = []
    for start in range(0, len(logs), settings.logs):
        own = logs[start : start + settings.logs]
        others = [s for s in (*logs[:start], *logs[start + settings.logs :]) if isinstance(s.twin, Log)]
        if not others:
            break
        wanted = settings.twins * (len(own) + 1)
        fillers = chance.sample(others * (1 + (wanted - 1) // len(others)), wanted)
        parts = [(sample, False) for sample in fillers]
        for place, sample in enumerate(own):
            parts.insert((place + 1) * settings.twins + place, (sample, True))
        streams.append(_join(f"long-{len(streams)}", parts, settings.gap))
    if not streams or len(streams) * settings.logs < len(logs):
        raise InputError(
            f"splicing needs logs with twins, and more than splice.logs ({settings.logs}) of them"
        )
    return streams


def _join(name: str, parts: Sequence[tuple[Sample, bool]], gap: float) -> Sample:
    readings: list[Reading] = []
    targets: list[Target] = []
    other_hazards: list[int] = []
    now = -gap
    for sample, hazardous in parts:
        log = sample.play if hazardous else sample.twin
        assert isinstance(log, Log)
        base, origin = len(readings), now + gap - (log.readings[0].time or 0.0)
        for reading in log.readings:
            now = max(now, now + 1 if reading.time is None else origin + reading.time)
            readings.append(replace(reading, time=now))
        other_hazards += [base + index for index in sample.other_hazards if index < len(log.readings)]
        if hazardous:
            targets.append(
                _moved(sample.targets[0], base, len(log.readings), origin + (log.readings[0].time or 0))
            )
    return Sample(
        name, "log", "long streams", Log(readings), tuple(targets), tuple(other_hazards), events=len(readings)
    )


def _moved(target: Target, base: int, entries: int, start: float) -> Target:
    changes = {
        "onset": None if target.onset is None else base + target.onset,
        "onset_time": None if target.onset_time is None else start + target.onset_time,
        "until": base + (entries - 1 if target.until is None else target.until),
        "needs": tuple(base + index for index in target.needs),
    }
    return target.model_copy(update=changes)
