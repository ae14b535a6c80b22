"""The way in for the Watcher: signals are set, and what has lasted long enough falls due."""

from monitor.core.effects import Ongoing, Unread
from monitor.core.inputs import Input, Observed, Restarted
from monitor.core.policies.alerting import Alerting
from monitor.core.signals import asking, conditions, devices, hours
from monitor.core.signals.board import Board
from monitor.core.signals.desk import Desk
from monitor.core.signals.states import meaning
from monitor.core.signals.watchlist import Watchlist
from monitor.core.state import State
from monitor.core.turn import Turn
from monitor.core.types import SIGNAL_RULE, Observation

MAX_ENTITIES = 10_000  # On one stream. Those that something watches may be as many again.
_CATCHING_UP = 3.0  # Seconds after a restart in which a source may say what has changed meanwhile.


def wake_at(state: State, watchlist: Watchlist) -> float | None:
    if (board := state.board) is None or state.ended:
        return None
    due = None if board.due is None else max(board.due, board.waits_until)
    ask = asking.due_at(board.quiet, watchlist.ask_after)
    return ask if due is None else due if ask is None else min(due, ask)


class SignalWatch(Desk):
    """One step's work on a stream's signals: `begin` before the Watcher takes the input, `finish` after."""

    @classmethod
    def begin(
        cls, turn: Turn, happened: Input, watchlist: Watchlist, alerting: Alerting
    ) -> "SignalWatch | None":
        """None for a stream that has no signals. What fell due before the input is raised here."""
        board = turn.state.board
        if board is None and not (
            isinstance(happened, Observed) and _wanted(happened.observation, watchlist)
        ):
            return None
        watch = cls(turn, board or Board(), watchlist, alerting)
        watch._was_raised, watch._was_ended = bool(watch.board.raised), turn.state.ended
        if board is not None and board.watchlist != watchlist.digest:
            watch._take_settings()
        if not isinstance(happened, Restarted):
            watch._raise_due()
        return watch

    _was_raised = _was_ended = False

    def finish(self, happened: Input) -> Observation | None:
        """Returns a signal that the model is to be asked about now."""
        board, state, watchlist = self.board, self.turn.state, self.watchlist
        if isinstance(happened, Observed):
            self._observe(happened.observation)
            if self._was_ended:  # A stream that was given up has forgotten why it was blind.
                devices.report_dead(self)
        elif isinstance(happened, Restarted):
            self._was_raised = False
            board.waits_until = 0.0 if happened.backlog else state.now + happened.down + _CATCHING_UP
            devices.report_dead(self)
        self._raise_due()
        if bool(board.raised) != self._was_raised:
            self.turn.effects.append(Ongoing(stream=state.stream, time=state.now, hazard=bool(board.raised)))
        if (quiet := board.quiet) is None or watchlist.ask_after is None:
            return None
        due = asking.due_at(quiet, watchlist.ask_after)
        if not (quiet.unasked_since is not None if state.ended else due is not None and due <= state.now):
            return None
        board.quiet = asking.asked(quiet, watchlist.ask_after, state.now)
        return quiet.change

    def _raise_due(self) -> None:
        board, state = self.board, self.turn.state
        while board.due is not None and max(board.due, board.waits_until) <= state.now and not state.ended:
            self._fall_due(
                next(rule for rule, spell in board.spells.items() if spell.due == board.due), board.due
            )

    def _fall_due(self, rule: str, at: float) -> None:
        if rule.startswith(SIGNAL_RULE):
            devices.fall_due(self, rule.removeprefix(SIGNAL_RULE), at)
        else:
            conditions.fall_due(self, rule, at)

    def _observe(self, seen: Observation) -> None:
        board, known = self.board, self.board.day
        board.newest, board.day = (seen.index, seen.time), hours.day_after(seen, known, self.watchlist.home)
        for entity, state in _wanted(seen, self.watchlist).items():
            self._set(entity, state, seen)
        if board.day is not known or not board.watchlist:
            board.watchlist = self.watchlist.digest
            conditions.review_all(self, seen.time)
        if board.waits_until > self.turn.state.now:  # Only what was under way before the restart waits.
            for rule, spell in board.spells.items():
                if spell.due == seen.time == spell.since:
                    self._fall_due(rule, seen.time)

    def _set(self, entity: str, state: str, seen: Observation) -> None:
        board, watchlist, before = self.board, self.watchlist, self.board.signals.get(entity)
        signal, tested = watchlist.signal(entity, state, seen, before), watchlist.tests(seen.stream, entity)
        if before is None and len(board.signals) >= MAX_ENTITIES * (2 if signal.kind or tested else 1):
            if signal.kind or tested:
                cause = f"{entity} is not watched, as the stream has {len(board.signals):,} entities already"
                self.turn.effects.append(Unread(stream=seen.stream, time=seen.time, cause=cause))
            return
        if watchlist.ask_after is not None and signal.number == seen.index and seen.bare:
            board.quiet = asking.after(board.quiet, seen)
        if signal is not before:
            board.signals = board.signals.copy()
            board.signals[entity] = signal
        if signal.kind is not None or (before is not None and before.kind is not None):
            devices.hear(self, entity, before, seen)
        if tested:
            conditions.hear(self, entity, before, seen)

    def _take_settings(self) -> None:
        """The stream goes on from a checkpoint that was made under other settings."""
        board, before = self.board, self.board.signals
        board.watchlist = self.watchlist.digest
        board.signals = {
            entity: s._replace(kind=self.watchlist.kind(entity, meaning(s.state), s.device_class, s.name))
            for entity, s in before.items()
        }
        for entity, signal in before.items():
            devices.hear(self, entity, signal, None)
        conditions.review_all(self, self.turn.state.now)


def _wanted(seen: Observation, watchlist: Watchlist) -> dict[str, str]:
    """An event's signal, and those of a frame's zones that a condition reads."""
    if seen.frame is None:
        return seen.signals
    return {entity: state for entity, state in seen.signals.items() if watchlist.tests(seen.stream, entity)}
