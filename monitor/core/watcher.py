"""The Watcher: a pure state machine that decides when to ask, what to show, and whom to tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from monitor.core import inputs, telling, zones
from monitor.core.effects import Assessed, Dismissed, Ended, Skipped, Unread
from monitor.core.inputs import Input
from monitor.core.policies.alerting import Alerting, Decision, StandardAlerting
from monitor.core.policies.contexts import Context, interest
from monitor.core.policies.gate import GateTrigger, due_at, gate_in
from monitor.core.policies.memory import AutoContext
from monitor.core.policies.repeats import wording_of
from monitor.core.policies.triggers import EveryTrigger, Trigger
from monitor.core.signals import asking, watching
from monitor.core.signals.watchlist import Watchlist
from monitor.core.state import State
from monitor.core.step import Step, StepDraft
from monitor.core.text import clock
from monitor.core.types import SIGNAL_RULE, Assessment, Note, Observation, Query, Settings

MAX_FRESH_EVENTS = 32  # New log events in one window. With more, models overlook some.
_LONG_BLIND = 300.0  # Seconds of blindness that end a camera's open hazards.
_HIDING_CAUSES = ("source", "picture", "model")  # Of blindness: those that hide a camera's hazards.
_DOUBT = 0.2  # The confidence from which a hazard under the threshold earns a second look.


class QueueSettings(Settings, frozen=True):
    """What may wait for the model, on one stream."""

    events: PositiveInt = 1000  # Past this the oldest are missed, and the stream is blind.
    frames: PositiveInt = 32  # Past this the least eventful give way.
    max_pause: PositiveFloat = 30.0  # The longest pause, in seconds, after unassessed windows.
    hold: NonNegativeFloat = 900.0  # Seconds for which a live log event waits for a model that is away.


@dataclass(frozen=True)
class Watcher:
    """Holds the policies. One Watcher serves any number of streams, each with its own State.

    >>> seen = Observation(stream="hall", index=0, time=0, text="The door opens.")
    >>> Watcher().step(State(stream="hall"), inputs.Observed(observation=seen)).effects[0].type
    'query'
    """

    trigger: Trigger = field(default_factory=GateTrigger)
    context: Context = field(default_factory=AutoContext)
    alerting: Alerting = field(default_factory=StandardAlerting)
    queue: QueueSettings = field(default_factory=QueueSettings)
    watchlist: Watchlist = field(default_factory=Watchlist)

    def step(self, state: State, happened: Input) -> Step:
        draft = _Transitions(self, state)
        draft.take(happened)
        return Step(draft.state, happened, tuple(draft.effects), self.wake_at(draft.state))

    def wake_at(self, state: State) -> float | None:
        """When something will be due if no other input comes first."""
        times = [_query_due(self, state), _patience_ends(state), watching.wake_at(state, self.watchlist)]
        times += (silence.until for silence in state.alerting.silences if not state.ended)
        return min((time for time in times if time is not None), default=None)


def _query_due(watcher: Watcher, state: State) -> float | None:
    if state.in_flight is not None or not state.unseen:
        return None
    if state.ended:
        return state.now
    # These wait for no trigger: a second offer, and a source's last sight or its first one back.
    if state.again or state.urgent or "source" in state.blind:
        return state.paused_until
    last_query = -math.inf if state.last_query is None else state.last_query
    due = due_at(watcher.trigger, state.unseen, last_query, state.gate)
    return None if due is None else max(due, state.paused_until)


def _patience_ends(state: State) -> float | None:
    if state.patience is None or state.ended or "source" in state.blind:
        return None
    return state.heard_at + state.patience


class _Transitions(StepDraft):
    """Every transition of a stream begins here."""

    def __init__(self, watcher: Watcher, state: State) -> None:
        super().__init__(state)
        self.watcher = watcher
        self.gate = gate_in(watcher.trigger)

    def take(self, happened: Input) -> None:
        state, was_over = self.state, _is_over(self.state)
        state.now = max(state.now, happened.time)
        signals = watching.SignalTransitions.begin(
            self, happened, self.watcher.watchlist, self.watcher.alerting
        )
        match happened:
            case inputs.Observed(observation=observation):
                self._observe(observation)
            case inputs.Replied(number=number) if state.in_flight and state.in_flight.number == number:
                self._reply(state.in_flight, happened.assessment)
            case inputs.Lost(cause=cause):
                state.ended = False
                self.go_blind("source", cause)
            case inputs.Regained():
                self.see_again("source")
            case inputs.Unreadable(cause=cause):
                self.effects.append(Unread(stream=state.stream, time=state.now, cause=cause))
            case inputs.Stalled(cause=cause):
                self.go_blind("model", cause)
            case inputs.Lagging(cause=str(cause)):
                self.go_blind("lag", cause)
            case inputs.Lagging():
                self.see_again("lag")
            case inputs.Behind(until=until) if state.paused_until <= state.now:
                state.paused_until = until
            case inputs.Restarted():
                self._restart(happened)
            case inputs.Silence() | inputs.Tune():
                telling.adjust(self, happened)
            case inputs.WatchFor(text=text) if text != state.watch_for:
                state.watch_for = text
                state.urgent |= bool(text) and any(o.frame for o in (*state.seen[-1:], *state.waiting))
                telling.announce(self)
            case inputs.LookNow():
                state.urgent = True
            case inputs.Teach():
                telling.teach(self, happened)
                return  # It sets nothing going, so a driver may send it at any moment.
            case inputs.Dismiss() if "source" in state.blind:
                self._stop("its source was given up")
                state.blind = {}
            case inputs.End(stopped=True, kept=kept):
                self._stop("the monitor was stopped" + "; the next run will assess this" * kept, kept=kept)
                if not kept and not was_over:  # No run goes on with it, so a blind stretch ends here.
                    self.effects.append(Ended(stream=state.stream, time=state.now))
                return
            case inputs.End():
                state.ended = True
        if (ends := _patience_ends(state)) is not None and ends <= state.now:
            self.go_blind("source", f"nothing has arrived for {state.patience:g} s")
        if signals is not None and (change := signals.finish(happened)) is not None:
            state.unseen, state.urgent = _in_order(*state.unseen, change), True
        if state.alerting.silences or state.silenced:
            telling.end_silences(self, self.watcher.alerting)
        if (due := _query_due(self.watcher, state)) is not None and due <= state.now:
            self._ask()
        if _is_over(state) and not was_over:
            # What was seen is kept no longer than it is needed.
            state.seen, state.silenced, state.notes = (), (), ()
            self.effects.append(Ended(stream=state.stream, time=state.now))
        if isinstance(happened, inputs.Dismiss):
            self._dismiss()

    def see_again(self, key: str) -> None:
        state = self.state
        was_long = key in state.blind and state.now - state.blind_since > _LONG_BLIND
        if (
            was_long
            and key in _HIDING_CAUSES
            and any(o.frame for o in (*state.seen[-1:], *state.unseen[-1:]))
        ):
            telling.end_unwatched(self, zones=key != "model")
        super().see_again(key)

    def _dismiss(self) -> None:
        """Give up on causes that nothing else may ever end: a dead sensor, or the model's last failure."""
        state = self.state
        keys = tuple(
            k for k in state.blind if k.startswith(SIGNAL_RULE) or (k == "model" and not state.waiting)
        )
        state.blind = {key: cause for key, cause in state.blind.items() if key not in keys}
        self.effects.append(Dismissed(stream=state.stream, time=state.now, keys=keys))

    def _stop(self, cause: str, *, kept: bool = False) -> None:
        state = self.state
        self.miss([o for o in state.waiting if o.frame is None], cause, kept=kept)
        self.forget(state.waiting)
        state.in_flight, state.ended = None, True

    def _restart(self, restarted: inputs.Restarted) -> None:
        state = self.state
        state.unseen, state.in_flight = state.waiting, None
        self.forget([o for o in state.unseen if o.frame is not None])
        state.seen = tuple(o for o in state.seen if o.frame is None)
        state.silenced = tuple(s for s in state.silenced if not any(o.frame for o in s.query.window))
        state.stream, state.ended, state.blind = restarted.stream, False, {}
        state.failures, state.paused_until = 0, 0.0
        self.go_blind(
            "source", f"the monitor was not running for {clock(restarted.down)}", down=restarted.down
        )
        if state.alerting.silences or state.alerting.threshold is not None or state.watch_for:
            telling.announce(self)

    def _observe(self, observation: Observation) -> None:
        state, limits = self.state, self.watcher.queue
        state.heard_at, state.ended = state.now, False
        if observation.bare and not self.watcher.watchlist.is_prose(observation):
            self.see_again("source")
            return
        state.unseen = (*state.unseen, observation)
        # Prose can arrive after a later signal that was let past it.
        if len(state.unseen) > 1 and state.unseen[-2].index >= observation.index:
            state.unseen = _in_order(*state.unseen)
        if state.in_flight is not None or state.now < state.paused_until:
            state.busy_until = observation.index
        state.urgent |= "source" in state.blind and observation.frame is not None
        self.see_again("source")
        if observation.frame is not None:
            if self.gate is not None:
                state.gate = self.gate.after_frame(state.gate, observation)
            zones.watch_picture(self, observation)
            zones.watch_zones(self, self.watcher.alerting, observation)
            frames = [o for o in state.unseen if o.frame is not None]
            if len(frames) > limits.frames:
                self._pass_over([_dullest(frames)])
        elif len(state.unseen) > limits.events:
            cause = f"more than {limits.events} events are waiting for the model (queue.events)"
            self.go_blind("queue", cause)
            self.miss(state.unseen[:1], cause)

    def _ask(self) -> None:
        state = self.state
        offered, window = self._cut()
        shown = {o.index for o in window}
        self._pass_over([o for o in offered if o.index not in shown])
        state.in_flight = Query(
            stream=state.stream,
            number=state.queries,
            time=state.now,
            window=window,
            fresh=tuple(o.index for o in offered if o.index in shown),
            open_hazards=tuple(
                episode.hazard.hazard for episode in state.alerting.episodes if episode.is_open(state.now)
            ),
            signals=asking.shown(state.signals, state.now),
            notes=state.notes,
            watch_for=state.watch_for,
        )
        if self.gate is not None and window[-1].frame is not None:
            state.gate = self.gate.after_query(state.gate, state.now)
        state.unseen = tuple(o for o in state.unseen if o.index > offered[-1].index)
        state.seen = _in_order(*state.seen, *(o for o in offered if o.index not in shown))
        state.queries += 1
        state.last_query, state.urgent = state.now, False
        self.effects.append(state.in_flight)
        if len(state.unseen) <= self.watcher.queue.events // 2:
            self.see_again("queue")

    def _cut(self) -> tuple[Sequence[Observation], tuple[Observation, ...]]:
        """The longest run of unseen observations whose log events all fit one window, and that window."""
        state = self.state
        most = 1 if state.alone else MAX_FRESH_EVENTS
        if isinstance(self.watcher.trigger, EveryTrigger):
            most = min(most, len(state.again) + 1)
        events = [place for place, o in enumerate(state.unseen) if o.frame is None]
        count = events[most] if len(events) > most else len(state.unseen)
        while True:
            offered = state.unseen[:count]
            window = _in_order(*self.watcher.context.select(state.seen, offered), offered[-1])
            shown = {o.index for o in window}
            if all(o.frame is not None or o.index in shown for o in offered):
                return offered, window
            count -= 1

    def _reply(self, query: Query, assessment: Assessment) -> None:
        state = self.state
        state.in_flight = None
        done = query.fresh_observations
        flaw = done[-1].flaw if done and all(o.flaw for o in done) else None
        # A live view must not show a covered camera's windows as clear. A file may just be fading in.
        if flaw is not None and assessment.status == "clear" and state.waits_out_outages:
            assessment = assessment.model_copy(update={"cause": flaw})
        self.effects.append(Assessed(stream=state.stream, time=state.now, query=query, assessment=assessment))
        if assessment.cause is None or assessment.cause == flaw:  # Either way the model works.
            state.failures = 0
            self.see_again("model")
            self.forget(done)
            if assessment.cause is None:
                decisions = telling.tell(self, self.watcher.alerting, query, assessment.hazards)
                if query.window[-1].frame is not None:
                    self._follow_up(query, assessment, decisions)
        else:
            once_more = self._fail(done, assessment, assessment.cause)
            self.miss(done := [o for o in done if o not in once_more], assessment.cause)
            state.again = tuple(sorted({*state.again, *(o.index for o in once_more)}))
            state.unseen = (*once_more, *state.unseen)
            if query.window[-1].frame is not None:  # The model has not seen the picture as it now is.
                state.gate = state.gate.replace(changed=True)
            # An event that the model could not take would spoil later windows too.
            done = [o for o in done if assessment.outage or o.frame is not None]
        state.seen = tuple(self.watcher.context.keep(_in_order(*state.seen, *done)))

    def _follow_up(self, query: Query, assessment: Assessment, decisions: Sequence[Decision]) -> None:
        """Keep the model's notes on a camera's scene, and plan the second look that its reply has earned."""
        state = self.state
        if assessment.notes is not None:
            since = {wording_of(note.text): note.since for note in state.notes}
            first_seen = query.window[-1].time
            state.notes = tuple(
                Note(text=t, since=since.get(wording_of(t), first_seen)) for t in assessment.notes
            )
        if self.gate is not None:
            going_on = [held for held in state.open_hazards if not held.hazard.exact]
            state.gate = self.gate.after_reply(
                state.gate,
                unsettled=bool(going_on)
                or any(decision.hazard.confidence >= _DOUBT for decision in decisions),
                deciding=state.alerting.unconfirmed or any(held.absences for held in going_on),
                look_again=assessment.look_again,
            )

    def _fail(self, fresh: list[Observation], assessment: Assessment, cause: str) -> list[Observation]:
        """Take in an unassessed window. Returns what is to be offered again."""
        state, limits, pause = self.state, self.watcher.queue, 0.0
        events = [o for o in fresh if o.frame is None]
        if assessment.outage or not assessment.final or not events:
            self.go_blind("model", cause)
            pause = min(2.0 ** min(state.failures, 20), limits.max_pause)
            state.failures += 1
            state.paused_until = state.now + pause
        if assessment.outage and state.waits_out_outages and not state.ended and events:
            # Counted, not read off the stream's time, which leaps in a backlog.
            lost = pause + assessment.latency
            state.waited = state.waited | {o.index: state.waited.get(o.index, 0.0) + lost for o in events}
            # The newest never gives up: asking about it is how the stream learns that the model is back.
            newest = None if state.unseen else events[-1]
            return [o for o in events if state.waited[o.index] < limits.hold or o is newest]
        if len(events) > 1 and not assessment.outage:
            state.alone = tuple(o.index for o in events)
            return events
        return [o for o in fresh if o.index not in state.again and not assessment.final]

    def _pass_over(self, frames: Sequence[Observation]) -> None:
        """Give up frames unseen. Those that the model was too busy for are counted."""
        self.forget(frames)
        if count := sum(o.index <= self.state.busy_until for o in frames):
            self.effects.append(Skipped(stream=self.state.stream, time=self.state.now, count=count))


def _is_over(state: State) -> bool:
    return state.ended and state.in_flight is None and not state.unseen


def _in_order(*observations: Observation) -> tuple[Observation, ...]:
    by_index = {o.index: o for o in observations}
    return tuple(by_index[index] for index in sorted(by_index))


def _dullest(frames: Sequence[Observation]) -> Observation:
    """The frame to give up. The first stays, since triggers count from it, and so do the newest few."""
    candidates = range(1, len(frames) - 4) or range(len(frames) - 1)
    # A still frame just before an eventful one is its lead-up.
    return frames[min(candidates, key=lambda place: max(map(interest, frames[place : place + 3])))]
