"""Which entries a target is to hear of, and when."""

from collections import defaultdict

from monitor.core.effects import Alert, Blind, Dismissed, Missed, Recovered, Unread
from monitor.journal.entries import Entry, Look
from monitor.journal.outbox import Outbox
from monitor.notify.settings import Target
from monitor.steady import steady

# A recovery is told once it has lasted this long. Each other one within the hour doubles the wait.
SETTLE_SECONDS = 5.0
MAX_SETTLE_SECONDS = 900.0
MISSED_SECONDS = 600.0  # Between two notices that a stream missed input: a bad file may have thousands.


class Routing:
    """Keeps what the target believes of each stream in step with the status."""

    def __init__(self, target: Target, outbox: Outbox) -> None:
        self._target, self._outbox = target, outbox
        self._blind = dict.fromkeys(outbox.told_blind(), False)  # True if it was this run that said so.
        self._recoveries: dict[str, list[float]] = defaultdict(list)
        self._missed_at: dict[str, float] = {}

    def wait(self, entry: Entry, *, blind: bool) -> float | None:
        """Seconds until the target is to hear of this, or None. `blind` is the stream's status after it."""
        fact, stream, now = entry.fact, entry.stream, steady()
        if self._target.after is not None:
            return self._target.after if isinstance(fact, Alert) and fact.severity == "critical" else None
        if isinstance(fact, Alert):
            return 0.0 if fact.severity in self._target.severities else None
        if not self._target.blind:
            return None
        if isinstance(fact, Missed | Unread) and now >= self._missed_at.get(stream, 0.0) + MISSED_SECONDS:
            self._missed_at[stream] = now
            return 0.0
        if isinstance(fact, Blind) and not self._blind.get(stream):
            self._blind[stream] = True
            self._outbox.note_told(stream, blind=True)
            return 0.0
        # A new run has nothing to recover from, so its first answered query is the only sign of sight.
        sees = isinstance(fact, Recovered) or (isinstance(fact, Look) and fact.cause is None)
        if blind or stream not in self._blind or not (sees or isinstance(fact, Dismissed)):
            return None
        del self._blind[stream]
        self._outbox.note_told(stream, blind=False)
        earlier = [at for at in self._recoveries[stream][-20:] if now - at < 3600]
        self._recoveries[stream] = [*earlier, now]
        return min(SETTLE_SECONDS * 2.0 ** len(earlier), MAX_SETTLE_SECONDS) if sees else 0.0
