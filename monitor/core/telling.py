"""The Watcher's last part: hazards become alerts or suppressions, and hazards and silences end."""

import hashlib
from collections.abc import Callable, Sequence
from typing import TypeVar

from monitor.core.effects import Adjusted, Alert, Suppressed
from monitor.core.inputs import Silence, Teach, Tune
from monitor.core.policies.alerting import MAX_OPEN, Alerting, Decision, OpenHazard, StandardAlerting, Why
from monitor.core.policies.repeats import Occurrence, same_hazard
from monitor.core.state import SilencedHazard
from monitor.core.step import StepDraft
from monitor.core.types import NO_QUERY, Hazard, Observation, Query

_Held = TypeVar("_Held", OpenHazard, SilencedHazard)
_DEFAULTS = StandardAlerting()  # For a user's policy that lacks a setting.


def tell(draft: StepDraft, alerting: Alerting, query: Query, hazards: Sequence[Hazard]) -> list[Decision]:
    """Take in an assessed window: its hazards are put to the policy, and those that it lacks may be over."""
    state = draft.state
    most = getattr(alerting, "clear_after", _DEFAULTS.clear_after)
    linger = getattr(alerting, "linger", _DEFAULTS.linger) if query.window[-1].frame else 0.0

    def is_gone(held: OpenHazard | SilencedHazard) -> bool:
        return held.absences >= most and state.now - held.seen_at >= linger

    _end(draft, is_gone)  # It may have lingered until after the last look.
    episodes = tuple(map(_overlooked, state.alerting.episodes))
    state.alerting = state.alerting.model_copy(update={"episodes": episodes})
    state.silenced = tuple(map(_overlooked, state.silenced))
    taught = [h for h in hazards if any(lesson.covers(h, query) for lesson in state.lessons)]
    draft.effects += (
        Suppressed(stream=state.stream, time=state.now, query=query.number, hazard=hazard, why="taught")
        for hazard in taught
    )
    decisions = _put(draft, alerting, query, [hazard for hazard in hazards if hazard not in taught])
    _end(draft, is_gone)
    return decisions


def raise_hazard(
    draft: StepDraft,
    alerting: Alerting,
    hazard: Hazard,
    seen: Sequence[Observation],
    *,
    at: float | None = None,
    clock: str | None = None,
) -> Why | None:
    """Put a zone's or a signal's hazard to the policy. Returns why it was held, if it was.

    `seen` is what shows it, with the stream's newest observation last. It was met `at`, or else now, and
    `clock` is the time of day then. It goes on until `end_hazard`.
    """
    # A user's policy is promised a query. This one has nothing fresh, as no window was assessed.
    time = seen[-1].time if at is None else at
    shown = Query(stream=draft.state.stream, number=NO_QUERY, time=time, window=tuple(seen), fresh=())
    return next((decision.held for decision in _put(draft, alerting, shown, [hazard], at, clock)), None)


def end_hazard(draft: StepDraft, rule: str) -> None:
    """A zone's or a signal's hazard is over."""
    _end(draft, lambda held: held.hazard.rule == rule)


def end_unwatched(draft: StepDraft, *, zones: bool) -> None:
    """After a camera was long blind, nothing shows that what it now sees is the same occurrence."""
    ended = set(draft.state.zones) if zones else set()
    draft.state.zones = {} if zones else draft.state.zones
    _end(draft, lambda held: not held.hazard.exact or held.hazard.rule in ended)


def _end(draft: StepDraft, is_over: Callable[[OpenHazard | SilencedHazard], bool]) -> None:
    """The one place where hazards end, so that they are news if they come again."""
    state = draft.state
    episodes = tuple(e for e in state.alerting.episodes if e.is_open(state.now) and not is_over(e))
    if len(episodes) < len(state.alerting.episodes):
        state.alerting = state.alerting.model_copy(update={"episodes": episodes})
    state.silenced = tuple(silenced for silenced in state.silenced if not is_over(silenced))


def _overlooked(held: _Held) -> _Held:
    """Count a look against it, which finding it again undoes. No model ends a zone's or a signal's hazard."""
    return held if held.hazard.exact else held.model_copy(update={"absences": held.absences + 1})


def _put(
    draft: StepDraft,
    alerting: Alerting,
    query: Query,
    hazards: Sequence[Hazard],
    at: float | None = None,
    clock: str | None = None,
) -> list[Decision]:
    state = draft.state
    state.alerting, decisions = alerting.decide(state.alerting, query, tuple(hazards), state.now)
    for place, decision in enumerate(decisions):
        hazard = decision.hazard
        if decision.held in (None, "silence"):
            found = Occurrence.of(hazard, query)
            state.silenced = tuple(s for s in state.silenced if not s.occurrence.goes_on_in(found))
        if decision.held is None:
            draft.effects.append(_alert(draft, query, hazard, place, state.now if at is None else at, clock))
            continue
        if decision.held == "silence":
            silenced = SilencedHazard(hazard=hazard, query=query, seen_at=state.now)
            state.silenced = (*state.silenced, silenced)[-MAX_OPEN:]
        draft.effects.append(
            Suppressed(
                stream=state.stream, time=state.now, query=query.number, hazard=hazard, why=decision.held
            )
        )
    return decisions


def _alert(
    draft: StepDraft, query: Query, hazard: Hazard, place: int, time: float, clock: str | None
) -> Alert:
    """`place` tells apart the alerts of one query."""
    state, newest, fresh = draft.state, query.window[-1], query.fresh_observations
    among: object = place if query.fresh else (place, query.time, hazard.rule, newest.index)
    if query.number != NO_QUERY and not query.fresh:  # Several that a silence held may share a query.
        among = (among, hazard.evidence)
    # The hazard's words are part of the id: the same file, run again with another model, may raise
    # another hazard at the same place, and the journal must not take that for one that it already has.
    identity = (state.stream, state.epoch, query.number, among, hazard.hazard, hazard.severity)
    evidence = [o for o in query.window if o.index in hazard.evidence] or fresh
    return Alert(
        id=hashlib.sha256(ascii(identity).encode()).hexdigest()[:20],
        stream=state.stream,
        index=newest.index,
        observed_at=newest.time,
        time=time,
        clock=clock,
        query=query.number,
        evidence=tuple(evidence),
        about=next((o for o in reversed(evidence) if o in fresh), newest).digest,
        **hazard.model_dump(exclude={"evidence", "repeats"}),
    )


def adjust(draft: StepDraft, control: Silence | Tune) -> None:
    state, before = draft.state, draft.state.alerting
    if isinstance(control, Tune):
        state.alerting = before.model_copy(update={"threshold": control.threshold})
    elif control.seconds:
        known = [held.occurrence for held in state.open_hazards]
        state.alerting = before.with_silence(control.hazard, state.now + control.seconds, known)
    else:
        others = tuple(
            silence for silence in before.silences if control.only and silence.hazard != control.hazard
        )
        state.alerting = before.model_copy(update={"silences": others})
    announce(draft)


def teach(draft: StepDraft, told: Teach) -> None:
    """A false alarm's hazard is over, or the real thing could pass for a repeat of it."""
    false = [lesson.hazard for lesson in told.lessons if lesson not in draft.state.lessons]
    draft.state.lessons = told.lessons
    _end(draft, lambda held: isinstance(held, OpenHazard) and any(same_hazard(held.hazard, h) for h in false))


def announce(draft: StepDraft) -> None:
    state, held = draft.state, draft.state.alerting
    draft.effects.append(
        Adjusted(
            stream=state.stream,
            time=state.now,
            silences=held.silences,
            threshold=held.threshold,
            watch_for=state.watch_for,
        )
    )


def end_silences(draft: StepDraft, alerting: Alerting) -> None:
    """Drop the silences that are over, and tell what they held that is still going on."""
    state = draft.state
    silences = tuple(silence for silence in state.alerting.silences if silence.until > state.now)
    if silences != state.alerting.silences:
        state.alerting = state.alerting.model_copy(update={"silences": silences})
        announce(draft)
    freed = [
        s for s in state.silenced if not any(silence.covers(s.occurrence, state.now) for silence in silences)
    ]
    state.silenced = tuple(s for s in state.silenced if s not in freed)
    for silenced in freed:
        hazard, query = silenced.hazard, silenced.query
        cited = hazard.model_copy(update={"evidence": hazard.evidence or query.fresh})
        _put(draft, alerting, query.model_copy(update={"fresh": ()}), [cited])
