"""What the parts of the Watcher share while one step is in the making."""

from collections.abc import Sequence

from monitor.core.effects import Blind, Effect, Missed, Recovered
from monitor.core.state import Blindness, State
from monitor.core.types import Observation


class Turn:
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

    def go_blind(self, kind: Blindness, cause: str, *, down: float | None = None) -> None:
        state = self.state
        if not state.blind:
            state.blind_since = state.now
        if state.blind.get(kind) != cause:
            state.blind = {**state.blind, kind: cause}
            self.effects.append(Blind(stream=state.stream, time=state.now, cause=cause, down=down))

    def see_again(self, kind: Blindness) -> None:
        state = self.state
        if kind not in state.blind:
            return
        state.blind = {other: cause for other, cause in state.blind.items() if other != kind}
        if state.blind:  # Still blind, and whoever shows the cause must learn that it is another.
            cause = next(iter(state.blind.values()))
            self.effects.append(Blind(stream=state.stream, time=state.now, cause=cause))
        else:
            self.effects.append(Recovered(stream=state.stream, time=state.now, since=state.blind_since))
