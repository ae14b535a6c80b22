"""What watches each entity: the user's conditions, and what it is taken for."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo

from monitor.core.signals.kinds import ROOM_MARK, Kind, guess, taken_for
from monitor.core.signals.settings import Clause, Condition, SignalSettings, is_pattern, matches, reads
from monitor.core.signals.states import Meaning, meaning
from monitor.core.signals.tracked import ZONE, Signal
from monitor.core.types import Observation

# The watts above which each is heating. A cooker's clock and an oven's lamp draw less.
HEATERS: dict[Kind | None, float] = {"stove": 60.0, "oven": 60.0, "iron": 15.0}

Tests = tuple[tuple[Condition, tuple[Clause, ...]], ...]


class Watchlist:
    """The settings, with what follows from them remembered. Quiet signals are asked about `ask_after`."""

    def __init__(
        self,
        conditions: Sequence[Condition] = (),
        settings: SignalSettings | None = None,
        ask_after: float | None = None,
    ) -> None:
        settings = settings or SignalSettings()
        self.conditions = {condition.key: condition for condition in conditions}
        self.time_zone = ZoneInfo(settings.time_zone) if settings.time_zone else None
        self.ask_after = ask_after
        self.digest = hashlib.sha256(ascii((*self.conditions, settings)).encode()).hexdigest()[:12]
        # A whole name wins over a pattern.
        self._corrections = sorted(settings.entities.items(), key=lambda pair: is_pattern(pair[0]))
        self.tests = lru_cache(maxsize=32_768)(self._tests)
        self._corrected = lru_cache(maxsize=32_768)(self._correction)

    def of(self, stream: str) -> list[Condition]:
        return [condition for condition in self.conditions.values() if condition.stream in (None, stream)]

    def signal(self, entity: str, state: str, seen: Observation, before: Signal | None) -> Signal:
        """An entity's signal after an observation. A state that is only said again goes on as it was."""
        is_own = seen.entity == entity.partition(ROOM_MARK)[0]  # Else it speaks for a whole device.
        device_class = (is_own and seen.device_class) or (before.device_class if before else None)
        name, meant = seen.entity_name or (before.name if before else None), meaning(state)
        kind = self.kind(entity, meant, device_class, name, before)
        room = seen.location or (before.room if before else None)
        # With no class to say so, a heater's numbers are watts once one of them has been neither 0 nor 1.
        in_watts = (before is not None and before.in_watts) or (
            meant.number is not None
            and (device_class == "power" or (not device_class and meant.measured and kind in HEATERS))
        )
        if before is not None and meaning(before.state).word == meant.word and not meant.momentary:
            now = before._replace(
                kind=kind, device_class=device_class, name=name, room=room, in_watts=in_watts
            )
            return before if now == before else now
        varies = entity.startswith(ZONE) or (before is not None and (before.varies or before.state != state))
        source = (seen.index, seen.digest, seen.clock)
        return Signal(state, seen.time, kind, varies, *source, device_class, name, room, in_watts)

    def about(self, stream: str, entity: str, signal: Signal) -> dict[str, object]:
        """What an entity is taken for and what watches it, in the documented form."""
        hazards = [
            condition.hazard
            for condition, clauses in self.tests(stream, entity)
            if any(reads(clause.entity, entity, signal.device_class) for clause in clauses)
        ]
        return {
            "taken_for": signal.kind or "nothing",
            "conditions": hazards,
            "watched": bool(signal.kind or hazards),
        }

    def kind(
        self,
        entity: str,
        state: Meaning,
        device_class: str | None,
        name: str | None,
        before: Signal | None = None,
    ) -> Kind | None:
        """What an entity is taken for. `before` is its signal until now."""
        if (corrected := self._corrected(entity)) is not None:
            return None if corrected == "nothing" else corrected
        known = before is not None and before.device_class == device_class
        return taken_for(entity, state, device_class, name, before.kind if before and known else "new")

    def is_prose(self, seen: Observation) -> bool:
        """Whether a model should read a bare signal: a hub's entity has words, and is mapped or known."""
        if seen.entity is None or not meaning(seen.state or "").prose:
            return False
        kind = self._corrected(seen.entity) or guess(seen.entity, seen.device_class, seen.entity_name)
        return kind not in (None, "nothing")

    def borrows(self, stream: str, entity: str, own: Mapping[str, Signal]) -> bool:
        """Whether a condition reads another stream's entity, having none like it on its own stream."""
        return any(
            reads(choice, entity) and not any(reads(choice, e, its.device_class) for e, its in own.items())
            for condition, clauses in self.tests(stream, entity)
            if condition.joins
            for clause in clauses
            if not (condition.absent and condition.stream) or clause in condition.unless
            for choice in clause.choices
        )

    def _tests(self, stream: str, entity: str) -> Tests:
        """The conditions that read an entity, each with the tests that do."""
        pairs = ((c, tuple(t for t in c.tests if reads(t.entity, entity))) for c in self.of(stream))
        return tuple(pair for pair in pairs if pair[1])

    def _correction(self, entity: str) -> Kind | Literal["nothing"] | None:
        return next((kind for pattern, kind in self._corrections if matches(pattern, entity)), None)
