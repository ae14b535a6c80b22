"""Alarms and appliances, which are watched with no config."""

import math
from datetime import datetime

from monitor.core.signals.board import Signal
from monitor.core.signals.desk import BRIEF, Desk
from monitor.core.signals.kinds import ALARMS, APPLIANCES
from monitor.core.signals.states import meaning
from monitor.core.signals.usage import allowance, remember
from monitor.core.text import duration
from monitor.core.types import SIGNAL_RULE, Hazard, Observation

_PRESSED_AGAIN = 60.0  # Seconds. Presses that are closer together are one call.
_SAID_AGAIN = 3600.0  # An alarm that says so again this much later, with no "off" between, is news.
_NAMED = 5


def hear(desk: Desk, entity: str, before: Signal | None, seen: Observation | None) -> None:
    """Take in an entity's signal as it now is. Without `seen`, only the settings have changed."""
    signal, rule = desk.board.signals[entity], SIGNAL_RULE + entity
    if before is not None and before.kind != signal.kind:
        desk.drop(rule)
    if signal.kind in ALARMS:
        _hear_alarm(desk, rule, signal, before, seen)
    elif signal.kind in APPLIANCES:
        _hear_appliance(desk, rule, entity, before)
    if _is_dead(signal) or (before is not None and _is_dead(before)):
        report_dead(desk)


def fall_due(desk: Desk, entity: str, at: float) -> None:
    board, rule = desk.board, SIGNAL_RULE + entity
    signal, since, called = board.signals[entity], board.spells[rule].since, desk.called(entity)
    state = meaning(signal.state)
    if (alarm := ALARMS.get(signal.kind)) is not None:
        brief = state.momentary or state.stamp
        if brief and rule in board.raised:
            return desk.drop(rule)
        reason = f"{called} was set off. {alarm.reason}"
        title, advice, severity = alarm.hazard, alarm.advice, alarm.severity
    else:
        appliance, brief = APPLIANCES[signal.kind], False
        usual = allowance(appliance, board.uses.get(entity, ())).usual
        reason = f"{called} has been on for {duration(at - since)}"
        if usual is not None:
            minutes = math.floor(usual / 60) + 1
            same_unit = duration(at - since).split()[1:] == ["minutes"]
            reason += f", usually under {minutes if same_unit else duration(60 * minutes)}"
        reason += f". {f'It is now {signal.state}. ' if state.on is None else ''}{appliance.reason}"
        title, advice, severity = appliance.hazard, appliance.advice, "warning"
    hazard = Hazard(hazard=f"{title}: {called}", reason=reason, advice=advice, severity=severity, rule=rule)
    again = desk.put(hazard, [entity], at)
    return desk.plan(rule, since, at + BRIEF if brief else again)


def report_dead(desk: Desk) -> None:
    """The stream is blind for as long as an alarm can't say how things are."""
    dead = [f"{s.name or entity} is {s.state}" for entity, s in desk.board.signals.items() if _is_dead(s)]
    if not dead:
        return desk.turn.see_again("signals")
    more = f", and {len(dead) - _NAMED} more" if len(dead) > _NAMED else ""
    return desk.turn.go_blind("signals", f"an alarm can't be heard: {', '.join(dead[:_NAMED])}{more}")


def _is_dead(signal: Signal) -> bool:
    if signal.kind not in ALARMS:
        return False
    state = meaning(signal.state)
    if signal.kind == "sos" and state.word != "unavailable" and state.word != "offline":
        return False  # A button has many words, and is "unknown" until its first press.
    return state.on is None and not state.stamp


def _hear_alarm(
    desk: Desk, rule: str, signal: Signal, before: Signal | None, seen: Observation | None
) -> None:
    state, spell = meaning(signal.state), desk.board.spells.get(rule)
    if state.on is False:
        return desk.drop(rule)
    if state.momentary or state.stamp:
        news, gap = seen is not None and _is_press(signal, before, seen), _PRESSED_AGAIN
    else:
        news, gap = bool(state.on) and (spell is None or not (seen is None or seen.recalled)), _SAID_AGAIN
    at = desk.turn.state.now if seen is None else seen.time
    if news and (spell is None or at - spell.since >= gap):
        desk.end(rule)
        desk.plan(rule, at, at)
    return None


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


def _hear_appliance(desk: Desk, rule: str, entity: str, before: Signal | None) -> None:
    """One that can't be heard is taken to be as it last was."""
    board = desk.board
    signal, spell, uses = board.signals[entity], board.spells.get(rule), board.uses.get(entity, ())
    state = meaning(signal.state)
    if state.on and not state.momentary and spell is None:
        desk.plan(rule, signal.since, signal.since + allowance(APPLIANCES[signal.kind], uses).limit)
    elif state.on is False and spell is not None:
        if before is not None and meaning(before.state).on:
            board.uses = board.uses | {entity: remember(uses, signal.since - spell.since)}
        desk.drop(rule)
