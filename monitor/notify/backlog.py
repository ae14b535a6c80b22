"""The order in which one target is sent what it is owed."""

import math
from collections import deque
from dataclasses import dataclass

from monitor.journal.entries import Entry

_UNORDERED = ("alert", "missed", "unread")


@dataclass(eq=False)
class Owed:
    entry: Entry
    raised_at: float  # By the steady clock.
    wait: float = 0.0  # Seconds for which it is to be held back.
    tries: int = 0

    @property
    def due_at(self) -> float:
        return self.raised_at + self.wait


class Backlog:
    """New messages go first, and those that failed take turns, so none can block another.

    One stream's notices of going blind and of recovering keep their order. An alert waits for nothing.
    """

    def __init__(self) -> None:
        self.count = 0
        self._new: deque[Owed] = deque()
        self._failed: deque[Owed] = deque()
        self._notices: dict[str, deque[Owed]] = {}  # By stream. Only the first of each is anywhere else too.
        self._settling: dict[str, Owed] = {}

    def add(self, owed: Owed) -> None:
        self.count += 1
        if owed.entry.type in _UNORDERED:
            self._new.append(owed)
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
        if not self._new:
            for stream in [name for name, owed in self._settling.items() if hurry or owed.due_at <= now]:
                self._new.append(self._settling.pop(stream))
        if self._new:
            return self._new.popleft()
        if self._failed and retry_at <= now:
            return self._failed.popleft()
        return min(
            [retry_at if self._failed else math.inf, *(owed.due_at for owed in self._settling.values())]
        )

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
            self._new.append(notice)
