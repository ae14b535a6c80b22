"""The alerting policy: which hazards reach the person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Protocol, Self, runtime_checkable

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from monitor.core.policies.repeats import Occurrence, same_hazard
from monitor.core.types import SEVERITIES, Hazard, Query, Settings, Severity, rank, sparse, stored_as

HOUR = 3600.0
MAX_OPEN = 32  # A model that invents hazards without end must not grow the state without end.
_NEARLY = 0.85  # Of the threshold. A hazard that wavers above this has not been seen to end.
_STILL = 0.0005  # Share of the picture that may change while nothing happens in it.
_PAUSE = 600.0  # Seconds without a line about an emergency,
_PAUSE_AFTER_OTHERS = 120.0  # or with other lines in between.

Why = Literal["threshold", "silence", "repeat", "budget", "unconfirmed"]


class OpenHazard(Occurrence, frozen=True):
    """An open hazard: the person was told, and it has not ended."""

    told_at: float
    seen_at: float
    absences: int = 0  # Assessed windows in a row without it.
    lapses_at: float | None = None  # When it ends if it is not seen again, however few windows pass.
    was_silenced: Annotated[bool, stored_as("was_silenced", "hushed")] = False  # So it is news again.

    def is_open(self, now: float) -> bool:
        return self.lapses_at is None or now < self.lapses_at

    def is_continued_by(self, found: Occurrence, named: Sequence[Occurrence], now: float) -> bool:
        """`named` is all that was found in the same window."""
        titles, title = self.all_titles, found.hazard.hazard
        if title not in titles and any(one.hazard.hazard in titles for one in named):
            return False  # The model lists both, so they are two.
        if found.lines and found.hazard.severity == "critical" and found.repeats not in titles:
            # The same words after a pause, as from a fall sensor, are a second emergency.
            pause = _PAUSE_AFTER_OTHERS if self.absences > 1 else _PAUSE
            if now - self.seen_at > pause:
                return False
        return self.goes_on_in(found)

    @property
    def occurrence(self) -> Occurrence:
        return Occurrence(**{name: getattr(self, name) for name in Occurrence.model_fields})


class ActiveSilence(BaseModel, frozen=True):
    """A silence, of one hazard or of all."""

    until: float
    hazard: str | None = None
    # Of the open hazards with that title, if there were any.
    rule: str | None = None
    severity: Severity | None = None
    occurrences: tuple[Occurrence, ...] = sparse(())

    def covers(self, found: Occurrence, now: float) -> bool:
        if self.hazard is None or now >= self.until:
            return now < self.until
        hazard = found.hazard
        named = (
            self.hazard.casefold() == hazard.hazard.casefold() and len({self.rule, hazard.rule} - {None}) < 2
        )
        if rank(hazard.severity) > rank(self.severity or ("critical" if named else "warning")):
            return False
        if self.occurrences:  # The person meant what they had been told of, and not the next one of its kind.
            return any(meant.goes_on_in(found) for meant in self.occurrences)
        if found.lines and hazard.severity == "critical":
            return False
        return named or same_hazard(Hazard(hazard=self.hazard, rule=self.rule), hazard)


class AlertingState(BaseModel, frozen=True):
    episodes: tuple[OpenHazard, ...] = ()
    silences: Annotated[tuple[ActiveSilence, ...], stored_as("silences", "hushes")] = ()
    told: tuple[float, ...] = ()  # Times of the alerts that count against the budget.
    unconfirmed: bool = sparse(False)  # The last window showed a hazard that waits for a second look.
    threshold: float | None = None  # The person's own, set while running.

    def with_silence(self, title: str | None, until: float, known: Iterable[Occurrence]) -> Self:
        """With this silence in place of any of the same title. `known` may say which hazard that is."""
        named = tuple(one for one in known if title in one.all_titles)
        meant = named[-1].hazard.model_dump(include={"rule", "severity"}) if named else {}
        silence = ActiveSilence(until=until, hazard=title, occurrences=named, **meant)
        others = (silence for silence in self.silences if silence.hazard != title)
        return self.model_copy(update={"silences": (*others, silence)})


@dataclass(frozen=True)
class Decision:
    hazard: Hazard
    held: Why | None  # None: tell the person.


@runtime_checkable
class Alerting(Protocol):
    def decide(
        self, state: AlertingState, query: Query, hazards: tuple[Hazard, ...], now: float
    ) -> tuple[AlertingState, list[Decision]]:
        """Decide on each hazard of an assessed window. Never called for an unassessed one.

        With no `query.fresh`, no window was assessed: other hazards are not absent for being left out.
        """
        ...


class StandardAlerting(Settings, frozen=True):
    """Check, in order: threshold, silence, repeat, budget."""

    kind: Literal["standard"] = "standard"
    threshold: float = Field(default=0.5, ge=0, le=1)
    min_severity: Severity = "advisory"
    cooldown: NonNegativeFloat | None = None  # Seconds until an open hazard is told again; None is never.
    escalate_after: PositiveFloat | None = None  # Seconds until one that goes on is told a severity higher.
    clear_after: PositiveInt = 2  # Assessed windows in a row without a hazard that end it.
    linger: NonNegativeFloat = 3.0  # And, on a camera, seconds: two frames pass in a blink.
    forget_after: PositiveFloat = HOUR  # Seconds unseen that end a hazard, however few windows pass.
    budget: PositiveInt | None = None  # Alerts an hour on one stream.
    # On a camera, tell a hazard that is not critical only if the next look finds a hazard too.
    confirm: bool = False

    def decide(
        self, state: AlertingState, query: Query, hazards: tuple[Hazard, ...], now: float
    ) -> tuple[AlertingState, list[Decision]]:
        threshold = self.threshold if state.threshold is None else state.threshold
        episodes = [e for e in state.episodes if e.is_open(now)]
        told = [time for time in state.told if now - time < HOUR]
        decisions = []
        named = [Occurrence.of(hazard, query) for hazard in hazards]
        # The worst first, so that it is what a tight budget is spent on.
        for found in sorted(named, key=lambda one: (-rank(one.hazard.severity), -one.hazard.confidence)):
            hazard, (place, is_repeat) = found.hazard, _open_one(episodes, found, named, query)
            episode = episodes[place] if place is not None and is_repeat else None
            held: Why | None = "threshold"
            if hazard.confidence >= threshold and rank(hazard.severity) >= rank(self.min_severity):
                hazard = self._escalated(hazard, episode, now)
                found = found.model_copy(update={"hazard": hazard})
                silenced = any(silence.covers(found, now) for silence in state.silences)
                held = "silence" if silenced else self._held(hazard, episode, len(told), now)
                if held is None and episode is None and self._needs_confirming(found, query, state):
                    held = "unconfirmed"
            decisions.append(Decision(hazard, held))
            if held is None:
                told.append(now)
                # It keeps its earlier titles, which the model may go back to.
                known = found if place is None else found.joined(episodes[place])
                episode = OpenHazard(
                    **dict(known), told_at=now, seen_at=now, lapses_at=now + self.forget_after
                )
            elif episode is not None and hazard.confidence >= _NEARLY * threshold:
                episode = self._gone_on(episode, found, held, now)
            if place is not None and episode is not None:
                episodes[place] = episode
            elif episode is not None:
                episodes.append(episode)
        unconfirmed = any(d.held == "unconfirmed" for d in decisions) if query.fresh else state.unconfirmed
        changes = {
            "episodes": tuple(episodes[-MAX_OPEN:]),
            "told": tuple(told[-self.budget :]) if self.budget else (),
            "unconfirmed": unconfirmed,
        }
        return state.model_copy(update=changes), decisions

    def _gone_on(self, episode: OpenHazard, found: Occurrence, held: Why, now: float) -> OpenHazard:
        # A camera or a sensor sees a hazard stand. A log's lines only mention it, so they don't prolong it.
        lapses_at = episode.lapses_at if found.lines else now + self.forget_after
        seen = {"absences": 0, "seen_at": now, "lapses_at": lapses_at}
        return episode.joined(found).model_copy(
            update=seen | {"was_silenced": episode.was_silenced or held == "silence"}
        )

    def _needs_confirming(self, found: Occurrence, query: Query, state: AlertingState) -> bool:
        on_camera = bool(query.fresh) and query.window[-1].frame is not None
        if not self.confirm or not on_camera or found.hazard.severity == "critical":
            return False
        # Any hazard confirms: the model is not told of the first, and seldom words it alike twice.
        return not state.unconfirmed

    def _escalated(self, hazard: Hazard, episode: OpenHazard | None, now: float) -> Hazard:
        if episode is None or self.escalate_after is None or now - episode.told_at < self.escalate_after:
            return hazard
        higher = min(rank(episode.hazard.severity) + 1, len(SEVERITIES) - 1)
        return hazard.model_copy(update={"severity": SEVERITIES[max(higher, rank(hazard.severity))]})

    def _held(self, hazard: Hazard, episode: OpenHazard | None, told: int, now: float) -> Why | None:
        news = (
            episode is None or episode.was_silenced or rank(hazard.severity) > rank(episode.hazard.severity)
        )
        cooled = episode is None or (self.cooldown is not None and now - episode.told_at >= self.cooldown)
        if not news and not cooled:
            return "repeat"
        over_budget = self.budget is not None and told >= self.budget
        return "budget" if over_budget and not (news and hazard.severity == "critical") else None


def _open_one(
    episodes: Sequence[OpenHazard], found: Occurrence, named: Sequence[Occurrence], query: Query
) -> tuple[int | None, bool]:
    """The place of the open hazard that `found` is, or takes over from, and whether it is a repeat of it.

    Some models reword a hazard at each look, and never call it a repeat. In a picture that has not changed,
    nothing new can have happened. In one that has, the new words are told, and the old ones stay open.
    """
    for place, episode in enumerate(episodes):
        if episode.is_continued_by(found, named, query.time):
            return place, True
    frames = [o for o in query.fresh_observations if o.frame is not None]
    for place, episode in enumerate(episodes if frames and not found.hazard.exact else ()):
        unnamed = episode.absences and not any(map(episode.goes_on_in, named))
        if unnamed and episode.is_reworded_as(found.hazard):
            return place, all(o.motion is not None and o.motion + o.drift < _STILL for o in frames)
    return None, False
