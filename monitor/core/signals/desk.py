"""What alarms, appliances and conditions share while one step is in the making."""

import hashlib
from collections.abc import Sequence

from monitor.core.effects import Alert, Suppressed
from monitor.core.policies.alerting import Alerting
from monitor.core.readings import signal_text
from monitor.core.signals import hours
from monitor.core.signals.board import Board, Spell
from monitor.core.signals.watchlist import Watchlist
from monitor.core.telling import tell
from monitor.core.turn import Turn
from monitor.core.types import NO_QUERY, Hazard, Observation, Query

BRIEF = 600.0  # Seconds for which the hazard of something that happened, such as a press, goes on.
_OVER_BUDGET = 300.0  # Seconds after which a hazard that the budget held back is put again.
_SOONEST = 10.0


class Desk:
    """A copy of the board, whose fields may be replaced."""

    def __init__(self, turn: Turn, board: Board, watchlist: Watchlist, alerting: Alerting) -> None:
        self.turn, self.watchlist, self._alerting = turn, watchlist, alerting
        self.board = turn.state.board = Board(**vars(board))

    def plan(self, rule: str, since: float, due: float | None) -> None:
        board, before = self.board, self.board.spells.get(rule)
        board.spells = board.spells.copy()
        board.spells[rule] = Spell(since, due)
        self._replanned(before, due)

    def drop(self, rule: str) -> None:
        """The spell is over, and so is its hazard."""
        board = self.board
        if rule in board.spells:
            board.spells = board.spells.copy()
            self._replanned(board.spells.pop(rule), None)
            self.end(rule)

    def end(self, rule: str) -> None:
        """The hazard is over, so that it is news if it comes again."""
        board, state = self.board, self.turn.state
        if rule in board.raised:
            board.raised = {other: at for other, at in board.raised.items() if other != rule}
            episodes = tuple(e for e in state.alerting.episodes if e.hazard.rule != rule)
            state.alerting = state.alerting.model_copy(update={"episodes": episodes})
            state.silenced = tuple(s for s in state.silenced if s.hazard.rule != rule)

    def put(self, hazard: Hazard, entities: Sequence[str], at: float) -> float | None:
        """Put a hazard that was met `at` to the alerting policy. Returns when to put it again, if ever."""
        board, turn, rule = self.board, self.turn, hazard.rule or ""
        board.raised = {rule: at} | board.raised
        window = self._window(entities, rule, at)
        cited = {board.signals[entity].number for entity in entities}
        update: dict[str, object] = {
            "evidence": tuple(o.index for o in window if o.index in cited or o.frame)
        }
        if "source" in turn.state.blind:
            update["reason"] = f"{hazard.reason} The source is not being heard, so this may have changed."
        query = Query(stream=turn.state.stream, number=NO_QUERY, time=at, window=window, fresh=())
        first = len(turn.effects)
        tell(turn, self._alerting, query, [hazard.model_copy(update=update)])
        waits = [getattr(self._alerting, name, None) for name in ("cooldown", "escalate_after")]
        for place, effect in enumerate(turn.effects[first:], first):
            if isinstance(effect, Alert):
                turn.effects[place] = effect.model_copy(update={"time": at, "clock": self.clock(at)})
            elif isinstance(effect, Suppressed) and effect.why == "budget":
                waits.append(_OVER_BUDGET)
        return min((turn.state.now + max(wait, _SOONEST) for wait in waits if wait is not None), default=None)

    def clock(self, at: float) -> str | None:
        day = self.board.day
        return None if day is None else f"{hours.local(day, self.watchlist.home, at):%H:%M}"

    def called(self, entity: str) -> str:
        return self.board.signals[entity].name or entity

    def _replanned(self, before: Spell | None, due: float | None) -> None:
        board = self.board
        if before is not None and before.due is not None and before.due == board.due:
            board.due = min((s.due for s in board.spells.values() if s.due is not None), default=None)
        elif due is not None and (board.due is None or due < board.due):
            board.due = due

    def _window(self, entities: Sequence[str], rule: str, at: float) -> tuple[Observation, ...]:
        """The observations that set these signals, and the stream's newest."""
        state, (index, time) = self.turn.state, self.board.newest
        shown = {}
        for entity in entities:
            signal = self.board.signals[entity]
            shown[signal.number] = Observation(
                stream=state.stream,
                index=signal.number,
                time=signal.since,
                text=signal_text(entity, signal.state),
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
