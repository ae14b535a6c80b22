"""Keeps count: how each stream is doing, and the run as a whole."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from monitor.core.batch import Batch, Problem
from monitor.core.effects import Alert, Assessed, Blind, Missed, Recovered, Skipped, Suppressed
from monitor.core.inputs import End, Observed
from monitor.core.types import SEVERITIES, Query, Severity, Usage


class Summary(BaseModel, frozen=True):
    """The counts of a whole run."""

    type: Literal["summary"] = "summary"
    observations: int
    queries: int
    alerts: int
    suppressed: int
    unassessed: int  # Windows that came back unassessed. Their observations are offered once more.
    missed: int  # Observations that stayed unassessed.
    skipped: int  # Frames that gave way to newer ones while the model was busy.
    blind_streams: int  # At the end.
    problems: int  # Bad lines, unreadable pictures, a failing journal.
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float


@dataclass
class StreamStatus:
    observations: int = 0
    queries: int = 0
    alerts: dict[Severity, int] = field(default_factory=lambda: dict.fromkeys(SEVERITIES, 0))
    suppressed: int = 0
    unassessed: int = 0
    missed: int = 0
    skipped: int = 0
    usage: Usage = field(default_factory=Usage)
    delay: float | None = None  # Seconds that the last assessment took.
    blind: str | None = None  # The cause.
    assessing: bool = False
    ended: bool = False

    @property
    def state(self) -> Literal["blind", "assessing", "ended", "watching"]:
        if self.blind is not None:
            return "blind"
        if self.assessing:
            return "assessing"
        return "ended" if self.ended else "watching"


class Board:
    def __init__(self) -> None:
        self.streams: dict[str, StreamStatus] = {}
        self.problems = 0

    def hear(self, batch: Batch) -> None:
        if (status := self.streams.get(batch.stream)) is None:
            status = self.streams[batch.stream] = StreamStatus()
        match batch.happened:
            case Observed():
                status.observations += 1
                status.ended = False
            case End(stopped=stopped):
                status.ended = True
                status.assessing &= not stopped
        for effect in batch.effects:
            match effect:
                case Query():
                    status.queries += 1
                    status.assessing = True
                case Assessed(assessment=assessment):
                    status.assessing = False
                    status.unassessed += assessment.cause is not None
                    status.usage += assessment.usage
                    status.delay = assessment.latency
                case Alert(severity=severity):
                    status.alerts[severity] += 1
                case Suppressed():
                    status.suppressed += 1
                case Blind(cause=cause):
                    status.blind = cause
                case Recovered():
                    status.blind = None
                case Missed(indexes=indexes):
                    status.missed += len(indexes)
                case Skipped(count=count):
                    status.skipped += count

    def problem(self, problem: Problem) -> None:
        self.problems += 1

    def summary(self) -> Summary:
        streams = list(self.streams.values())
        counts = ("observations", "queries", "suppressed", "unassessed", "missed", "skipped")
        return Summary(
            **{name: sum(getattr(status, name) for status in streams) for name in counts},
            **sum((status.usage for status in streams), Usage()).model_dump(),
            alerts=sum(sum(status.alerts.values()) for status in streams),
            blind_streams=sum(status.blind is not None for status in streams),
            problems=self.problems,
        )
