"""Appliances, which are watched with no config: whether one is on, and how long is too long for it."""

import math
import re
from functools import lru_cache
from statistics import median
from typing import NamedTuple

from monitor.core.signals.kinds import APPLIANCES
from monitor.core.signals.settings import THERMOSTAT_GAP
from monitor.core.signals.states import meaning
from monitor.core.signals.timers import SignalDraft
from monitor.core.signals.tracked import Signal, SignalState
from monitor.core.signals.watchlist import HEATERS
from monitor.core.text import duration
from monitor.core.types import SIGNAL_RULE, Hazard

# The words by which the names of one plug's relay and meter differ.
_PLUG = re.compile(
    r"^(?:binary_)?sensor\.|^switch\.|plug|socket|outlet|switch|relay|state|power|watt(?:s|age)?"
    r"|active|current|consumption|electric(?:ity)?|energy|(?<![a-z])w$|[\W_]"
)

_PAST_THE_PLUG = re.compile(r"(?<=plug)_\D.*|(?<=socket|outlet)_\D.*")

_STANDBY = 20.0  # Watts that an electric shower or a boiling tap may draw while it is not in use.
_BLIP = 3.0  # Seconds. Meters flicker, and a flicker is no use.
_REMEMBERED = 60
_ENOUGH = 8  # Uses before the default gives way.
_MARGIN = 3.0  # Times the usual.
_HABIT = 1.5  # Times the median: what most uses take is allowed even past an appliance's `most`,
_NEVER_PAST = 4.0  # up to this many times that.
_METERED_MOST = 4 / 3  # Times the default.


class TimeLimit(NamedTuple):
    limit: float  # Seconds.
    usual: float | None  # Nine uses in ten are no longer. None until there are enough.


def allowance(known: SignalState, entity: str) -> TimeLimit:
    """How long an appliance may be on, as learnt from its own uses."""
    signal, uses = known.own[entity], known.uses.get(entity, ())
    appliance = APPLIANCES[signal.kind]
    if len(uses) < _ENOUGH:
        return TimeLimit(60 * appliance.default, None)
    least, most, habit = 60 * appliance.least, 60 * appliance.most, _HABIT * median(uses)
    if signal.in_watts:  # Bridged gaps join short uses into one, and can delay the alert.
        least, most, habit = 60 * appliance.default, 60 * appliance.default * _METERED_MOST, 0.0
    # The times when it was forgotten must not teach that forgetting is usual.
    ordinary = sorted(use for use in uses if use <= max(most, habit))
    usual = ordinary[9 * len(ordinary) // 10]
    limit = max(least, min(_MARGIN * usual, most), min(habit, _NEVER_PAST * most))
    return TimeLimit(60.0 * round(limit / 60), usual)


def hear(step: SignalDraft, entity: str, before: Signal | None) -> None:
    """Take in an appliance's signal as it now is. One that can't be heard is taken to be as it last was."""
    known, rule = step.known, SIGNAL_RULE + entity
    signal, timer = known.own[entity], known.timers.get(rule)
    on, meter = _is_on(signal), signal.in_watts
    if meter and not (before and before.kind and before.in_watts):
        for relay in _same_plug(known, entity):
            step.drop(SIGNAL_RULE + relay)
    if timer is None:
        # A relay that is on says only that the appliance could be. Its meter knows.
        if on and (meter or not _same_plug(known, entity)):
            step.plan(rule, signal.since, signal.since + allowance(known, entity).limit)
    elif on:
        step.end_gap(rule, signal.since)
    elif on is False and timer.gap_ends is None:
        if meter:
            step.begin_gap(rule, signal.since + THERMOSTAT_GAP)
        elif before is not None and _is_on(before):
            _end_use(step, entity, signal.since)
        else:  # Nobody heard when it went off.
            step.drop(rule)


def fall_due(step: SignalDraft, entity: str, at: float) -> None:
    known, rule, called = step.known, SIGNAL_RULE + entity, step.called(entity)
    signal, (since, _, gap_ends) = known.own[entity], known.timers[rule]
    if gap_ends is not None:
        return _end_use(step, entity, gap_ends - THERMOSTAT_GAP)
    appliance, lasted = APPLIANCES[signal.kind], duration(at - since)
    reason = f"{called} has been {'drawing power' if signal.in_watts else 'on'} for {lasted}"
    if (usual := allowance(known, entity).usual) is not None:
        minutes = math.floor(usual / 60) + 1
        reason += (
            f", usually under {minutes if lasted.split()[1:] == ['minutes'] else duration(60 * minutes)}"
        )
    reason += f". {f'It is now {signal.state}. ' if _is_on(signal) is None else ''}{appliance.reason}"
    hazard = Hazard(hazard=f"{appliance.hazard}: {called}", reason=reason, advice=appliance.advice, rule=rule)
    return step.plan(rule, since, step.put(hazard, [entity], at))


def _end_use(step: SignalDraft, entity: str, at: float) -> None:
    known, rule = step.known, SIGNAL_RULE + entity
    if (seconds := at - known.timers[rule].since) >= _BLIP:
        known.uses = known.uses | {entity: (*known.uses.get(entity, ()), round(seconds))[-_REMEMBERED:]}
    step.drop(rule)


def _is_on(signal: Signal) -> bool | None:
    state = meaning(signal.state)
    if state.number is not None and (signal.in_watts or signal.kind not in HEATERS):
        idle = _STANDBY if signal.in_watts or state.word.endswith(" w") else 0.0
        return state.number > HEATERS.get(signal.kind, idle)  # Any flow is a tap that runs.
    return None if state.momentary else state.on


def _same_plug(known: SignalState, entity: str) -> list[str]:
    """A meter's relays, or a relay's meters."""
    signal = known.own[entity]
    return [
        other
        for other, its in known.own.items()
        if its.kind == signal.kind
        and its.in_watts != signal.in_watts
        and (_measures(other, entity) if its.in_watts else _measures(entity, other))
    ]


def _measures(meter: str, relay: str) -> bool:
    """What follows "plug" is the measure's name, unless a known one comes last: "plug_upstairs_power"."""
    device = _PAST_THE_PLUG.sub("", meter) if _plug(meter.rpartition("_")[2]) else meter
    return _plug(relay) in (_plug(meter), _plug(device))


@lru_cache(maxsize=1024)
def _plug(entity: str) -> str:
    return _PLUG.sub("", entity.casefold())
