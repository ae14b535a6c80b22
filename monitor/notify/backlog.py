"""The order in which one target is sent what it is owed."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from monitor.journal.entries import Entry
from monitor.notify.notification import Kind


@dataclass(eq=False)
class OwedMessage:
    entry: Entry
    raised_at: float  # By the steady clock.
    wait: float = 0.0  # Seconds for which it is to be held back.
    tries: int = 0
    reminders: int = 0  # How often it has been delivered already.
    left: bool = False  # By an earlier run.
    refused: bool = False  # A notice of blindness that no longer holds up its stream's next one.
    # For news of blindness: the message's type and fields, and the other entries that it stands for.
    notice: tuple[Kind, dict[str, str]] | None = None
    merged: Sequence[str] = ()

    @property
    def due_at(self) -> float:
        return self.raised_at + self.wait


class Backlog:
    """New alerts go first, then other news, then an earlier run's. Those that failed take turns."""

    def __init__(self) -> None:
        self._alerts: deque[OwedMessage] = deque()
        self._others: deque[OwedMessage] = deque()
        self._left: deque[OwedMessage] = deque()
        self._failed: deque[OwedMessage] = deque()
        self._held: list[tuple[float, int, OwedMessage]] = []  # A heap.

    def __iter__(self) -> Iterator[OwedMessage]:
        yield from (*self._alerts, *self._others, *self._left, *self._failed)
        yield from (owed for *_, owed in self._held)

    @property
    def failing(self) -> bool:
        return bool(self._failed)

    def add(self, owed: OwedMessage) -> None:
        if owed.wait and owed.notice is None:
            heapq.heappush(self._held, (owed.due_at, id(owed), owed))
        else:
            (self._left if owed.left else self._queue_of(owed)).append(owed)

    def take(self, now: float, retry_at: float) -> OwedMessage | float:
        """What to send, or else when to ask again."""
        while self._held and self._held[0][0] <= now:
            owed = heapq.heappop(self._held)[-1]
            self._queue_of(owed).append(owed)
        if queue := self._alerts or self._others or self._left or (retry_at <= now and self._failed):
            return queue.popleft()
        return min(retry_at if self._failed else math.inf, self._held[0][0] if self._held else math.inf)

    def drop_held(self, needless: Callable[[OwedMessage], bool]) -> list[OwedMessage]:
        dropped = [owed for *_, owed in self._held if needless(owed)]
        self._held = sorted(item for item in self._held if item[-1] not in dropped)
        return dropped

    def failed(self, owed: OwedMessage) -> None:
        self._failed.append(owed)

    def _queue_of(self, owed: OwedMessage) -> deque[OwedMessage]:
        return self._alerts if owed.entry.type == "alert" else self._others
