"""The way in for the Watcher: signals are set, and what has lasted long enough falls due."""

from collections.abc import Mapping

from monitor.core.effects import Ongoing, Unread
from monitor.core.inputs import Input, Lost, Observed, Restarted, Shared, Tick
from monitor.core.policies.alerting import Alerting
from monitor.core.signals import alarms, appliances, asking, conditions
from monitor.core.signals.kinds import ALARMS, APPLIANCES, AVAILABILITY, ROOM_MARK
from monitor.core.signals.states import meaning
from monitor.core.signals.timers import SignalDraft
from monitor.core.signals.tracked import UNAVAILABLE, ZONE, Signal, SignalState, day_after
from monitor.core.signals.watchlist import Watchlist
from monitor.core.state import State
from monitor.core.step import StepDraft
from monitor.core.types import SIGNAL_RULE, Observation

MAX_ENTITIES = 10_000  # On one stream. Those that something watches may be as many again.
_DEAD = "signal:"  # With an entity, the key of the blindness that it causes.
_ALL_DEAD = "signals"  # The one key for them all, in older checkpoints.
_CATCHING_UP = 3.0  # Seconds after a restart in which a source may say what has changed meanwhile.


def wake_at(state: State, watchlist: Watchlist) -> float | None:
    if (known := state.signals) is None or state.ended:
        return None
    due = None if known.due is None else max(known.due, known.waits_until)
    ask = asking.due_at(known.quiet, watchlist.ask_after)
    return ask if due is None else due if ask is None else min(due, ask)


def signals_in(seen: Observation, known: Mapping[str, Signal]) -> dict[str, str]:
    """What an observation sets. A known zone of which a frame can say nothing is unavailable."""
    if seen.entity is not None and seen.entity.endswith(AVAILABILITY):
        return seen.signals | _of_device(seen.entity.removesuffix(AVAILABILITY), seen.state, known)
    if seen.frame is None:
        return {_in_its_room(entity, seen, known): state for entity, state in seen.signals.items()}
    dead = dict.fromkeys((entity for entity in known if entity.startswith(ZONE)), UNAVAILABLE)
    return dead | {entity: state for entity, state in seen.signals.items() if state != UNAVAILABLE}


class SignalTransitions(SignalDraft):
    """One step's work on a stream's signals: `begin` before the Watcher takes the input, `finish` after."""

    @classmethod
    def begin(
        cls, draft: StepDraft, happened: Input, watchlist: Watchlist, alerting: Alerting
    ) -> "SignalTransitions | None":
        """None for a stream that has no signals. What fell due before the input is raised here."""
        state, known = draft.state, draft.state.signals
        if known is None and not (
            isinstance(happened, Shared)
            or (isinstance(happened, Observed) and _wanted(happened.observation, watchlist, {}))
        ):
            return None
        watch = cls(draft, known or SignalState(), watchlist, alerting)
        watch._was_raised, watch._was_lost = bool(watch.known.raised), "source" in state.blind
        # A stream that was given up has forgotten why it was blind.
        watch._recheck = state.ended or _ALL_DEAD in state.blind
        if known is not None and known.watchlist not in ("", watchlist.digest):
            watch._take_settings()
        if not isinstance(happened, Restarted):
            watch._raise_due()
        return watch

    _was_raised = _was_lost = False
    _recheck = False  # What can't be heard may have changed.

    def finish(self, happened: Input) -> Observation | None:
        """Returns a signal that the model is to be asked about now."""
        known, state, watchlist = self.known, self.draft.state, self.watchlist
        if isinstance(happened, Observed):
            self._observe(happened.observation)
        elif isinstance(happened, Shared):
            self._share(happened)
        elif isinstance(happened, Tick) and happened.date is not None and known.day is not None:
            known.day = known.day._replace(origin=happened.date - state.now)
            conditions.review_all(self, state.now)
        elif isinstance(happened, Restarted):
            self._was_raised, self._recheck = False, True
            known.waits_until = 0.0 if happened.backlog else state.now + happened.down + _CATCHING_UP
            known.unheard_at = known.unheard_at if happened.backlog else state.now
        elif isinstance(happened, Lost) or ("source" in state.blind and not self._was_lost):
            self._lose_source()
        self._raise_due()
        if self._recheck and not state.ended:
            self._report_dead()
        if bool(known.raised) != self._was_raised:
            self.draft.effects.append(Ongoing(stream=state.stream, time=state.now, hazard=bool(known.raised)))
        if (quiet := known.quiet) is None or watchlist.ask_after is None:
            return None
        due = asking.due_at(quiet, watchlist.ask_after)
        if not (quiet.unasked_since is not None if state.ended else due is not None and due <= state.now):
            return None
        known.quiet = asking.asked(quiet, watchlist.ask_after, state.now)
        return quiet.change

    def _raise_due(self) -> None:
        known, state = self.known, self.draft.state
        while known.due is not None and max(known.due, known.waits_until) <= state.now and not state.ended:
            self._fall_due(next(rule for rule, t in known.timers.items() if t.wakes == known.due), known.due)

    def _fall_due(self, rule: str, at: float) -> None:
        entity = rule.removeprefix(SIGNAL_RULE)
        if rule.startswith(conditions.UNHEARD):
            self.plan(rule, at, None)
            self._recheck = True
        elif entity == rule:
            conditions.fall_due(self, rule, at)
        elif self.known.own[entity].kind in ALARMS:
            alarms.fall_due(self, entity, at)
        else:
            appliances.fall_due(self, entity, at)

    def _observe(self, seen: Observation) -> None:
        known, day = self.known, self.known.day
        known.newest, known.day = (seen.index, seen.time), day_after(seen, day, self.watchlist.time_zone)
        for entity, state in _wanted(seen, self.watchlist, known.own).items():
            self._set(entity, state, seen)
        if known.day is not day or not known.watchlist:
            known.watchlist = self.watchlist.digest
            conditions.review_all(self, seen.time)
        self._raise_new(seen.time)

    def _share(self, told: Shared) -> None:
        known, state = self.known, self.draft.state
        for entity, signal in told.signals.items():
            before, now = known.shared.get(entity), meaning(signal.state)
            if before is not None and before.state == signal.state and not now.momentary:
                signal = signal._replace(since=before.since)
            else:
                signal = signal._replace(since=state.now + signal.since)
            known.shared = known.shared | {entity: signal}
            if entity not in known.own and self.watchlist.tests(state.stream, entity):
                self._hear_tested(entity, before, state.now, recalled=told.recalled)
        self._raise_new(state.now)

    def _raise_new(self, at: float) -> None:
        """Only what was under way before a restart waits for the source to catch up."""
        if self.known.waits_until > self.draft.state.now:
            for rule, timer in self.known.timers.items():
                if timer.due == at == timer.since:
                    self._fall_due(rule, at)

    def _lose_source(self) -> None:
        """A sensor is taken to be as it last was. A camera that sees nothing must not say "nobody there"."""
        known, state = self.known, self.draft.state
        known.unheard_at = state.now
        nothing = Observation(stream=state.stream, index=known.newest[0], time=state.now)
        for zone in [entity for entity in known.own if entity.startswith(ZONE)]:
            self._set(zone, UNAVAILABLE, nothing)

    def _set(self, entity: str, state: str, seen: Observation) -> None:
        known, watchlist, before = self.known, self.watchlist, self.known.own.get(entity)
        signal, tested = watchlist.signal(entity, state, seen, before), watchlist.tests(seen.stream, entity)
        if before is None and len(known.own) >= MAX_ENTITIES * (2 if signal.kind or tested else 1):
            if signal.kind or tested:
                cause = f"{entity} is not watched, as the stream has {len(known.own):,} entities already"
                self.draft.effects.append(Unread(stream=seen.stream, time=seen.time, cause=cause))
            return
        is_news = signal.number == seen.index and watchlist.ask_after is not None
        if is_news and seen.bare and not meaning(state).prose:
            known.quiet = asking.after(known.quiet, seen)
        if signal is not before:
            known.own = known.own | {entity: signal}
        if signal.kind is not None or (before is not None and before.kind is not None):
            self._hear_device(entity, before, seen)
        if tested:
            self._hear_tested(entity, before, seen.time, recalled=seen.recalled)

    def _hear_tested(self, entity: str, before: Signal | None, at: float, *, recalled: bool) -> None:
        timers, blind = self.known.timers, self.draft.state.blind
        conditions.hear(self, entity, before, at, recalled=recalled)
        changed = before is None or _DEAD + entity in blind or self.known.timers is not timers
        self._recheck |= meaning(self.known[entity].state).unknown or (changed and bool(blind))

    def _hear_device(self, entity: str, before: Signal | None, seen: Observation | None) -> None:
        signal = self.known.own[entity]
        if before is not None and before.kind != signal.kind:
            self.drop(SIGNAL_RULE + entity)
        if signal.kind in ALARMS:
            alarms.hear(self, entity, before, seen)
        elif signal.kind in APPLIANCES:
            appliances.hear(self, entity, before)
        self._recheck |= _is_dead(signal) or _DEAD + entity in self.draft.state.blind

    def _report_dead(self) -> None:
        """The stream is blind for as long as something that is watched can't say how things are."""
        dead = {_DEAD + entity: cause for entity, cause in conditions.unchecked(self)}
        for entity, signal in self.known.own.items():
            if _is_dead(signal):
                what = "an alarm" if signal.kind in ALARMS else "an appliance"
                what = "a hub" if signal.kind == "hub" else what
                dead[_DEAD + entity] = f"{what} can't be heard: {self.called(entity)} is {signal.state}"
        for key, cause in dead.items():
            self.draft.go_blind(key, cause)
        for key in self.draft.state.blind:
            if key not in dead and key.startswith((_DEAD, _ALL_DEAD)):
                self.draft.see_again(key)

    def _take_settings(self) -> None:
        """The stream goes on from a checkpoint that was made under other settings."""
        known, before = self.known, self.known.own
        known.watchlist, self._recheck = self.watchlist.digest, True
        known.own = {
            entity: s._replace(kind=self.watchlist.kind(entity, meaning(s.state), s.device_class, s.name))
            for entity, s in before.items()
        }
        for entity, signal in before.items():
            self._hear_device(entity, signal, None)
        conditions.review_all(self, self.draft.state.now)


def _of_device(device: str, health: str | None, known: Mapping[str, Signal]) -> dict[str, str]:
    """A device that is offline takes its entities along. Once it is back, its alarms can speak again."""
    below = [entity for entity in known if f"{entity}.".startswith((f"{device}.", f"{device}/"))]
    # "Hall/Smoke" may be a device of its own, beside "Hall".
    others = {entity.removesuffix(AVAILABILITY) for entity in below if entity.endswith(AVAILABILITY)} - {
        device
    }
    own = [e for e in below if e != device + AVAILABILITY and others.isdisjoint((e, e.rpartition(".")[0]))]
    if health == "offline":
        return {entity: UNAVAILABLE for entity in own if known[entity].kind != "hub"}
    return {e: "online" for e in own if known[e].kind in ALARMS and known[e].state == UNAVAILABLE}


def _in_its_room(entity: str, seen: Observation, known: Mapping[str, Signal]) -> str:
    """Two rooms' entities of one name are two. But people move about, and a hub may correct a room."""
    first, moves = known.get(entity), seen.recalled or entity.startswith(("person.", "device_tracker."))
    if moves or first is None or not (first.room and seen.location):
        return entity
    return entity if first.room.casefold() == seen.location.casefold() else entity + ROOM_MARK + seen.location


def _is_dead(signal: Signal) -> bool:
    if signal.kind in ALARMS:
        return alarms.is_dead(signal)
    return signal.kind is not None and meaning(signal.state).unknown


def _wanted(seen: Observation, watchlist: Watchlist, known: Mapping[str, Signal]) -> dict[str, str]:
    """An event's signal, and those of a frame's zones that a condition reads."""
    signals = signals_in(seen, known)
    if seen.frame is None:
        return signals
    return {entity: state for entity, state in signals.items() if watchlist.tests(seen.stream, entity)}
