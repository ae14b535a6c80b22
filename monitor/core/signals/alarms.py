"""Alarms, which are watched with no config and alert as soon as they go off."""

from datetime import datetime

from monitor.core.signals.kinds import ALARMS, Kind
from monitor.core.signals.states import meaning
from monitor.core.signals.timers import BRIEF, SignalDraft
from monitor.core.signals.tracked import Signal
from monitor.core.types import SIGNAL_RULE, Hazard, Observation

_PRESSED_AGAIN = 60.0  # Seconds. Presses that are closer together are one call.
# An alarm that says "on" again this much later, with no "off" between, is news. A button or a fall detector
# may never say "off", while a smoke alarm repeats itself for as long as there is smoke.
_SAID_AGAIN: dict[Kind | None, float] = {"sos": _PRESSED_AGAIN, "fall": BRIEF}
_HOUR = 3600.0


def hear(step: SignalDraft, entity: str, before: Signal | None, seen: Observation | None) -> None:
    """Take in an alarm's signal as it now is. Without `seen`, only the settings have changed."""
    signal, rule = step.known.own[entity], SIGNAL_RULE + entity
    state, timer = meaning(signal.state), step.known.timers.get(rule)
    if state.on is False:
        return step.drop(rule)
    if state.momentary or state.stamp:
        news, gap = seen is not None and _is_press(signal, before, seen), _PRESSED_AGAIN
    elif _is_strange(signal):
        news, gap = timer is None and signal.varies, 0.0
    else:
        news = bool(state.on) and (timer is None or not (seen is None or seen.recalled))
        # Its "off" may have come while nobody was listening.
        unheard = timer is not None and timer.since <= step.known.unheard_at
        gap = 0.0 if unheard else _SAID_AGAIN.get(signal.kind, _HOUR)
    at = step.draft.state.now if seen is None else seen.time
    if news and (timer is None or at - timer.since >= gap):
        step.end(rule)
        step.plan(rule, at, at)
    elif state.on and timer is not None and before is not None and meaning(before.state).on is None:
        step.plan(rule, timer.since, at)  # So far there may have been only a warning.
    return None


def fall_due(step: SignalDraft, entity: str, at: float) -> None:
    signal, rule, called = step.known.own[entity], SIGNAL_RULE + entity, step.called(entity)
    state, alarm = meaning(signal.state), ALARMS[signal.kind]
    brief = state.momentary or state.stamp
    if brief and rule in step.known.raised:
        return step.drop(rule)
    title, said, severity = alarm.hazard, "was set off", alarm.severity
    if _is_strange(signal):
        title, severity = f"{title.removesuffix(' detected')} suspected", "warning"
        said = f'has changed to "{signal.state}", which may mean that it was set off'
    hazard = Hazard(
        hazard=f"{title}: {called}",
        reason=f"{called} {said}. {alarm.reason}",
        advice=alarm.advice,
        severity=severity,
        rule=rule,
    )
    again = step.put(hazard, [entity], at)
    return step.plan(rule, step.known.timers[rule].since, at + BRIEF if brief else again)


def is_dead(signal: Signal) -> bool:
    """Whether an alarm can't say how things are."""
    state = meaning(signal.state)
    if signal.kind == "sos" and state.word != "unavailable" and state.word != "offline":
        return False  # A button has many words, and is "unknown" until its first press.
    return state.unknown or (_is_strange(signal) and not signal.varies)


def _is_strange(signal: Signal) -> bool:
    """Whether its state is a word or a code that we don't know."""
    state = meaning(signal.state)
    if signal.kind == "sos" and state.number is None:
        return False
    return state.on is None and not (state.unknown or state.stamp)


def _is_press(signal: Signal, before: Signal | None, seen: Observation) -> bool:
    if not meaning(signal.state).stamp:
        return not seen.recalled
    if before is not None and before.state == signal.state:
        return False
    if before is not None and (meaning(before.state).stamp or before.state == "unknown"):
        return True
    try:  # The first that is heard of a button may be a press of long ago.
        return abs(datetime.fromisoformat(signal.state).timestamp() - (seen.date or 0.0)) < _PRESSED_AGAIN
    except (ValueError, OverflowError):
        return False
