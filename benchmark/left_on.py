"""Scores the watch on appliances with a harmless log: as it is, and with each use made too long in turn."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from monitor.core.effects import Alert
from monitor.core.inputs import Input, Observed, Tick
from monitor.core.signals.kinds import APPLIANCES
from monitor.core.signals.states import meaning
from monitor.core.state import State
from monitor.core.types import Observation
from monitor.core.watcher import Watcher

DAY = 86_400.0


@dataclass(frozen=True)
class Use:
    entity: str
    time: float
    caught_after: float | None  # Seconds, had it been lengthened.


@dataclass
class Replayed:
    days: list[tuple[float, float]]  # Each reading's time, and its day of the calendar.
    false_alarms: list[Alert] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # Entities that were taken for no appliance.


@dataclass(frozen=True)
class Score:
    days: int  # That have a reading. A gap in the log must not thin out the false alarms.
    false_alarms: int
    uses: int
    caught: int

    @property
    def per_fortnight(self) -> float | None:
        return 14 * self.false_alarms / self.days if self.days else None

    @property
    def caught_rate(self) -> float | None:
        return self.caught / self.uses if self.uses else None


def replay(watcher: Watcher, signals: Sequence[Observation], lengthened: float) -> Replayed:
    """Each use is lengthened alone, from the very state that the true history had led to."""
    result = Replayed([(seen.time, (seen.date or seen.time) // DAY) for seen in signals])
    state, on = State(stream=signals[0].stream), set()
    for place, seen in enumerate(signals):
        step = watcher.step(state, Observed(observation=seen))
        state, entity = step.state, seen.entity or ""
        result.false_alarms += (effect for effect in step.effects if isinstance(effect, Alert))
        if meaning(seen.state or "").on is False:
            on.discard(entity)
        elif meaning(seen.state or "").on and entity not in on and _is_appliance(state, entity):
            on.add(entity)
            later = (signals[after] for after in range(place + 1, len(signals)))
            result.uses.append(_lengthen(watcher, state, seen, later, seen.time + lengthened))
    result.others = sorted({seen.entity or "" for seen in signals} - {use.entity for use in result.uses})
    return result


def score(replayed: Replayed, within: float, start: float, end: float, entity: str | None = None) -> Score:
    uses = [use for use in replayed.uses if start <= use.time < end and entity in (None, use.entity)]
    alarms = [alert for alert in replayed.false_alarms if start <= alert.time < end]
    return Score(
        days=len({day for time, day in replayed.days if start <= time < end}),
        false_alarms=sum(entity is None or _cites(alert, entity) for alert in alarms),
        uses=len(uses),
        caught=sum(use.caught_after is not None and use.caught_after <= within for use in uses),
    )


def _is_appliance(state: State, entity: str) -> bool:
    signal = state.signals.own.get(entity) if state.signals else None
    return signal is not None and signal.kind in APPLIANCES


def _lengthen(
    watcher: Watcher, state: State, on: Observation, later: Iterable[Observation], off: float
) -> Use:
    entity, meanwhile = on.entity or "", takewhile(lambda seen: seen.time < off, later)
    inputs: list[Input] = [
        *(Observed(observation=s) for s in meanwhile if s.entity != entity),
        Tick(time=off),
    ]
    first = next((alert for alert in _alerts(watcher, state, inputs) if _cites(alert, entity)), None)
    return Use(entity, on.time, None if first is None else first.time - on.time)


def _alerts(watcher: Watcher, state: State, inputs: Iterable[Input]) -> Iterator[Alert]:
    for happened in inputs:
        step = watcher.step(state, happened)
        state = step.state
        yield from (effect for effect in step.effects if isinstance(effect, Alert))


def _cites(alert: Alert, entity: str) -> bool:
    return any(seen.entity == entity for seen in alert.evidence)
