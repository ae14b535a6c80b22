"""What a data set gives: streams to play, and labels that only scoring sees."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from benchmark.version import hash_files
from monitor.core.inputs import Input
from monitor.core.readings import Reading
from monitor.core.types import Severity
from monitor.engine.intake import Intake

LOG_DEADLINE = 60.0  # Seconds after the onset.
FRAME_DEADLINE = 5.0
LAST = -1  # As an onset: the stream's last observation.

Deadline = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Modality = Literal["log", "picture", "video"]
Split = Literal["tune", "report", "all"]
Ask = Literal["all", "onsets", "none"]  # Which windows reach the model.

# Plays a stream through an intake, given the frames to sample a second. It may block, and raise InputError.
Play = Callable[[Intake, float], Iterator[Input]]


class Truth(BaseModel, frozen=True):
    """What a right warning says."""

    act: str
    situation: str = ""
    reason: str = ""
    rule: str = ""


class Target(BaseModel, frozen=True):
    """One hazard in a stream. Its onset is an index or a time; a replay fills in the other."""

    truth: Truth
    onset: int | None = None
    onset_time: float | None = None
    within: float = LOG_DEADLINE
    foreseen: bool = False  # The deadline is an accident, so an alert in time came before it.
    until: int | None = None  # The last observation that shows it. None: up to the next onset, or the end.
    until_time: float | None = None  # The same as a time, from which a replay fills it in.
    severity: Severity | None = None
    needs: tuple[int, ...] = ()


@dataclass(frozen=True)
class Sample:
    """A stream. With no target it is harmless."""

    id: str
    modality: Modality
    source: str  # The kind of data, for breaking scores down.
    play: Play
    targets: tuple[Target, ...] = ()
    other_hazards: tuple[int, ...] = ()
    twin: Play | None = None
    domain: str | None = None
    seconds: float | None = None  # Its length, where that is known before it is played.
    events: int | None = None  # Likewise.
    latencies: Mapping[int, float] = field(default_factory=dict)  # Recorded, by the query's number.
    patience: float | None = None
    waits_out_outages: bool = False
    window_settings: str | None = None  # Of a recording: see monitor.engine.retracing.
    period: float | None = None  # Seconds after which its frames repeat.
    copy: int = 0  # Tells apart samples with one id.
    origins: Sequence[str] = ()  # Of a spliced stream: the id of the log that each observation is from.

    @property
    def key(self) -> str:
        return f"{self.modality}/{self.id}" + (f"#{self.copy + 1}" if self.copy else "")


@dataclass(frozen=True)
class Dataset:
    samples: Sequence[Sample]
    files: Sequence[Path]  # All that the scores depend on.
    left_out: Mapping[str, int] = field(default_factory=dict)  # How many samples, by the reason.
    notes: Sequence[str] = ()
    name: str = ""  # Its path, as given.
    split: Split = "all"
    limit: int | None = None
    variant: str = ""  # Tells apart streams that were made from the same files in different ways.

    @cached_property
    def digest(self) -> str:
        return hash_files(self.files, self.variant)


def in_split(sample_id: str, split: Split) -> bool:
    """A fixed split by id, so that a log and the picture with the same rule fall on one side."""
    is_hash = re.fullmatch("[0-9a-f]{12}", sample_id)
    digits = sample_id if is_hash else hashlib.sha256(sample_id.encode(errors="replace")).hexdigest()
    return split in ("all", "report" if int(digits, 16) % 2 else "tune")


@dataclass(frozen=True)
class Log:
    """Plays readings that are held in memory."""

    readings: Sequence[Reading]

    def __call__(self, intake: Intake, fps: float) -> Iterator[Input]:
        return (intake.admit(reading) for reading in self.readings)


@dataclass(frozen=True)
class Beginning:
    """Plays the first so many seconds of a stream."""

    whole: Play
    seconds: float

    def __call__(self, intake: Intake, fps: float) -> Iterator[Input]:
        return takewhile(lambda happened: happened.time <= self.seconds, self.whole(intake, fps))

    @property
    def digest(self) -> str | None:
        return digest_of(self.whole)


def digest_of(play: Play) -> str | None:
    """What tells this footage from any other, where it comes from files."""
    return getattr(play, "digest", None)


def with_unique_keys(samples: Iterable[Sample]) -> list[Sample]:
    """Number the samples whose key comes again, since records and kept replies are found by it."""
    copies: Counter[str] = Counter()
    numbered = []
    for sample in samples:
        numbered.append(replace(sample, copy=copies[sample.key]))
        copies[sample.key] += 1
    return numbered
