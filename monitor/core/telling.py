"""The Watcher's last part: hazards become alerts or suppressions, and silences begin and end."""

from collections.abc import Sequence

from monitor.core.effects import Adjusted, Suppressed
from monitor.core.inputs import Silence, Teach, Tune
from monitor.core.policies.alerting import MAX_OPEN, Alerting
from monitor.core.policies.repeats import same_hazard
from monitor.core.state import Silenced
from monitor.core.turn import Turn
from monitor.core.types import Hazard, Query

_CLEAR_AFTER = 2  # For a user's policy that has no such setting.


def tell(turn: Turn, alerting: Alerting, query: Query, hazards: Sequence[Hazard]) -> None:
    """Put hazards to the alerting policy. `query.fresh` is empty if they come from no assessed window."""
    state = turn.state
    if query.fresh:
        most = getattr(alerting, "clear_after", _CLEAR_AFTER)
        aged = (s.model_copy(update={"absences": s.absences + (not s.hazard.exact)}) for s in state.silenced)
        state.silenced = tuple(s for s in aged if s.absences < most)
    taught = [h for h in hazards if any(lesson.covers(h, query) for lesson in state.lessons)]
    turn.effects += (
        Suppressed(stream=state.stream, time=state.now, query=query.number, hazard=hazard, why="taught")
        for hazard in taught
    )
    rest = tuple(hazard for hazard in hazards if hazard not in taught)
    state.alerting, decisions = alerting.decide(state.alerting, query, rest, state.now)
    for place, decision in enumerate(decisions):
        hazard = decision.hazard
        if decision.held in (None, "silence"):
            state.silenced = tuple(s for s in state.silenced if not same_hazard(s.hazard, hazard))
        if decision.held is None:
            turn.alert(
                query,
                hazard,
                place if query.fresh else (place, query.time, hazard.rule, query.window[-1].index),
            )
            continue
        if decision.held == "silence":
            state.silenced = (*state.silenced, Silenced(hazard=hazard, query=query))[-MAX_OPEN:]
        turn.effects.append(
            Suppressed(
                stream=state.stream, time=state.now, query=query.number, hazard=hazard, why=decision.held
            )
        )


def adjust(turn: Turn, control: Silence | Tune) -> None:
    state, before = turn.state, turn.state.alerting
    if isinstance(control, Tune):
        state.alerting = before.model_copy(update={"threshold": control.threshold})
    elif control.seconds:
        known = [*(s.hazard for s in state.silenced), *(e.hazard for e in before.episodes)]
        state.alerting = before.hushed(control.hazard, state.now + control.seconds, known)
    else:
        others = tuple(hush for hush in before.hushes if control.only and hush.hazard != control.hazard)
        state.alerting = before.model_copy(update={"hushes": others})
    announce(turn)


def teach(turn: Turn, told: Teach) -> None:
    """A false alarm's hazard stops being open, or the real thing would pass for a repeat of it."""
    state = turn.state
    false = [lesson.hazard for lesson in told.lessons if lesson not in state.lessons]
    episodes = tuple(
        e.model_copy(update={"hushed": True}) if any(same_hazard(e.hazard, h) for h in false) else e
        for e in state.alerting.episodes
    )
    state.lessons, state.alerting = told.lessons, state.alerting.model_copy(update={"episodes": episodes})


def announce(turn: Turn) -> None:
    state, held = turn.state, turn.state.alerting
    turn.effects.append(
        Adjusted(stream=state.stream, time=state.now, hushes=held.hushes, threshold=held.threshold)
    )


def end_silences(turn: Turn, alerting: Alerting) -> None:
    """Drop the silences that are over, and tell what they held that is still going on."""
    state = turn.state
    hushes = tuple(hush for hush in state.alerting.hushes if hush.until > state.now)
    if hushes != state.alerting.hushes:
        state.alerting = state.alerting.model_copy(update={"hushes": hushes})
        announce(turn)
    freed = [s for s in state.silenced if not any(hush.covers(s.hazard, state.now) for hush in hushes)]
    state.silenced = tuple(s for s in state.silenced if s not in freed)
    for silenced in freed:
        cited = silenced.hazard.model_copy(
            update={"evidence": silenced.hazard.evidence or silenced.query.fresh}
        )
        tell(turn, alerting, silenced.query.model_copy(update={"fresh": ()}), [cited])
