"""Picks frames at a steady rate, by their times."""

_ROUNDING = 0.001  # Containers round times to the millisecond.


class Sampler:
    def __init__(self, fps: float) -> None:
        self.period = 1 / fps
        self._due: float | None = None

    def takes(self, time: float) -> bool:
        """Whether the frame at this time is to be kept. Times must not run backwards."""
        if self._due is not None and time < self._due - _ROUNDING:
            return False
        # Stepping from the due time keeps the rate exact. After a gap, start afresh rather than catch up.
        if self._due is None or time - self._due >= self.period:
            self._due = time
        self._due += self.period
        return True
