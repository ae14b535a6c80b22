"""The Watcher: a pure state machine that decides when to ask, what to show, and whom to tell."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import PositiveFloat, PositiveInt

from monitor.core.effects import Alert, Assessed, Blind, Effect, Missed, Recovered, Skipped, Suppressed
from monitor.core.inputs import End, Input, Lost, Observed, Replied, Silence, Tune
from monitor.core.policies.alerting import Alerting, Hush, StandardAlerting
from monitor.core.policies.contexts import Context, interest
from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.memory import AutoContext
from monitor.core.policies.triggers import EveryTrigger, Trigger
from monitor.core.state import Blindness, State
from monitor.core.types import Assessment, Hazard, Observation, Query, Settings

MAX_FRESH_EVENTS = 32  # New log events in one window. With more, models overlook some.


class QueueSettings(Settings, frozen=True):
    """What may wait for the model, on one stream."""

    events: PositiveInt = 1000  # Past this the oldest are missed, and the stream is blind.
    frames: PositiveInt = 32  # Past this the least eventful give way.
    max_pause: PositiveFloat = 30.0  # The longest pause, in seconds, after unassessed windows.


@dataclass(frozen=True)
class Step:
    state: State
    effects: tuple[Effect, ...]
    wake_at: float | None  # When a tick is next needed.


@dataclass(frozen=True)
class Watcher:
    """Holds the policies. One Watcher serves any number of streams, each with its own State.

    >>> seen = Observation(stream="hall", index=0, time=0, text="The door opens.")
    >>> Watcher().step(State(stream="hall"), Observed(observation=seen)).effects[0].type
    'query'
    """

    trigger: Trigger = field(default_factory=GateTrigger)
    context: Context = field(default_factory=AutoContext)
    alerting: Alerting = field(default_factory=StandardAlerting)
    queue: QueueSettings = field(default_factory=QueueSettings)

    def step(self, state: State, happened: Input) -> Step:
        turn = _Turn(self, state.model_copy())
        turn.take(happened)
        return Step(turn.state, tuple(turn.effects), self.wake_at(turn.state))

    def wake_at(self, state: State) -> float | None:
        """When something will be due if no other input comes first."""
        return min(
            (t for t in (_query_due(self, state), _patience_ends(state)) if t is not None), default=None
        )


def _query_due(watcher: Watcher, state: State) -> float | None:
    if state.in_flight is not None or not state.unseen:
        return None
    if state.ended:
        return state.now
    # These wait for no trigger: a second offer, and the last sight of a lost source.
    if state.again or "source" in state.blind:
        return state.paused_until
    last_query = -math.inf if state.last_query is None else state.last_query
    due = watcher.trigger.due_at(state.unseen, last_query)
    return None if due is None else max(due, state.paused_until)


def _patience_ends(state: State) -> float | None:
    if state.patience is None or state.ended or "source" in state.blind:
        return None
    return state.heard_at + state.patience


class _Turn:
    """One step in the making. Every transition of a stream is here."""

    def __init__(self, watcher: Watcher, state: State) -> None:
        self.watcher = watcher
        self.state = state
        self.effects: list[Effect] = []

    def take(self, happened: Input) -> None:
        state = self.state
        state.now = max(state.now, happened.time)
        match happened:
            case Observed(observation=observation):
                self._observe(observation)
            case Replied(number=number) if state.in_flight and state.in_flight.number == number:
                self._reply(state.in_flight, happened.assessment)
            case Lost(cause=cause):
                self._go_blind("source", cause)
            case Silence(seconds=seconds, hazard=hazard):
                lasting = [hush for hush in state.alerting.hushes if hush.until > state.now]
                hushes = (*lasting, Hush(until=state.now + seconds, hazard=hazard)) if seconds else ()
                state.alerting = state.alerting.model_copy(update={"hushes": hushes})
            case Tune(threshold=threshold):
                state.alerting = state.alerting.model_copy(update={"threshold": threshold})
            case End(stopped=stopped):
                state.ended = True
                if stopped:
                    waiting = (
                        *(state.in_flight.fresh_observations if state.in_flight else ()),
                        *state.unseen,
                    )
                    self._miss([o for o in waiting if o.frame is None], "the monitor was stopped")
                    state.in_flight, state.unseen, state.again = None, (), ()
        if (ends := _patience_ends(state)) is not None and ends <= state.now:
            self._go_blind("source", f"nothing has arrived for {state.patience:g} s")
        if (due := _query_due(self.watcher, state)) is not None and due <= state.now:
            self._ask()

    def _observe(self, observation: Observation) -> None:
        state, limits = self.state, self.watcher.queue
        state.heard_at, state.ended = state.now, False
        state.unseen = (*state.unseen, observation)
        if state.in_flight is not None or state.now < state.paused_until:
            state.busy_until = observation.index
        self._see_again("source")
        if observation.frame is not None:
            frames = [o for o in state.unseen if o.frame is not None]
            if len(frames) > limits.frames:
                self._pass_over([_dullest(frames)])
        elif len(state.unseen) > limits.events:
            cause = f"more than {limits.events} events are waiting for the model (queue.events)"
            self._go_blind("queue", cause)
            self._miss(state.unseen[:1], cause)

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
            open_hazards=tuple(episode.hazard.hazard for episode in state.alerting.episodes),
        )
        state.unseen = tuple(o for o in state.unseen if o.index > offered[-1].index)
        state.seen = _in_order(*state.seen, *(o for o in offered if o.index not in shown))
        state.queries += 1
        state.last_query = state.now
        self.effects.append(state.in_flight)
        if len(state.unseen) <= self.watcher.queue.events // 2:
            self._see_again("queue")

    def _cut(self) -> tuple[Sequence[Observation], tuple[Observation, ...]]:
        """The longest run of unseen observations whose log events all fit one window, and that window."""
        state = self.state
        most = len(state.again) + 1 if isinstance(self.watcher.trigger, EveryTrigger) else MAX_FRESH_EVENTS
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
        self.effects.append(Assessed(stream=state.stream, time=state.now, query=query, assessment=assessment))
        fresh = query.fresh_observations
        once_more = []
        if assessment.cause is None:
            state.failures = 0
            self._see_again("model")
            self._tell(query, assessment.hazards)
        else:
            self._go_blind("model", assessment.cause)
            pause = min(2.0 ** min(state.failures, 20), self.watcher.queue.max_pause)
            state.failures += 1
            state.paused_until = state.now + pause
            once_more = [o for o in fresh if o.index not in state.again and not assessment.final]
            self._miss([o for o in fresh if o not in once_more], assessment.cause)
        state.again = (*(i for i in state.again if i not in query.fresh), *(o.index for o in once_more))
        state.unseen = (*once_more, *state.unseen)
        done = [o for o in fresh if o not in once_more]
        state.seen = tuple(self.watcher.context.keep(_in_order(*state.seen, *done)))

    def _tell(self, query: Query, hazards: tuple[Hazard, ...]) -> None:
        state = self.state
        state.alerting, decisions = self.watcher.alerting.decide(state.alerting, query, hazards, state.now)
        for place, decision in enumerate(decisions):
            if decision.held is None:
                self.effects.append(_alert(state, query, decision.hazard, place))
                continue
            self.effects.append(
                Suppressed(
                    stream=state.stream,
                    time=state.now,
                    query=query.number,
                    hazard=decision.hazard,
                    why=decision.held,
                )
            )

    def _pass_over(self, frames: Sequence[Observation]) -> None:
        """Give up frames unseen. Those that the model was too busy for are counted."""
        self._forget(frames)
        if count := sum(o.index <= self.state.busy_until for o in frames):
            self.effects.append(Skipped(stream=self.state.stream, time=self.state.now, count=count))

    def _miss(self, observations: Sequence[Observation], cause: str) -> None:
        self._forget(observations)
        if indexes := tuple(o.index for o in observations):
            state = self.state
            self.effects.append(Missed(stream=state.stream, time=state.now, indexes=indexes, cause=cause))

    def _forget(self, observations: Sequence[Observation]) -> None:
        gone = {o.index for o in observations}
        self.state.unseen = tuple(o for o in self.state.unseen if o.index not in gone)
        self.state.again = tuple(index for index in self.state.again if index not in gone)

    def _go_blind(self, kind: Blindness, cause: str) -> None:
        state = self.state
        if not state.blind:
            state.blind_since = state.now
        if state.blind.get(kind) != cause:
            state.blind = {**state.blind, kind: cause}
            self.effects.append(Blind(stream=state.stream, time=state.now, cause=cause))

    def _see_again(self, kind: Blindness) -> None:
        state = self.state
        if kind not in state.blind:
            return
        state.blind = {other: cause for other, cause in state.blind.items() if other != kind}
        if state.blind:  # Still blind, and whoever shows the cause must learn that it is another.
            cause = next(iter(state.blind.values()))
            self.effects.append(Blind(stream=state.stream, time=state.now, cause=cause))
        else:
            self.effects.append(Recovered(stream=state.stream, time=state.now, since=state.blind_since))


def _in_order(*observations: Observation) -> tuple[Observation, ...]:
    by_index = {o.index: o for o in observations}
    return tuple(by_index[index] for index in sorted(by_index))


def _dullest(frames: Sequence[Observation]) -> Observation:
    """The frame to give up. The first stays, since triggers count from it, and so do the newest few."""
    candidates = range(1, len(frames) - 4) or range(len(frames) - 1)
    # A still frame just before an eventful one is its lead-up.
    return frames[min(candidates, key=lambda place: max(map(interest, frames[place : place + 3])))]


def _alert(state: State, query: Query, hazard: Hazard, place: int) -> Alert:
    # The hazard's words are part of the id: the same file, run again with another model, may raise another
    # hazard at the same place, and the journal must not take that for one that it already has.
    identity = (state.stream, state.epoch, query.number, place, hazard.hazard, hazard.severity)
    newest = query.window[-1]
    cited = tuple(o for o in query.window if o.index in hazard.evidence)
    return Alert(
        id=hashlib.sha256(ascii(identity).encode()).hexdigest()[:20],
        stream=state.stream,
        index=newest.index,
        observed_at=newest.time,
        time=state.now,
        query=query.number,
        evidence=cited or tuple(query.fresh_observations),
        **hazard.model_dump(exclude={"evidence", "repeats"}),
    )
