"""The alerting policy: which hazards reach the person."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol, Self, runtime_checkable

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from monitor.core.policies.repeats import same_hazard
from monitor.core.types import SEVERITIES, Hazard, Query, Settings, Severity, rank

HOUR = 3600.0
MAX_OPEN = 32  # A model that invents hazards without end must not grow the state without end.

Why = Literal["threshold", "silence", "repeat", "budget"]


class Episode(BaseModel, frozen=True):
    """An open hazard: the person was told, and it has not ended."""

    hazard: Hazard
    told_at: float
    seen_at: float
    absences: int = 0  # Assessed windows in a row without it.
    lapses_at: float | None = None  # When it ends if it is not seen again, however few windows pass.
    hushed: bool = False  # It went on under a silence, or was marked false, so it is news again.

    def is_open(self, now: float) -> bool:
        return self.lapses_at is None or now < self.lapses_at


class Hush(BaseModel, frozen=True):
    """A silence, of one hazard or of all."""

    until: float
    hazard: str | None = None
    # Of the open hazard with that title, if there was one.
    rule: str | None = None
    severity: Severity | None = None

    def covers(self, hazard: Hazard, now: float) -> bool:
        if self.hazard is None or now >= self.until:
            return now < self.until
        named = (
            self.hazard.casefold() == hazard.hazard.casefold() and len({self.rule, hazard.rule} - {None}) < 2
        )
        if rank(hazard.severity) > rank(self.severity or ("critical" if named else "warning")):
            return False
        return named or same_hazard(Hazard(hazard=self.hazard, rule=self.rule), hazard)


class AlertingState(BaseModel, frozen=True):
    episodes: tuple[Episode, ...] = ()
    hushes: tuple[Hush, ...] = ()
    told: tuple[float, ...] = ()  # Times of the alerts that count against the budget.
    threshold: float | None = None  # The person's own, set while running.

    def hushed(self, title: str | None, until: float, known: Iterable[Hazard]) -> Self:
        """With this silence in place of any of the same title. `known` may say which hazard that is."""
        named = [hazard for hazard in known if hazard.hazard == title]
        meant = named[-1].model_dump(include={"rule", "severity"}) if named else {}
        others = (hush for hush in self.hushes if hush.hazard != title)
        return self.model_copy(update={"hushes": (*others, Hush(until=until, hazard=title, **meant))})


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
    linger: NonNegativeFloat = 10.0  # And, on a camera, seconds: two frames pass in a blink.
    forget_after: PositiveFloat = HOUR  # Seconds unseen that end a hazard, however few windows pass.
    budget: PositiveInt | None = None  # Alerts an hour on one stream.

    def decide(
        self, state: AlertingState, query: Query, hazards: tuple[Hazard, ...], now: float
    ) -> tuple[AlertingState, list[Decision]]:
        threshold = self.threshold if state.threshold is None else state.threshold
        absent = 1 if query.fresh else 0
        episodes = [
            e.model_copy(update={"absences": e.absences + (0 if e.hazard.exact else absent)})
            for e in state.episodes
            if e.is_open(now)
        ]
        told = [time for time in state.told if now - time < HOUR]
        decisions = []
        # The worst first, so that it is what a tight budget is spent on.
        for hazard in sorted(hazards, key=lambda h: (-rank(h.severity), -h.confidence)):
            if hazard.confidence < threshold or rank(hazard.severity) < rank(self.min_severity):
                decisions.append(Decision(hazard, "threshold"))
                continue
            place = _find(episodes, hazard, query.open_hazards)
            episode = None if place is None else episodes[place]
            hazard = self._escalated(hazard, episode, now)
            silenced = any(hush.covers(hazard, now) for hush in state.hushes)
            held = "silence" if silenced else self._held(hazard, episode, len(told), now)
            decisions.append(Decision(hazard, held))
            if held is None:
                told.append(now)
                episode = Episode(hazard=hazard, told_at=now, seen_at=now)
            if episode is not None:
                seen = {"absences": 0, "seen_at": now, "lapses_at": now + self.forget_after}
                episode = episode.model_copy(update=seen | {"hushed": episode.hushed or silenced})
                if place is None:
                    episodes.append(episode)
                else:
                    episodes[place] = episode
        linger = self.linger if query.window and query.window[-1].frame else 0.0
        still_open = [e for e in episodes if e.absences < self.clear_after or now - e.seen_at < linger]
        changes = {
            "episodes": tuple(still_open[-MAX_OPEN:]),
            "told": tuple(told[-self.budget :]) if self.budget else (),
        }
        return state.model_copy(update=changes), decisions

    def _escalated(self, hazard: Hazard, episode: Episode | None, now: float) -> Hazard:
        if episode is None or self.escalate_after is None or now - episode.told_at < self.escalate_after:
            return hazard
        higher = min(rank(episode.hazard.severity) + 1, len(SEVERITIES) - 1)
        return hazard.model_copy(update={"severity": SEVERITIES[max(higher, rank(hazard.severity))]})

    def _held(self, hazard: Hazard, episode: Episode | None, told: int, now: float) -> Why | None:
        news = episode is None or episode.hushed or rank(hazard.severity) > rank(episode.hazard.severity)
        cooled = episode is None or (self.cooldown is not None and now - episode.told_at >= self.cooldown)
        if not news and not cooled:
            return "repeat"
        over_budget = self.budget is not None and told >= self.budget
        return "budget" if over_budget and not (news and hazard.severity == "critical") else None


def _find(episodes: list[Episode], hazard: Hazard, shown: tuple[str, ...]) -> int | None:
    """The place of the open hazard that this one repeats. `shown` are the titles that the model was shown."""
    if hazard.exact:
        return next((place for place, e in enumerate(episodes) if e.hazard.rule == hazard.rule), None)
    if hazard.repeats is not None and 0 <= hazard.repeats < len(shown):
        for place, episode in enumerate(episodes):
            # The model's word counts, unless it has itself named two different rules.
            rules = {episode.hazard.rule, hazard.rule} - {None}
            if episode.hazard.hazard == shown[hazard.repeats] and len(rules) < 2:
                return place
    return next((place for place, e in enumerate(episodes) if same_hazard(e.hazard, hazard)), None)
