"""What alarms, appliances and conditions share in one step: their timers, and the way to raise a hazard."""

import hashlib
from collections.abc import Sequence

from monitor.core.policies.alerting import Alerting
from monitor.core.readings import signal_text
from monitor.core.signals.kinds import called
from monitor.core.signals.tracked import ZONE, SignalState, Timer
from monitor.core.signals.watchlist import Watchlist
from monitor.core.step import StepDraft
from monitor.core.telling import end_hazard, raise_hazard
from monitor.core.types import Hazard, Observation

BRIEF = 600.0  # Seconds for which the hazard of something that happened, such as a press, goes on.
_OVER_BUDGET = 300.0  # Seconds after which a hazard that the budget held back is put again.
_SOONEST = 10.0


class SignalDraft:
    """A copy of what is known of the signals, whose fields may be replaced."""

    def __init__(
        self, draft: StepDraft, known: SignalState, watchlist: Watchlist, alerting: Alerting
    ) -> None:
        self.draft, self.watchlist, self._alerting = draft, watchlist, alerting
        self.known = draft.state.signals = SignalState(**vars(known))

    def plan(self, rule: str, since: float, due: float | None, gap_ends: float | None = None) -> None:
        known, before, timer = self.known, self.known.timers.get(rule), Timer(since, due, gap_ends)
        known.timers = known.timers | {rule: timer}
        self._replanned(before, timer.wakes)

    def begin_gap(self, rule: str, ends: float) -> None:
        """Nothing is raised in a gap, since nobody knows yet whether it is the end."""
        if (timer := self.known.timers.get(rule)) is not None:
            self.plan(rule, timer.since, timer.due, min(ends, timer.gap_ends or ends))

    def end_gap(self, rule: str, at: float) -> None:
        """It holds again. What fell due in the gap is due now."""
        if (timer := self.known.timers[rule]).gap_ends is not None:
            self.plan(rule, timer.since, None if timer.due is None else max(timer.due, at))

    def drop(self, rule: str) -> None:
        """The timer is over, and so is its hazard."""
        known = self.known
        if rule in known.timers:
            known.timers = known.timers.copy()
            self._replanned(known.timers.pop(rule), None)
            self.end(rule)

    def end(self, rule: str) -> None:
        """The hazard is over, so that it is news if it comes again."""
        if rule in self.known.raised:
            self.known.raised = {other: at for other, at in self.known.raised.items() if other != rule}
            end_hazard(self.draft, rule)

    def put(self, hazard: Hazard, entities: Sequence[str], at: float) -> float | None:
        """Put a hazard that was met `at` to the alerting policy. Returns when to put it again, if ever."""
        known, draft, rule = self.known, self.draft, hazard.rule or ""
        known.raised = {rule: at} | known.raised
        own = [entity for entity in entities if entity in known.own]
        seen, cited = self._shown_by(own, rule, at), {known.own[entity].number for entity in own}
        update: dict[str, object] = {"evidence": tuple(o.index for o in seen if o.index in cited or o.frame)}
        if "source" in draft.state.blind:
            update["reason"] = f"{hazard.reason} The source is not being heard, so this may have changed."
        hazard = hazard.model_copy(update=update)
        held = raise_hazard(draft, self._alerting, hazard, seen, at=at, clock=self.clock(at))
        waits = [getattr(self._alerting, name, None) for name in ("cooldown", "escalate_after")]
        waits += [_OVER_BUDGET] if held == "budget" else []
        return min(
            (draft.state.now + max(wait, _SOONEST) for wait in waits if wait is not None), default=None
        )

    def clock(self, at: float) -> str | None:
        day = self.known.day
        return None if day is None else f"{day.local(self.watchlist.time_zone, at):%H:%M}"

    def called(self, entity: str) -> str:
        if entity.startswith(ZONE):
            return f"the zone “{entity.removeprefix(ZONE)}”"
        return called(entity, self.known[entity].name, self.known[entity].room)

    def _replanned(self, before: Timer | None, wakes: float | None) -> None:
        known = self.known
        if before is not None and known.due is not None and before.wakes == known.due:
            known.due = min((at for t in known.timers.values() if (at := t.wakes) is not None), default=None)
        elif wakes is not None and (known.due is None or wakes < known.due):
            known.due = wakes

    def _shown_by(self, entities: Sequence[str], rule: str, at: float) -> tuple[Observation, ...]:
        """The observations that set these signals, and the stream's newest."""
        state, (index, time) = self.draft.state, self.known.newest
        shown = {}
        for entity in entities:
            signal = self.known.own[entity]
            shown[signal.number] = Observation(
                stream=state.stream,
                index=signal.number,
                time=signal.since,
                text=signal_text(entity, signal.state),
                location=signal.room,
                clock=signal.clock,
                entity=entity,
                state=signal.state,
                digest=signal.digest,
            )
        cause = shown[max(shown)] if shown else None
        frame = next((o for o in (*state.unseen[-1:], *state.seen[-1:]) if o.frame), None)
        newest = frame or shown.get(index) or Observation(stream=state.stream, index=index, time=time)
        if cause is not None and cause.digest is not None:
            # By this the alert is known when its file is read again. One observation may lead to several.
            about = ascii((cause.digest, rule, round(at - cause.time))).encode()
            newest = newest.model_copy(update={"digest": hashlib.sha256(about).hexdigest()[:20]})
        return (*(shown[number] for number in sorted(shown) if number < newest.index), newest)
