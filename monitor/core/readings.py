"""What a source gives, before it is numbered, measured and made an observation."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from monitor.core.signals.states import meaning, of_a_hub

Image = NDArray[np.uint8]  # Height by width by BGR, upright.


def signal_text(entity: str, state: str) -> str:
    """The text of an event that is a signal and nothing else. Any other text needs a model's look."""
    return f"{entity} {state}"


def is_bare(text: str | None, entity: str | None, state: str | None) -> bool:
    """A state such as "pan on fire" is prose, for a model. On a hub's entity it may be a song's title."""
    if entity is None or state is None:
        return False
    return text == signal_text(entity, state) and (not meaning(state).prose or of_a_hub(entity))


@dataclass(slots=True)
class Reading:
    """One log event or one sampled frame. Only the source that makes it fills it in; freezing it is slow."""

    # Seconds on any scale that is the same for the whole stream; None for a line with no time.
    time: float | None = None
    text: str | None = None
    image: Image | None = None
    stream: str | None = None  # Set when the event names its own.
    location: str | None = None
    clock: str | None = None  # The time of day, as HH:MM, where the log gave one.
    utc: bool = False  # The time is a true instant: it had an offset, or was Unix time. Else it is local.
    # An event that sets a signal has both of these. Its text is `signal_text`, unless it says more.
    entity: str | None = None
    state: str | None = None
    device_class: str | None = None  # What the source says that the entity is, such as "smoke".
    entity_name: str | None = None  # What people call the entity, where the source says.
    recalled: bool = False  # A broker kept it from some time before: it is a state, and no new act.
    position: str | None = field(default=None, compare=False)  # See `Resumable`, in sources/base.py.


@dataclass(slots=True)
class BadInput:
    """A part of a source that could not be read. The rest still is."""

    place: str  # Such as "line 12", or a picture's file name.
    cause: str
    position: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Outage:
    """A live source can't be read for now. It keeps trying, and its next reading ends the outage."""

    cause: str


@dataclass(frozen=True, slots=True)
class CaughtUp:
    """A followed log has given all that it holds, for the first time since its start or an outage."""

    position: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Receipt:
    """Call `confirm` once all that came before this is safe. What is not confirmed will come again."""

    confirm: Callable[[], None]


Item = Reading | BadInput | Outage | CaughtUp | Receipt
