"""A user's policies, written against the docs of release 0.1.0."""

from dataclasses import dataclass

from monitor import Decision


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


class TellAll:
    def decide(self, state, query, hazards, now):
        return state, [Decision(hazard, None) for hazard in hazards]


class OnlyCritical:
    def decide(self, state, query, hazards, now):
        return state, [
            Decision(hazard=h, held=None if h.severity == "critical" else "threshold") for h in hazards
        ]
