"""Reads sources into the inputs of named streams."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from monitor.core.errors import InputError
from monitor.core.inputs import End, Input, Lost, Regained, Unreadable
from monitor.core.readings import BadInput, CaughtUp, Item, Outage, Reading, Receipt
from monitor.engine.clock import StreamPosition
from monitor.engine.intake import Intake, RiskScorer
from monitor.perception.settings import VideoSettings
from monitor.perception.zone_models import Zoning
from monitor.sources.base import Resumable, Source
from monitor.sources.subscribed import Topic
from monitor.steady import steady

RETRY_SECONDS = 1.0  # Until a live source that has raised an exception is read again. It doubles, up to 30.
MAX_STREAMS = 10_000
LEAPT = "an event's time lies far ahead, so it is taken to have happened now"


@dataclass(frozen=True, slots=True)
class Arrival:
    """All that came of one item of a source. A checkpoint holds the whole of it or none."""

    inputs: Mapping[Intake, Input]
    cursor: StreamPosition | None = None  # Just after its observation. The intake may have read on by now.
    position: str | None = None  # The source's, likewise.
    confirm: Callable[[], None] | None = None  # See Receipt.
    read_at: float = field(default_factory=steady)


class StreamNames:
    """Keeps the streams of different feeds apart when they ask for one name."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._lock = threading.Lock()

    def claim(self, wanted: str) -> str:
        with self._lock:
            name, copy = wanted, 1
            while name in self._taken:
                copy += 1
                name = f"{wanted}-{copy}"
            self._taken.add(name)
            return name

    def __len__(self) -> int:
        return len(self._taken)


class Feed:
    """The streams of one source: its own, and those that its events name.

    A source that is `reread` gives the same readings if it is watched again, as a file does.
    """

    def __init__(
        self,
        name: str,
        *,
        video: VideoSettings,
        names: StreamNames,
        risk: RiskScorer | None = None,
        zoning: Zoning | None = None,
        reread: bool = False,
    ) -> None:
        self._name, self._video, self._names, self._risk = name, video, names, risk
        self._zoning = zoning
        self._start = StreamPosition(digest="" if reread else None)
        self._intakes: dict[str, Intake] = {}
        self._last = name

    def intake(self, wanted: str, cursor: StreamPosition | None = None) -> Intake:
        """The intake of the stream that asks for this name. A new one goes on from `cursor`."""
        if wanted not in self._intakes:
            name = self._names.claim(wanted)
            self._intakes[wanted] = Intake(
                name,
                self._video,
                risk=self._risk,
                zoning=self._zoning,
                cursor=cursor or self._start,
                wanted=wanted,
            )
        return self._intakes[wanted]

    def take(self, item: Item, wall: float | None = None) -> Arrival:
        if isinstance(item, Outage | CaughtUp) and self._start.digest is not None:
            for intake in self._intakes.values():
                intake.caught_up = isinstance(item, CaughtUp)
        match item:
            case Outage(cause=cause):
                return self._to_all(Lost(cause=cause), or_own=True)
            case CaughtUp():
                return self._to_all(Regained(), item.position)
            case Receipt(confirm=confirm):
                return Arrival({}, confirm=confirm)
            case BadInput():
                return self.unreadable(f"{item.place}: {item.cause}", item.position)
        return self._admit(item, wall)

    def unreadable(self, cause: str, position: str | None = None) -> Arrival:
        """Nobody can say whose it was, so it counts against the stream last heard from."""
        return Arrival({self.intake(self._last): Unreadable(cause=cause)}, position=position)

    def read(
        self, source: Source, stop: threading.Event, needed: Callable[[float], bool] | None = None
    ) -> Iterator[Arrival]:
        """Everything that a source gives, then the end of each of its streams. Blocks as the source does.

        `needed` says whether the end of a pipe that was open for so many seconds is a failure.
        """
        quiet, since = 0.0, steady()  # A pipe's time passes only while it has nothing to give.
        position, pause = None, RETRY_SECONDS
        while True:
            try:
                for item in source.read(stop):
                    quiet += steady() - since
                    arrival = self.take(
                        item, steady() if source.live else quiet if source.open_ended else None
                    )
                    position = arrival.position or position
                    yield arrival
                    since = steady()
            except InputError as error:
                yield self.unreadable(str(error))
            except (
                Exception
            ) as error:  # One source's fault must not take the others down, nor pass for its end.
                yield self.take(Outage(f"reading failed ({type(error).__name__})"))
                if source.live and not stop.wait(pause):
                    pause = min(2 * pause, 30.0)
                    if position is not None and isinstance(source, Resumable):
                        source.resume(position)
                    continue
            break
        if not stop.is_set():
            if needed is not None and needed(quiet + steady() - since):
                yield self.take(Outage("its pipe has ended, so the program that fed it may have died"))
            yield self._to_all(End())

    def _admit(self, reading: Reading, wall: float | None) -> Arrival:
        wanted = reading.stream or self._name
        if wanted not in self._intakes and len(self._names) >= MAX_STREAMS:
            return self.unreadable(
                f"an event names one more than the {MAX_STREAMS} streams allowed", reading.position
            )
        intake, self._last = self.intake(wanted), wanted
        try:
            return Arrival({intake: intake.admit(reading, wall)}, intake.cursor, reading.position)
        except Exception as error:  # The next reading may well be fine.
            why = str(error) if isinstance(error, InputError) else type(error).__name__
            if reading.image is not None and wall is not None:  # A camera is blind until one is.
                return Arrival({intake: Lost(cause=f"its frames can't be taken in ({why})")})
            return self.unreadable(f"a reading could not be taken in ({why})", reading.position)

    def _to_all(self, happened: Input, position: str | None = None, *, or_own: bool = False) -> Arrival:
        if or_own and not self._intakes:
            self.intake(self._name)
        return Arrival(dict.fromkeys(self._intakes.values(), happened), position=position)


def feed_of(
    source: Source,
    video: VideoSettings,
    names: StreamNames,
    risk: RiskScorer | None = None,
    zoning: Zoning | None = None,
) -> Feed:
    reread = isinstance(source, Resumable) if source.live else not source.open_ended
    return Feed(source.name, video=video, names=names, risk=risk, zoning=zoning, reread=reread)


def checkpoint_key(source: Source) -> str | None:
    """What a live source is known by in the next run. Any other is read again from its start."""
    if not source.live:
        return None
    if isinstance(source, Topic):
        return f"topic {source.key}"
    if isinstance(source, Resumable):
        return f"log {source.key}".encode(errors="backslashreplace").decode()  # A path may be any bytes.
    return f"camera {source.name}"


def trouble_in(arrival: Arrival, happened: Input) -> str | None:
    """What is wrong with one of an arrival's inputs, for a command that has no Watcher to report it."""
    if isinstance(happened, Lost | Unreadable):
        return happened.cause
    return LEAPT if arrival.cursor is not None and arrival.cursor.leapt else None
