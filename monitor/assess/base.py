"""What every assessor offers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from monitor.core.types import Assessment, Query


@dataclass(frozen=True)
class Traits:
    """What an assessor's class says of itself, as its `traits`, so that nobody needs to ask for its name."""

    prompted: bool = False  # It asks a chat model, with our prompts.
    free: bool = False  # A query costs only a moment on this machine, one at a time.
    repeatable: bool = False  # A window always gets one answer; for a log, whichever hazards are open.


class Assessor(Protocol):
    """One that has something to download or load also has `load(*, text, frames)`; see `prepare`."""

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        """Judge one window. `pictures` maps each `Observation.frame` to its JPEG.

        A model's failure is never raised: it comes back as an unassessed window with its cause.
        The caller fills in the latency.
        """
        ...

    async def aclose(self) -> None: ...


def prepare(assessor: object, *, text: bool, frames: bool) -> None:
    """Load now what the assessor will need for log events, for frames or for both. Raises InputError."""
    if (load := getattr(assessor, "load", None)) is not None:
        load(text=text, frames=frames)
