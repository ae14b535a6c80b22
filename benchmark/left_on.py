"""Scores the watch on appliances with a harmless log: as it is, and with each use made too long in turn."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import merge
from itertools import takewhile

from monitor.core.effects import Alert
from monitor.core.inputs import Input, Observed, Tick
from monitor.core.readings import signal_text
from monitor.core.signals.kinds import APPLIANCES
from monitor.core.state import State
from monitor.core.types import SIGNAL_RULE, Observation
from monitor.core.watcher import Watcher

DAY = 86_400.0
_HEATING, _RESTING = 100, 150  # Seconds, about as on a real stove.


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


def replay(
    watcher: Watcher, signals: Sequence[Observation], lengthened: float, *, cycling: bool = False
) -> Replayed:
    """Each use is lengthened alone, from the very state that the true history had led to."""
    result = Replayed([(seen.time, (seen.date or seen.time) // DAY) for seen in signals])
    state = State(stream=signals[0].stream)
    for place, seen in enumerate(signals):
        step, entity = watcher.step(state, Observed(observation=seen)), seen.entity or ""
        result.false_alarms += (effect for effect in step.effects if isinstance(effect, Alert))
        if _in_use_since(step.state, entity) not in (None, _in_use_since(state, entity)):
            off, later = seen.time + lengthened, (signals[after] for after in range(place + 1, len(signals)))
            own = _bursts(seen, off) if cycling else ()
            result.uses.append(_lengthen(watcher, step.state, seen, later, own, off))
        state = step.state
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


def _in_use_since(state: State, entity: str) -> float | None:
    timer = state.signals.timers.get(SIGNAL_RULE + entity) if state.signals else None
    return timer.since if timer and state.signals and state.signals.own[entity].kind in APPLIANCES else None


def _bursts(on: Observation, off: float) -> Iterator[Observation]:
    """What a thermostat makes of a use."""
    for start in range(0, int(off - on.time), _HEATING + _RESTING):
        for after, state in ((start, on.state or ""), (start + _HEATING, "0")):
            text, date = signal_text(on.entity or "", state), on.date and on.date + after
            update = {"time": on.time + after, "state": state, "text": text, "date": date, "clock": None}
            yield on.model_copy(update=update)


def _lengthen(
    watcher: Watcher,
    state: State,
    on: Observation,
    later: Iterable[Observation],
    own: Iterable[Observation],
    off: float,
) -> Use:
    """A use is caught if it is told once, and only once."""
    entity = on.entity or ""
    others = (seen for seen in takewhile(lambda seen: seen.time < off, later) if seen.entity != entity)
    readings = merge(others, own, key=lambda seen: seen.time)
    meanwhile = (Observed(observation=seen) for seen in readings if seen.time < off)
    told = [alert for alert in _alerts(watcher, state, [*meanwhile, Tick(time=off)]) if _cites(alert, entity)]
    return Use(entity, on.time, told[0].time - on.time if len(told) == 1 else None)


def _alerts(watcher: Watcher, state: State, inputs: Iterable[Input]) -> Iterator[Alert]:
    for happened in inputs:
        step = watcher.step(state, happened)
        state = step.state
        yield from (effect for effect in step.effects if isinstance(effect, Alert))


def _cites(alert: Alert, entity: str) -> bool:
    return any(seen.entity == entity for seen in alert.evidence)
