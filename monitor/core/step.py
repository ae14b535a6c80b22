"""What the Watcher gives back, and all that the journal and the views ever hear of a stream."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from monitor.core.effects import Effect
from monitor.core.inputs import Input, Tick
from monitor.core.state import State


@dataclass(frozen=True)
class Step:
    """What happened to one stream, and what came of it. It is committed as a whole."""

    state: State
    happened: Input
    effects: tuple[Effect, ...]
    wake_at: float | None = None  # When a tick is next needed.
    pictures: Mapping[str, bytes] = field(default_factory=dict)  # JPEGs by frame key, added by the executor.

    @classmethod
    def of(cls, *effects: Effect, epoch: str = "") -> Self:
        """For news of a stream whose Watcher is not in this process."""
        return cls(State(stream=effects[0].stream, epoch=epoch), Tick(time=effects[0].time), effects)
