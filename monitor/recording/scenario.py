"""The scenario format: one stream and its labels, written by hand or recorded. See docs/scenarios.md."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    model_validator,
)

from monitor.core.inputs import Dismiss, End, LookNow, Lost, Regained, Shared, Silence, Tick, Tune, WatchFor
from monitor.core.scene import Track, ZoneFact
from monitor.core.types import USUAL_FRAME, Settings, Severity, sparse, stored_as
from monitor.perception.settings import Zones

# The files of a scenario's folder.
METADATA = "scenario.toml"
EVENTS = "events.jsonl"
CONFIG = "config.toml"  # What a recording ran with. Replay reads it only when it is given as --config.

Measure = Annotated[float, Field(ge=0, le=1)]


class Label(Settings, frozen=True):
    """One hazard that the monitor should tell of. Only scoring ever sees it."""

    onset: NonNegativeInt | None = None  # The first observation that shows it.
    onset_time: NonNegativeFloat | None = None  # Or when it first shows, in seconds of stream time.
    until: NonNegativeInt | None = None  # The last that shows it. None: up to the next onset, or the end.
    within: PositiveFloat | None = None  # Seconds from onset to deadline. None: 60 in a log, 5 in frames.
    # When the accident comes, or someone reaches a zone, in stream time. It is then the deadline.
    arrival: PositiveFloat | None = None
    act: str = Field(min_length=1)
    situation: str = ""
    reason: str = ""  # With none, an alert that names the act is taken to explain it.
    severity: Severity | None = None
    needs: tuple[NonNegativeInt, ...] = ()  # Earlier observations without which it can't be seen.
    twin: str | None = Field(default=None, min_length=1)  # A harmless text for the onset's log event.

    @model_validator(mode="after")
    def _check_span(self) -> Self:
        if (self.onset is None) == (self.onset_time is None):
            raise ValueError("a hazard needs either onset or onset_time")
        if self.arrival is not None and (
            self.within or self.onset_time is None or self.onset_time >= self.arrival
        ):
            raise ValueError("arrival needs an earlier onset_time, and takes the place of within")
        if self.until is not None and self.until < (self.onset or 0):
            raise ValueError("until is before onset")
        if self.twin is not None and self.onset is None:
            raise ValueError("a twin needs onset, the index of the event that it replaces")
        return self


class Scenario(Settings, frozen=True):
    """The metadata file. The stream is `log`, or `source`, or else the events file beside it."""

    version: Literal[1] = 1
    title: str = ""
    domain: str | None = None
    written_by: str | None = None  # The model that wrote it.
    persona: str | None = None  # Whom it was written about. The monitor never sees this.
    log: str | None = None  # A log's text, in any form that `monitor watch` reads.
    source: str | None = None  # A log, video or folder of pictures, relative to this file.
    # The events file holds observations as the Watcher got them: replay must not shrink or measure again.
    recorded: bool = False
    patience: PositiveFloat | None = None  # As in the recorded stream's State.
    waits_out_outages: Annotated[bool, stored_as("waits_out_outages", "outwaits")] = False  # Likewise.
    # A digest of the settings that cut the recorded windows.
    window_settings: Annotated[str | None, stored_as("window_settings", "cutting")] = None
    zones: Zones = ()  # For a `source`, in place of the config's.
    hazards: tuple[Label, ...] = ()  # With none, the stream is harmless.
    other_hazards: tuple[NonNegativeInt, ...] = ()  # Observations at which an alert counts neither way.

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.log is not None and self.source is not None:
            raise ValueError("give log or source, not both")
        if self.zones and self.source is None:
            raise ValueError("zones need a source")
        if len(self.hazards) > 1 and any(label.twin for label in self.hazards):
            raise ValueError("only a scenario with one hazard can have a twin")
        return self


class EventLine(Settings, frozen=True):
    """One log event or frame. Its index is its place among the file's events."""

    type: Literal["event"] = "event"
    time: float
    text: str | None = None
    location: str | None = None
    clock: str | None = None
    entity: str | None = None
    state: str | None = None
    device_class: str | None = None
    entity_name: str | None = None
    recalled: bool = sparse(False)
    date: float | None = None
    utc: bool = sparse(False)
    frame: str | None = None  # A picture's path, relative to the folder.
    size: tuple[PositiveInt, PositiveInt] = sparse(USUAL_FRAME)
    motion: Measure | None = None
    novelty: Measure | None = None
    drift: Measure = sparse(0.0)
    risk: Measure | None = None
    flaw: str | None = None
    tracks: tuple[Track, ...] = sparse(())
    zones: tuple[ZoneFact, ...] = sparse(())

    @model_validator(mode="after")
    def _shows_something(self) -> Self:
        if self.text is None and self.frame is None:
            raise ValueError("an event needs text or frame")
        return self


class Latency(Settings, frozen=True):
    """The stream time that passed between a query and its reply."""

    type: Literal["latency"] = "latency"
    query: NonNegativeInt
    seconds: NonNegativeFloat
    time: float | None = None  # In a recording: when the reply came, in stream time.
    failed: bool = False  # In a recording: the window came back unassessed.


def _type_of(line: Any) -> Any:
    return line.get("type", "event") if isinstance(line, dict) else getattr(line, "type", None)


# One line of the events file. Write it with `line.model_dump_json(exclude_none=isinstance(line, EventLine))`.
Line = Annotated[
    Annotated[EventLine, Tag("event")]
    | Annotated[Latency, Tag("latency")]
    | Annotated[Tick, Tag("tick")]
    | Annotated[Lost, Tag("lost")]
    | Annotated[Regained, Tag("regained")]
    | Annotated[Shared, Tag("shared")]
    | Annotated[Dismiss, Tag("dismiss")]
    | Annotated[Silence, Tag("silence")]
    | Annotated[Tune, Tag("tune")]
    | Annotated[WatchFor, Tag("watch_for")]
    | Annotated[LookNow, Tag("look_now")]
    | Annotated[End, Tag("end")],
    Discriminator(
        _type_of,
        custom_error_type="unknown_type",
        custom_error_message="a line is an object of type event, latency, tick, lost, regained, dismiss,"
        " shared, silence, tune, watch_for, look_now or end",
    ),
]
