"""Keeps what one target believes about blindness in step with the truth, in few messages."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from monitor.core.effects import MONITOR, STOPPED, Blind
from monitor.journal.entries import Entry
from monitor.journal.outbox import Outbox
from monitor.journal.store import DAY
from monitor.notify.backlog import OwedMessage
from monitor.notify.notification import Kind, fits
from monitor.steady import steady

# A cause's end is told once it has lasted this long. Each other one within a day doubles the wait.
SETTLE_SECONDS = 5.0
MAX_SETTLE_SECONDS = 3600.0
# After a stream's blind message, new causes gather for this long. It doubles while they keep coming.
GATHER_SECONDS = 1.0
MAX_GATHER_SECONDS = 30.0
QUICK_RESTART = 600.0  # Seconds. After a longer stop, a cause that still stands is told again.


@dataclass
class _Belief:
    """About one stream. The dictionaries go by a cause's key."""

    told: dict[str, list[str]] = field(default_factory=dict)  # In each wording that was sent, or is owed.
    begun: list[OwedMessage] = field(default_factory=list)
    ended: dict[str, OwedMessage] = field(default_factory=dict)
    ends: dict[str, list[float]] = field(default_factory=dict)  # When it ended, within a day.
    sending: bool = False  # A stream's notices go one at a time, and so keep their order.
    gather: float = 0.0
    gathers_until: float = -math.inf


class Notices:
    """`causes` gives those that stand on a stream now, by key.

    Only beginnings are owed in the journal. An end is whatever the target believes that is no longer true.
    """

    def __init__(self, outbox: Outbox, causes: Callable[[str], Mapping[str, str]]) -> None:
        self._outbox, self._causes = outbox, causes
        self._beliefs: dict[str, _Belief] = defaultdict(_Belief)
        self._unsettled: set[str] = set()  # Streams of which something is yet to be said.
        saved = outbox.told_blind()
        own, stopped_at = saved.get(MONITOR, ({}, 0.0))
        quick = STOPPED in own and time.time() - stopped_at < QUICK_RESTART
        for stream, (told, _) in saved.items():
            self._beliefs[stream].told = told if quick else {key: [] for key in told}
        self._stop_was_told = STOPPED in own

    @property
    def unsent(self) -> int:
        return sum(len(self._beliefs[stream].begun) for stream in self._unsettled)

    def believes_blind(self, stream: str) -> bool:
        return stream in self._beliefs and bool(self._beliefs[stream].told)

    def begin(self, owed: OwedMessage, blind: Blind) -> None:
        """A cause is news unless the target believes it already, in these words apart from their numbers."""
        belief = self._beliefs[blind.stream]
        if blind.down is not None and blind.stream != MONITOR and self._stop_was_told and not owed.left:
            return self._outbox.settle(owed.entry.id)
        belief.ended.pop(blind.key, None)
        wordings = belief.told.setdefault(blind.key, [])
        if _form(blind.cause) in map(_form, wordings) and not owed.left:
            return self._outbox.settle(owed.entry.id)
        wordings[:] = [*wordings[-9:], blind.cause]
        belief.begun.append(owed)
        self._unsettled.add(blind.stream)
        return self._outbox.note_told(blind.stream, belief.told)

    def review(self, entry: Entry) -> None:
        """The entry shows that causes on its stream may have ended."""
        if (belief := self._beliefs.get(entry.stream)) is None:
            return
        now = steady()
        for key in belief.told.keys() - self._causes(entry.stream).keys() - belief.ended.keys():
            earlier = [at for at in belief.ends.get(key, [])[-20:] if now - at < DAY]
            belief.ends[key] = [*earlier, now]
            wait = min(SETTLE_SECONDS * 2.0 ** len(earlier), MAX_SETTLE_SECONDS)
            belief.ended[key] = OwedMessage(entry, now, 0.0 if entry.type == "dismissed" else wait)
            self._unsettled.add(entry.stream)

    def take(self, now: float) -> Iterator[OwedMessage]:
        """The messages that are due by then. Each must come back through `done`. A stop is told last."""
        for stream in sorted(self._unsettled, key=lambda name: (name == MONITOR, name)):
            belief = self._beliefs[stream]
            # A cause may be back without `begin` having heard, if it is only told once it has lasted.
            for key in belief.ended.keys() & self._causes(stream).keys():
                del belief.ended[key]
            if not belief.begun and not belief.ended:
                self._unsettled.remove(stream)
            elif (due := _due_at(belief)) is not None and due <= now:
                belief.sending = True
                yield (
                    _beginnings(belief)
                    if belief.begun
                    else _endings(belief, now, self._blind_besides(stream))
                )

    def next_at(self) -> float:
        times = (_due_at(self._beliefs[stream]) for stream in self._unsettled)
        return min((due for due in times if due is not None), default=math.inf)

    def done(self, stream: str) -> None:
        self._beliefs[stream].sending = False
        self._outbox.note_told(stream, self._beliefs[stream].told)

    def _blind_besides(self, stream: str) -> str:
        """So that good news of one stream does not read as an all-clear."""
        return ", ".join(name for name in self._beliefs if name != stream and self._causes(name))


def _form(cause: str) -> str:
    return re.sub(r"\d+", "0", cause)


def _due_at(belief: _Belief) -> float | None:
    if belief.sending:
        return None
    if belief.begun:
        return belief.gathers_until
    return min((owed.due_at for owed in belief.ended.values()), default=None)


def _beginnings(belief: _Belief) -> OwedMessage:
    """As many as one message can name. The rest follow at once."""
    begun, now = [belief.begun.pop(0)], steady()
    while belief.begun and fits(_named([*begun, belief.begun[0]])):
        begun.append(belief.begun.pop(0))
    if not belief.begun:
        calm = now - belief.gathers_until > 2 * MAX_GATHER_SECONDS
        belief.gather = GATHER_SECONDS if calm else min(2 * belief.gather, MAX_GATHER_SECONDS)
        belief.gathers_until = now + belief.gather
    causes = _named(begun)
    last = begun.pop()  # Its id is new to the target, even if some of the others were sent before a crash.
    last.notice, last.merged = ("blind", {"cause": causes}), [owed.entry.id for owed in begun]
    return last


def _named(begun: list[OwedMessage]) -> str:
    facts = (owed.entry.fact for owed in begun)
    return "; ".join(dict.fromkeys(fact.cause for fact in facts if isinstance(fact, Blind)))


def _endings(belief: _Belief, now: float, others: str) -> OwedMessage:
    # Those that are all but due go along, so that a hub's return is one message, not one for each device.
    keys = [key for key, owed in belief.ended.items() if owed.due_at <= now + SETTLE_SECONDS / 2]
    last = [belief.ended.pop(key) for key in keys][-1]
    details = {"ended": _latest({key: belief.told.pop(key) for key in keys})}
    kind: Kind = "dismissed" if last.entry.type == "dismissed" else "recovered"
    if belief.told:
        kind = "partly_recovered" if kind == "recovered" else kind
        details["cause"] = _latest(belief.told)
    last.notice = kind, details | ({"still_blind": others} if others else {})
    return last


def _latest(told: Mapping[str, list[str]]) -> str:
    return "; ".join(words[-1] if words else "what an earlier run reported" for words in told.values())
