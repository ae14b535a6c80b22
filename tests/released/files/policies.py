"""A user's policies, written against the docs of release 0.1.0."""

from dataclasses import dataclass

from monitor.core.policies.alerting import AlertingState, Decision, Episode, StandardAlerting


@dataclass(frozen=True)
class OnWord:
    word: str

    def due_at(self, unseen, last_query):
        return next((o.time for o in unseen if self.word in (o.text or "")), None)


@dataclass(frozen=True)
class FirstAndFresh:
    def select(self, seen, fresh):
        return [*seen[:1], *fresh]

    def keep(self, seen):
        return seen[:1]


@dataclass(frozen=True)
class OncePerTitle:
    def decide(self, state, query, hazards, now):
        episodes, decisions = list(state.episodes), []
        for hazard in hazards:
            if any(hush.covers(hazard, now) for hush in state.hushes):
                decisions.append(Decision(hazard, "silence"))
            elif any(episode.hazard.hazard == hazard.hazard for episode in episodes):
                decisions.append(Decision(hazard=hazard, held="repeat"))
            else:
                decisions.append(Decision(hazard, None))
                episodes.append(Episode(hazard=hazard, told_at=now, seen_at=now))
        return AlertingState(episodes=tuple(episodes), hushes=state.hushes, told=state.told), decisions


class OnlyCritical:
    def decide(self, state, query, hazards, now):
        return StandardAlerting(min_severity="critical").decide(state, query, hazards, now)
