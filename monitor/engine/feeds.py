"""Reads sources into the inputs of named streams."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

from monitor.core.batch import Problem
from monitor.core.errors import InputError
from monitor.core.inputs import End, Input, Lost
from monitor.core.readings import BadInput, Outage, Reading
from monitor.engine.intake import Intake, RiskScorer
from monitor.perception.settings import VideoSettings
from monitor.sources.base import Source

MAX_STREAMS = 10_000


@dataclass(frozen=True)
class Arrival:
    """An input, with all that is needed to start its stream if it is the first."""

    stream: str
    epoch: str
    live: bool
    happened: Input


class StreamNames:
    """Keeps the streams of different feeds apart when they ask for one name."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._lock = threading.Lock()

    def claim(self, wanted: str) -> str:
        with self._lock:
            if len(self._taken) >= MAX_STREAMS:
                raise InputError(f"more than {MAX_STREAMS} streams")
            name, copy = wanted, 1
            while name in self._taken:
                copy += 1
                name = f"{wanted}-{copy}"
            self._taken.add(name)
            return name


class Feed:
    """The streams of one source: its own, and those that its events name."""

    def __init__(
        self,
        name: str,
        epoch: str,
        *,
        live: bool,
        video: VideoSettings,
        names: StreamNames,
        risk: RiskScorer | None = None,
    ) -> None:
        self._name, self._epoch, self._live = name, epoch, live
        self._video, self._names, self._risk = video, names, risk
        self._intakes: dict[str, Intake] = {}

    def admit(self, reading: Reading) -> Arrival:
        intake = self._intake(reading.stream or self._name)
        return self._arrival(intake, intake.admit(reading))

    def lose(self, cause: str) -> list[Arrival]:
        intakes = list(self._intakes.values()) or [self._intake(self._name)]
        return [self._arrival(intake, Lost(time=0, cause=cause)) for intake in intakes]

    def end(self) -> list[Arrival]:
        return [self._arrival(intake, End(time=0)) for intake in self._intakes.values()]

    def _intake(self, wanted: str) -> Intake:
        if wanted not in self._intakes:
            name = self._names.claim(wanted)
            self._intakes[wanted] = Intake(name, self._video, live=self._live, risk=self._risk)
        return self._intakes[wanted]

    def _arrival(self, intake: Intake, happened: Input) -> Arrival:
        return Arrival(intake.stream, self._epoch, self._live, happened)


def read_source(
    source: Source,
    stop: threading.Event,
    *,
    video: VideoSettings,
    names: StreamNames,
    risk: RiskScorer | None = None,
) -> Iterator[Arrival | Problem]:
    """Everything that a source gives, then the end of each of its streams. Blocks as the source does."""
    feed = Feed(source.name, source.epoch, live=source.live, video=video, names=names, risk=risk)
    try:
        for item in source.read(stop):
            if isinstance(item, BadInput):
                yield Problem(source.name, f"{item.place}: {item.cause}")
            elif isinstance(item, Outage):
                yield from feed.lose(item.cause)
            elif isinstance(item, Reading):
                yield feed.admit(item)
    except InputError as error:
        yield Problem(source.name, str(error))
    except Exception as error:  # One source's fault must not take the others down, nor pass for its end.
        yield from feed.lose(f"reading failed ({type(error).__name__})")
    if not stop.is_set():
        yield from feed.end()
