"""When a model is asked about signals, and what it is shown of them."""

import heapq

from monitor.core.signals.states import meaning, of_a_hub
from monitor.core.signals.tracked import SignalState, UnaskedSignals
from monitor.core.types import HeldSignal, Observation

_SHOWN = 24
_ASKS = 3  # In one quiet spell,
_LONGER = 4.0  # each when it has lasted this many times as long.
_BUSY = 3.0  # Times `ask_after`: the longest that a change waits in a home that is never quiet.


def after(quiet: UnaskedSignals | None, change: Observation) -> UnaskedSignals:
    if quiet is None:
        return UnaskedSignals(change, change.time, 0, change.time)
    unasked_since = change.time if quiet.unasked_since is None else quiet.unasked_since
    if meaning(change.state or "").measured:
        return UnaskedSignals(change, quiet.since, quiet.asked, unasked_since)
    return UnaskedSignals(change, change.time, 0, unasked_since)


def due_at(quiet: UnaskedSignals | None, ask_after: float | None) -> float | None:
    if quiet is None or ask_after is None:
        return None
    times = [quiet.since + ask_after * _LONGER**quiet.asked] if quiet.asked < _ASKS else []
    times += [] if quiet.unasked_since is None else [quiet.unasked_since + _BUSY * ask_after]
    return min(times, default=None)


def asked(quiet: UnaskedSignals, ask_after: float, now: float) -> UnaskedSignals:
    passed = sum(quiet.since + ask_after * _LONGER**count <= now for count in range(_ASKS))
    return quiet._replace(asked=passed, unasked_since=None)


def shown(known: SignalState | None, now: float) -> tuple[HeldSignal, ...]:
    """Alarms and appliances that are on, then the states that changed last, and then the numbers."""

    def claim(entity: str) -> tuple[bool, bool, float]:
        state = meaning(signals[entity].state)
        return bool(signals[entity].kind and state.on), not state.measured, signals[entity].since

    signals = {} if known is None else known.shared | known.own
    # The words that a hub's entity shows may be a phone's address.
    listed = (e for e, s in signals.items() if s.kind or not (meaning(s.state).prose and of_a_hub(e)))
    return tuple(
        HeldSignal(entity=entity, state=signals[entity].state, seconds=max(0.0, now - signals[entity].since))
        for entity in heapq.nlargest(_SHOWN, listed, key=claim)
    )
