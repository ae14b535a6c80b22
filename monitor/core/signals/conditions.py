"""The user's conditions: when each holds, when it is met, and what its alert says."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from monitor.core.signals.kinds import ROOM_MARK
from monitor.core.signals.settings import THERMOSTAT_GAP, Clause, Condition, reads
from monitor.core.signals.states import meaning
from monitor.core.signals.timers import BRIEF, SignalDraft
from monitor.core.signals.tracked import ZONE, Signal, SignalState
from monitor.core.text import duration
from monitor.core.types import CONDITION_RULE, Hazard

# With a condition's key, the timer that runs while nothing but an entity that has never spoken holds it back.
UNHEARD = "unheard:"
_FIRST_WORD = 10.0  # Seconds that such an entity is given at least, since sources start at different times.
_NAMED = 4  # Entities, in one reason.


def hear(step: SignalDraft, entity: str, before: Signal | None, at: float, *, recalled: bool) -> None:
    """Take in a reading of an entity, whose signal has been set already."""
    signal = step.known[entity]
    state = meaning(signal.state)
    # A message that the broker kept, or that is told again with its class, is not a new act.
    news = not recalled and (before or signal).device_class == signal.device_class
    for condition, clauses in step.watchlist.tests(step.draft.state.stream, entity):
        changed = act = False
        for clause in clauses:
            passes = _passes(clause, entity, signal)
            changed |= before is None or passes != _passes(clause, entity, before)
            act |= passes and news and clause not in condition.unless
        if not (changed or act):
            continue
        if condition.absent:
            _review_absence(step, condition, at, act=act)
            continue
        reports_acts = state.momentary or (
            condition.times > 1 and not signal.varies and not signal.device_class
        )
        again = act and reports_acts and not condition.lasting
        if changed or again:
            alone = len(clauses) == 1 and clauses[0] is condition.subject and entity in step.known.own
            for subject in [entity] if alone else _subjects(step.known, condition):
                if again:
                    step.drop(_rule(condition, subject))
                _review(step, condition, subject, at, old=recalled and state.momentary)
            _review_unheard(step, condition, at)


def review_all(step: SignalDraft, at: float) -> None:
    """Work out every condition anew: at the start, and when the settings or the time of day have changed."""
    known, conditions = step.known, step.watchlist.of(step.draft.state.stream)
    keys = {condition.key for condition in conditions}
    for rule, timer in known.timers.items():
        if rule.startswith((CONDITION_RULE, UNHEARD)):
            if (key := rule.split(":")[1]) not in keys:
                step.drop(rule)
            elif timer.due is not None and rule not in known.raised and not rule.startswith(UNHEARD):
                _plan(step, step.watchlist.conditions[key], rule, timer.since, at)
    known.counts = {rule: met for rule, met in known.counts.items() if rule.split(":")[1] in keys}
    for condition in conditions:
        if condition.absent:
            _review_absence(step, condition, at, act=False)
        else:
            for subject in _subjects(known, condition):
                _review(step, condition, subject, at)
            _review_unheard(step, condition, at)


def fall_due(step: SignalDraft, rule: str, at: float) -> None:
    known, (_, key, *rest) = step.known, rule.split(":", 2)
    condition, subject, (since, _, gap_ends) = (
        step.watchlist.conditions[key],
        "".join(rest),
        known.timers[rule],
    )
    if gap_ends is not None:
        return step.drop(rule)
    start, ends = _span(step, condition, at) or (at, None)
    if condition.absent and not condition.lasting:  # These hours have passed without it.
        step.end(rule)
        _put(step, condition, rule, subject, at)
        return step.plan(rule, since, ends)
    if start > at or (rule in known.raised and condition.times > 1):
        step.end(rule)
        return _plan(step, condition, rule, since, at) if start > at else step.plan(rule, since, ends)
    if condition.times == 1:
        again = _put(step, condition, rule, subject, at)
    else:
        met = tuple(time for time in known.counts.get(rule, ()) if at - time <= (condition.within or 0))
        counts = not met or at - met[-1] >= condition.apart
        known.counts = known.counts | {rule: (*met, at)[-condition.times :] if counts else met}
        again = None
        if counts and len(known.counts[rule]) == condition.times:
            _put(step, condition, rule, subject, at)
            again = at + BRIEF
    return step.plan(rule, since, min((t for t in (again, ends) if t is not None), default=None))


def unchecked(step: SignalDraft) -> Iterator[tuple[str, str]]:
    """Each entity that a condition needs and can't hear, with the words that say so."""
    known = step.known
    for condition in step.watchlist.of(step.draft.state.stream):
        waited = (timer := known.timers.get(UNHEARD + condition.key)) is not None and timer.due is None
        for clause in condition.tests:
            words, entities = f"“{condition.hazard}” can't be checked", _entities(known, clause)
            if waited and not entities and clause in condition.clauses:
                yield clause.entity, f"{words}: nothing has been heard from {clause.entity}"
            for entity in entities:
                if _is_dead(clause, known[entity]) and (entity in known.own or _is_here(known, condition)):
                    yield entity, f"{words}: {step.called(entity)} is {known[entity].state}"


def _is_dead(clause: Clause, signal: Signal) -> bool:
    state = meaning(signal.state)
    # What reports only acts, as a pill box may, is "unknown" until its first.
    unused = state.word == "unknown" and any(meaning(wanted).momentary for wanted in clause.states)
    return state.unknown and not unused and not clause.passes(state)


def _rule(condition: Condition, subject: str = "") -> str:
    return f"{CONDITION_RULE}{condition.key}{subject and ':'}{subject}"


def _passes(clause: Clause, entity: str, signal: Signal) -> bool:
    return clause.passes(meaning(signal.state)) and reads(clause.entity, entity, signal.device_class)


@lru_cache(maxsize=512)
def _named(pattern: str, entities: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(entity for entity in entities if reads(pattern, entity))


def _matching(pattern: str, signals: dict[str, Signal]) -> list[str]:
    return [e for e in _named(pattern, tuple(signals)) if reads(pattern, e, signals[e].device_class)]


def _entities(known: SignalState, clause: Clause) -> Sequence[str]:
    """Each name or pattern stands for this stream's entities, or if it has none such, for other streams'."""
    if clause.entity in known.own and known.own[clause.entity].room is None:  # Else other rooms may have one.
        return [clause.entity]
    if not known.shared:
        return _matching(clause.entity, known.own)
    found = (_matching(choice, known.own) or _matching(choice, known.shared) for choice in clause.choices)
    return list(dict.fromkeys(entity for entities in found for entity in entities))


def _is_here(known: SignalState, condition: Condition) -> bool:
    """Of the streams that a condition joins, it is raised on the one that has its first entity."""
    entities = [entity for clause in condition.clauses for entity in _entities(known, clause)]
    if condition.stream is not None:
        return condition.absent or any(entity in known.own for entity in entities)
    if entities:
        return entities[0] in known.own
    # A sensor that has never spoken is absent too. But a camera has only its zones.
    return not condition.clauses[0].entity.startswith(ZONE) and not all(e.startswith(ZONE) for e in known.own)


def _subjects(known: SignalState, condition: Condition) -> Sequence[str]:
    if condition.subject is None:
        first = condition.clauses[0]
        return ["", *(e for e in _entities(known, first) if ROOM_MARK in e and not first.every)]
    return [e for e in _entities(known, condition.subject) if e in known.own or condition.stream]


def _passed_by(known: SignalState, clause: Clause, entities: Sequence[str]) -> list[str]:
    passing = [entity for entity in entities if _passes(clause, entity, known[entity])]
    return [] if clause.every and len(passing) < len(entities) else passing


def _passing(known: SignalState, condition: Condition, subject: str = "") -> list[list[str]]:
    """For each test, the entities by which it is passed."""
    lead, passing = condition.subject or condition.clauses[0], []
    for clause in condition.clauses:
        entities = [subject] if subject and clause is lead else _entities(known, clause)
        # Where rooms have entities of one name, as flats do, each room is watched by its own.
        if len(entities) > 1 and not (condition.absent or clause.every) and ROOM_MARK in "".join(entities):
            room = next(
                (known[entity].room for entity in filter(None, (subject, *_entities(known, lead)))), None
            )
            entities = [entity for entity in entities if known[entity].room == room] or entities
        passing.append(_passed_by(known, clause, entities))
    return passing


def _is_suspended(known: SignalState, condition: Condition) -> bool:
    return any(_passed_by(known, clause, _entities(known, clause)) for clause in condition.unless)


def _gap(known: SignalState, condition: Condition, clause: Clause) -> float:
    """The seconds for which a test may fail without the condition's time starting anew."""
    if clause.gap is not None:
        return clause.gap
    draws = clause.above is not None and any(known[entity].in_watts for entity in _entities(known, clause))
    return min(condition.lasting / 2, THERMOSTAT_GAP) if draws else 0.0


def _review(step: SignalDraft, condition: Condition, subject: str, at: float, *, old: bool = False) -> None:
    known, rule = step.known, _rule(condition, subject)
    passing = _passing(known, condition, subject)
    if rule not in known.timers and not all(passing):
        return
    gaps = [_gap(known, condition, c) for c, by in zip(condition.clauses, passing, strict=True) if not by]
    here = (subject in known.own) or _is_here(known, condition)
    if 0 in gaps or _is_suspended(known, condition) or not here:
        step.drop(rule)
    elif gaps:
        step.begin_gap(rule, at + min(gaps))
    elif old:
        step.plan(rule, at, None)
    elif rule in known.timers:
        step.end_gap(rule, at)
    else:
        _plan(step, condition, rule, at, at)


def _review_unheard(step: SignalDraft, condition: Condition, at: float) -> None:
    if len(condition.clauses) == 1:
        return
    known, rule = step.known, UNHEARD + condition.key
    heard = [(clause, entities) for clause in condition.clauses if (entities := _entities(known, clause))]
    waits = 0 < len(heard) < len(condition.clauses) and all(_passed_by(known, *test) for test in heard)
    if (
        not waits
        or heard[0][0] is not condition.clauses[0]
        or _is_suspended(known, condition)
        or not _is_here(known, condition)
    ):
        step.drop(rule)
    elif rule not in known.timers:
        step.plan(rule, at, at + max(condition.lasting, _FIRST_WORD))


def _review_absence(step: SignalDraft, condition: Condition, at: float, *, act: bool) -> None:
    known, rule = step.known, _rule(condition)
    # An absence that names its stream reads no other, or a neighbour's sensor could stand in for a dead one.
    passing = _passing(replace(known, shared={}) if condition.stream else known, condition)
    timer = known.timers.get(rule)

    def holds(entity: str) -> bool:
        """A sensor that has only ever said "on" may report acts, and never say that they are over."""
        return known[entity].varies and not meaning(known[entity].state).momentary

    tests = zip(condition.clauses, passing, strict=True)
    if _is_suspended(known, condition) or not _is_here(known, condition):
        step.drop(rule)
    elif all(by and (all if clause.every else any)(map(holds, by)) for clause, by in tests):
        step.end(rule)
        step.plan(rule, at, None)
    elif (timer is not None and timer.due is None and rule not in known.raised) or (act and all(passing)):
        step.end(rule)
        _plan(step, condition, rule, at, at)
    elif timer is None:
        # Hours of which the greater part is watched count, so that a log may begin within them.
        _plan(step, condition, rule, at if condition.lasting else at - condition.hours / 2, at)


def _span(step: SignalDraft, condition: Condition, at: float) -> tuple[float, float] | None:
    """None for a condition that has no hours, or on a stream that has no time of day."""
    if condition.between is None or step.known.day is None:
        return None
    return step.known.day.span(step.watchlist.time_zone, condition.between, at)


def _plan(step: SignalDraft, condition: Condition, rule: str, since: float, now: float) -> None:
    """Have a timer fall due when its condition will be met."""
    by_the_end = condition.absent and not condition.lasting
    due = None if by_the_end else since + condition.lasting
    while (span := _span(step, condition, now)) is not None:
        start, now = span
        due = now if by_the_end else max(since, start) + condition.lasting
        if since <= start if by_the_end else due < now:
            break
    step.plan(rule, since, due)


def _put(step: SignalDraft, condition: Condition, rule: str, subject: str, at: float) -> float | None:
    known = step.known
    if condition.absent:
        entities = [entity for clause in condition.clauses for entity in _entities(known, clause)]
        entities = sorted(entities, key=lambda entity: known[entity].since)[-_NAMED:]
        said = _absence(step, condition, entities)
    else:
        entities = [entity for by in _passing(known, condition, subject) for entity in by][:_NAMED]
        said = "; ".join(_held(step, entity, at) for entity in entities)
        if condition.times > 1:
            said += f": {condition.times} times in {duration(at - known.counts[rule][0])}"
    unsure = "The input gives no time of day." if condition.between and known.day is None else ""
    reason = " ".join(filter(None, (f"{said[0].upper()}{said[1:]}.", condition.reason, unsure)))
    hazard = Hazard(
        hazard=condition.hazard,
        reason=reason,
        advice=condition.advice,
        severity=condition.severity,
        rule=rule,
    )
    return step.put(hazard, entities, at)


def _held(step: SignalDraft, entity: str, at: float) -> str:
    signal, called = step.known[entity], step.called(entity)
    state, word = meaning(signal.state), signal.state
    if entity.startswith(ZONE) and state.on is not None:
        word = "occupied" if state.on else "empty"
    elif signal.in_watts and word[-1].isdigit():
        word += " W"
    if at - signal.since < 1 or state.measured or state.momentary:
        return f"{called} {'was' if state.momentary else 'is'} {word}"
    return f"{called} has been {word} for {duration(at - signal.since)}"


def _absence(step: SignalDraft, condition: Condition, entities: Sequence[str]) -> str:
    if not entities:
        return f"Nothing has ever been heard from {' or '.join(c.entity for c in condition.clauses)}"
    start, end = condition.between or (None, None)
    when = f"for {duration(condition.lasting)}" if condition.lasting else f"from {start:%H:%M} to {end:%H:%M}"
    last = step.known[entities[-1]]
    at = f" at {clock}" if (clock := step.clock(last.since)) else ""
    return f"Nothing {when}. The last change: {step.called(entities[-1])} {last.state}{at}"
