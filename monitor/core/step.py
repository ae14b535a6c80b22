"""One step of a Watcher: what it gives back, and its draft while it is being worked out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from monitor.core.effects import Blind, Effect, Missed, PartlyRecovered, Recovered
from monitor.core.inputs import Input, Tick
from monitor.core.state import State
from monitor.core.types import Observation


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


class StepDraft:
    """A copy of the state, whose fields may be replaced, and the effects so far."""

    def __init__(self, state: State) -> None:
        self.state = state.model_copy()
        self.effects: list[Effect] = []

    def miss(self, observations: Sequence[Observation], cause: str, *, kept: bool = False) -> None:
        self.forget(observations)
        if indexes := tuple(o.index for o in observations):
            state = self.state
            self.effects.append(
                Missed(stream=state.stream, time=state.now, indexes=indexes, cause=cause, kept=kept or None)
            )

    def forget(self, observations: Sequence[Observation]) -> None:
        """These no longer wait for the model."""
        if gone := {o.index for o in observations}:
            state = self.state
            state.unseen = tuple(o for o in state.unseen if o.index not in gone)
            state.again = tuple(index for index in state.again if index not in gone)
            state.alone = tuple(index for index in state.alone if index not in gone)
            state.waited = {index: seconds for index, seconds in state.waited.items() if index not in gone}

    def go_blind(self, key: str, cause: str, *, down: float | None = None) -> None:
        """Begin one cause of blindness, or reword it. `key` tells it from the stream's others."""
        state = self.state
        if not state.blind:
            state.blind_since = state.now
        if state.blind.get(key) != cause:
            state.blind = {**state.blind, key: cause}
            self.effects.append(Blind(stream=state.stream, time=state.now, cause=cause, key=key, down=down))

    def see_again(self, key: str) -> None:
        """End that cause, if it stands."""
        state = self.state
        if (ended := state.blind.get(key)) is None:
            return
        state.blind = {other: cause for other, cause in state.blind.items() if other != key}
        if state.blind:
            self.effects.append(PartlyRecovered(stream=state.stream, time=state.now, key=key, ended=ended))
        else:
            self.effects.append(Recovered(stream=state.stream, time=state.now, since=state.blind_since))
