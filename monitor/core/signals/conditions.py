"""The user's conditions: when each holds, when it is met, and what its alert says."""

from collections.abc import Sequence
from functools import lru_cache

from monitor.core.signals import hours
from monitor.core.signals.board import Signal
from monitor.core.signals.desk import BRIEF, Desk
from monitor.core.signals.settings import Clause, Condition, matches
from monitor.core.signals.states import meaning
from monitor.core.text import duration
from monitor.core.types import CONDITION_RULE, Hazard, Observation

_NAMED = 4  # Entities, in one reason.


def rule_of(condition: Condition, subject: str = "") -> str:
    return f"{CONDITION_RULE}{condition.key}{subject and ':'}{subject}"


def hear(desk: Desk, entity: str, before: Signal | None, seen: Observation) -> None:
    """Take in a reading of an entity, whose signal is on the board already."""
    signal = desk.board.signals[entity]
    state, was = meaning(signal.state), before and meaning(before.state)
    # A message that the broker kept, or that is told again with its class, is not a new act.
    news = not seen.recalled and (before or signal).device_class == signal.device_class
    for condition, clauses in desk.watchlist.tests(seen.stream, entity):
        changed = act = False
        for clause in clauses:
            passes = clause.passes(state)
            changed |= was is None or passes != clause.passes(was)
            act |= passes and news
        if not (changed or act):
            continue
        if condition.absent:
            _review_absence(desk, condition, seen.time, act=act)
            continue
        reports_acts = state.momentary or (
            condition.times > 1 and not signal.varies and not signal.device_class
        )
        again = act and reports_acts and not condition.lasting
        if changed or again:
            own = len(clauses) == 1 and clauses[0] is condition.subject
            for subject in [entity] if own else _subjects(desk, condition):
                if again:
                    desk.drop(rule_of(condition, subject))
                _review(desk, condition, subject, seen.time, old=seen.recalled and state.momentary)


def review_all(desk: Desk, at: float) -> None:
    """Work out every condition anew: at the start, and when the settings or the time of day have changed."""
    conditions = desk.watchlist.of(desk.turn.state.stream)
    keys = {condition.key for condition in conditions}
    for rule, spell in desk.board.spells.items():
        if rule.startswith(CONDITION_RULE):
            if (key := rule.split(":")[1]) not in keys:
                desk.drop(rule)
            elif spell.due is not None and rule not in desk.board.raised:
                _plan(desk, desk.watchlist.conditions[key], rule, spell.since, at)
    desk.board.counts = {rule: met for rule, met in desk.board.counts.items() if rule.split(":")[1] in keys}
    for condition in conditions:
        if condition.absent:
            _review_absence(desk, condition, at, act=False)
        else:
            for subject in _subjects(desk, condition):
                _review(desk, condition, subject, at)


def fall_due(desk: Desk, rule: str, at: float) -> None:
    board, (_, key, *rest) = desk.board, rule.split(":", 2)
    condition, subject, since = desk.watchlist.conditions[key], "".join(rest), board.spells[rule].since
    start, ends = _span(desk, condition, at) or (at, None)
    if condition.absent and not condition.lasting:  # These hours have passed without it.
        desk.end(rule)
        _put(desk, condition, rule, subject, at)
        return desk.plan(rule, since, ends)
    if start > at or (rule in board.raised and condition.times > 1):
        desk.end(rule)
        return _plan(desk, condition, rule, since, at) if start > at else desk.plan(rule, since, ends)
    if condition.times == 1:
        again = _put(desk, condition, rule, subject, at)
    else:
        met = tuple(time for time in board.counts.get(rule, ()) if at - time <= (condition.within or 0))
        counts = not met or at - met[-1] >= condition.apart
        board.counts = board.counts | {rule: (*met, at)[-condition.times :] if counts else met}
        again = None
        if counts and len(board.counts[rule]) == condition.times:
            _put(desk, condition, rule, subject, at)
            again = at + BRIEF
    return desk.plan(rule, since, min((t for t in (again, ends) if t is not None), default=None))


@lru_cache(maxsize=512)
def _matching(pattern: str, entities: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(entity for entity in entities if matches(pattern, entity))


def _entities(desk: Desk, clause: Clause) -> Sequence[str]:
    signals = desk.board.signals
    return [clause.entity] if clause.entity in signals else _matching(clause.entity, tuple(signals))


def _subjects(desk: Desk, condition: Condition) -> Sequence[str]:
    return [""] if condition.subject is None else _entities(desk, condition.subject)


def _passing(desk: Desk, condition: Condition, subject: str, *, lasting: bool = False) -> list[str]:
    """The entities by which all the tests are passed, or none. With `lasting`, only by states that hold."""
    signals, found = desk.board.signals, []
    for clause in condition.clauses:
        entities = [subject] if clause is condition.subject else _entities(desk, clause)
        passing = [entity for entity in entities if clause.passes(meaning(signals[entity].state))]
        if lasting:
            passing = [e for e in passing if signals[e].varies and not meaning(signals[e].state).momentary]
        if not passing or (clause.every and len(passing) < len(entities)):
            return []
        found += passing
    return found


def _review(desk: Desk, condition: Condition, subject: str, at: float, *, old: bool = False) -> None:
    rule = rule_of(condition, subject)
    if not _passing(desk, condition, subject):
        desk.drop(rule)
    elif old:
        desk.plan(rule, at, None)
    elif rule not in desk.board.spells:
        _plan(desk, condition, rule, at, at)


def _review_absence(desk: Desk, condition: Condition, at: float, *, act: bool) -> None:
    rule = rule_of(condition)
    spell = desk.board.spells.get(rule)
    if _passing(desk, condition, "", lasting=True):
        desk.end(rule)
        desk.plan(rule, at, None)
    elif (spell is not None and spell.due is None and rule not in desk.board.raised) or (
        act and _passing(desk, condition, "")
    ):
        desk.end(rule)
        _plan(desk, condition, rule, at, at)
    elif spell is None and (condition.stream or _may_be_here(desk, condition)):
        # Hours of which the greater part is watched count, so that a log may begin within them.
        _plan(desk, condition, rule, at if condition.lasting else at - condition.hours / 2, at)


def _may_be_here(desk: Desk, condition: Condition) -> bool:
    """A sensor that has never spoken is absent too. But a camera has only its zones."""
    only_zones = all(entity.startswith("zone.") for entity in desk.board.signals)
    return not (only_zones or condition.clauses[0].entity.startswith("zone.")) or any(
        _entities(desk, clause) for clause in condition.clauses
    )


def _span(desk: Desk, condition: Condition, at: float) -> tuple[float, float] | None:
    """None for a condition that has no hours, or on a stream that has no time of day."""
    if condition.between is None or desk.board.day is None:
        return None
    return hours.span(desk.board.day, desk.watchlist.home, condition.between, at)


def _plan(desk: Desk, condition: Condition, rule: str, since: float, now: float) -> None:
    """Have a spell fall due when its condition will be met."""
    by_the_end = condition.absent and not condition.lasting
    due = None if by_the_end else since + condition.lasting
    while (span := _span(desk, condition, now)) is not None:
        start, now = span
        due = now if by_the_end else max(since, start) + condition.lasting
        if since <= start if by_the_end else due < now:
            break
    desk.plan(rule, since, due)


def _put(desk: Desk, condition: Condition, rule: str, subject: str, at: float) -> float | None:
    signals = desk.board.signals
    if condition.absent:
        entities = [entity for clause in condition.clauses for entity in _entities(desk, clause)]
        entities = sorted(entities, key=lambda entity: signals[entity].since)[-_NAMED:]
        said = _absence(desk, condition, entities)
    else:
        entities = _passing(desk, condition, subject)[:_NAMED]
        said = "; ".join(_held(desk, entity, at) for entity in entities)
        if condition.times > 1:
            said += f": {condition.times} times in {duration(at - desk.board.counts[rule][0])}"
    unsure = "The input gives no time of day." if condition.between and desk.board.day is None else ""
    reason = " ".join(filter(None, (f"{said}.", condition.reason, unsure)))
    hazard = Hazard(
        hazard=condition.hazard,
        reason=reason,
        advice=condition.advice,
        severity=condition.severity,
        rule=rule,
    )
    return desk.put(hazard, entities, at)


def _held(desk: Desk, entity: str, at: float) -> str:
    signal, called = desk.board.signals[entity], desk.called(entity)
    state = meaning(signal.state)
    if at - signal.since < 1 or state.measured or state.momentary:
        return f"{called} {'was' if state.momentary else 'is'} {signal.state}"
    return f"{called} has been {signal.state} for {duration(at - signal.since)}"


def _absence(desk: Desk, condition: Condition, entities: Sequence[str]) -> str:
    if not entities:
        return f"Nothing has ever been heard from {' or '.join(c.entity for c in condition.clauses)}"
    start, end = condition.between or (None, None)
    when = f"for {duration(condition.lasting)}" if condition.lasting else f"from {start:%H:%M} to {end:%H:%M}"
    last = desk.board.signals[entities[-1]]
    at = f" at {clock}" if (clock := desk.clock(last.since)) else ""
    return f"Nothing {when}. The last change: {desk.called(entities[-1])} {last.state}{at}"
