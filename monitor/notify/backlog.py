"""The order in which one target is sent what it is owed."""

import heapq
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from monitor.journal.entries import Entry

_UNORDERED = ("alert", "missed", "unread")


@dataclass(eq=False)
class Owed:
    entry: Entry
    raised_at: float  # By the steady clock.
    wait: float = 0.0  # Seconds for which it is to be held back.
    tries: int = 0
    reminders: int = 0  # How often it has been delivered already.
    left: bool = False  # By an earlier run.

    @property
    def due_at(self) -> float:
        return self.raised_at + self.wait


class Backlog:
    """New messages go first, then an earlier run's. Those that failed take turns, so none blocks another.

    One stream's notices of going blind and of recovering keep their order. An alert waits for nothing.
    """

    def __init__(self) -> None:
        self.count = 0
        self._new: deque[Owed] = deque()
        self._left: deque[Owed] = deque()
        self._failed: deque[Owed] = deque()
        self._notices: dict[str, deque[Owed]] = {}  # By stream. Only the first of each is anywhere else too.
        self._settling: dict[str, Owed] = {}
        self._unless_answered: list[tuple[float, int, Owed]] = []  # A heap.

    def add(self, owed: Owed) -> None:
        self.count += 1
        if owed.entry.type in _UNORDERED:
            if owed.wait:
                heapq.heappush(self._unless_answered, (owed.due_at, id(owed), owed))
            else:
                (self._left if owed.left else self._new).append(owed)
            return
        notices = self._notices.setdefault(owed.entry.stream, deque())
        notices.append(owed)
        if len(notices) == 1:
            self._release(owed)

    def withdraw_recovery(self, stream: str) -> Owed | None:
        """Take back a recovery that the target can't have heard of, so for it the stream stayed blind."""
        notices = self._notices.get(stream)
        if not notices or notices[-1].entry.type == "blind":
            return None
        if len(notices) == 1 and stream not in self._settling:
            return None
        self.count -= 1
        if len(notices) == 1:
            del self._notices[stream], self._settling[stream]
        return notices.pop()

    def take(self, now: float, retry_at: float, *, hurry: bool) -> Owed | float:
        """What to send, which must come back through `failed` or `done`, or else when to ask again.

        In a `hurry`, no recovery has to last.
        """
        while self._unless_answered and self._unless_answered[0][0] <= now:
            self._new.append(heapq.heappop(self._unless_answered)[-1])
        if not self._new:
            for stream in [name for name, owed in self._settling.items() if hurry or owed.due_at <= now]:
                self._new.append(self._settling.pop(stream))
        if self._new or self._left:
            return (self._new or self._left).popleft()
        if self._failed and retry_at <= now:
            return self._failed.popleft()
        held = [*self._settling.values(), *(owed for *_, owed in self._unless_answered[:1])]
        return min([retry_at if self._failed else math.inf, *(owed.due_at for owed in held)])

    def drop_answered(self, answered: Callable[[str], bool]) -> list[Owed]:
        """Give up the alerts that were only to be sent if nobody answered them."""
        dropped = [owed for *_, owed in self._unless_answered if answered(owed.entry.id)]
        self._unless_answered = sorted(item for item in self._unless_answered if item[-1] not in dropped)
        self.count -= len(dropped)
        return dropped

    def failed(self, owed: Owed) -> None:
        self._failed.append(owed)

    def done(self, owed: Owed) -> None:
        self.count -= 1
        if owed.entry.type not in _UNORDERED:
            stream = owed.entry.stream
            (notices := self._notices[stream]).popleft()
            if notices:
                self._release(notices[0])
            else:
                del self._notices[stream]

    def _release(self, notice: Owed) -> None:
        if notice.wait:
            self._settling[notice.entry.stream] = notice
        else:
            (self._left if notice.left else self._new).append(notice)
