"""A live camera: always on a current frame, and never silent about being blind."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from monitor.core.errors import InputError
from monitor.core.readings import Image, Item, Outage, Reading
from monitor.sources.frames.sampling import Sampler

# One connection. For each frame that arrives it gives a way to decode it, which is called only for those
# that are sampled. It raises InputError, with a cause that is fit to be shown, when it fails.
Frames = Generator[Callable[[], Image], None, None]
Connect = Callable[[float], Frames]  # Takes the seconds of silence after which to give up.

_POLL = 0.1


@dataclass(frozen=True)
class CameraTimeouts:
    """Seconds to wait."""

    silence: float = 8.0  # Without a frame, before the camera counts as lost.
    first_retry: float = 0.5
    longest_retry: float = 5.0


class Camera:
    """Reads in a thread of its own, because frames that nobody takes queue up and grow stale."""

    live = True
    open_ended = False

    def __init__(self, name: str, ways: Sequence[Connect], fps: float, patience: CameraTimeouts) -> None:
        """`ways` to connect are tried in turn, and one that has given a picture is kept."""
        self.name = name
        self.epoch = f"{time.time_ns():x}"
        self._ways = ways
        self._fps = fps
        self._patience = patience

    def read(self, stop: threading.Event) -> Iterator[Item]:
        latest, done = _Latest(self._patience.silence), threading.Event()
        reader = threading.Thread(target=self._keep_reading, args=(latest, done), name=self.name, daemon=True)
        reader.start()
        try:
            while not stop.is_set():
                if (item := latest.take()) is not None:
                    yield item
        finally:
            done.set()
            reader.join(timeout=0.8)  # One that is stuck in a read ends by itself, at its time-out.

    def _keep_reading(self, latest: "_Latest", done: threading.Event) -> None:
        ways, delay = deque(self._ways), self._patience.first_retry
        untried = len(ways)
        while not done.is_set():
            before = latest.readings
            cause = self._read_once(ways[0], latest, done)
            if latest.readings > before:
                ways, delay, untried = deque([ways[0]]), self._patience.first_retry, 1
            ways.rotate(-1)
            untried -= 1
            if untried <= 0:
                latest.lose(cause)
                done.wait(delay)
                delay, untried = min(2 * delay, self._patience.longest_retry), len(ways)

    def _read_once(self, connect: Connect, latest: "_Latest", done: threading.Event) -> str:
        """Read until the connection fails, and give the cause."""
        sampler = Sampler(self._fps)
        try:
            with closing(connect(self._patience.silence)) as frames:
                for decode in frames:
                    if done.is_set():
                        break
                    now = latest.heard_at = time.monotonic()
                    if sampler.takes(now):
                        latest.put(Reading(time=now, image=decode()))
        except InputError as error:
            return str(error)
        except Exception as error:  # The thread must outlive anything. A library's message may hold the URL.
            return f"reading the camera failed ({type(error).__name__})"
        return "the camera's stream ended"


class _Latest:
    """Hands over the newest reading. An outage is told once, even if it was over before anyone asked."""

    def __init__(self, silence: float) -> None:
        self.heard_at = time.monotonic()
        self.readings = 0
        self._silence = silence
        self._changed = threading.Condition()
        self._reading: Reading | None = None
        self._outage: Outage | None = None
        self._lost = False

    def put(self, reading: Reading) -> None:
        with self._changed:
            self._reading, self._lost = reading, False
            self.readings += 1
            self._changed.notify()

    def lose(self, cause: str) -> None:
        with self._changed:
            if not self._lost:
                self._reading, self._outage, self._lost = None, Outage(cause), True
                self._changed.notify()

    def take(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._outage or self._reading, _POLL)
            # Judged here, since the reader may be stuck inside a library.
            if time.monotonic() - self.heard_at > self._silence:
                self.lose(f"no picture from the camera for {self._silence:g} s")
            item: Item | None
            if self._outage is not None:
                item, self._outage = self._outage, None
            else:
                item, self._reading = self._reading, None
            return item
