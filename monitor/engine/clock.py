"""A stream's time: where each reading falls, and how far the stream has got while nothing arrives."""

import hashlib
import math
from dataclasses import dataclass, replace

from pydantic import BaseModel

from monitor.core.readings import Reading

DAY = 86_400.0
MAX_LEAP = 5 * 365 * DAY  # A longer step forward is taken for a typo, until the next line bears it out.
_LATE = 3600.0  # A step back of up to this is a late line.
LIVE_LEAP = 3000.0  # A live log's line is not believed if it lies this far ahead of the present.
_BEHIND = 60.0  # A live log that is further behind its own newest line than this goes by the wall.
DATED = 3e8  # Smaller times count from something other than 1970, and so tell no two files apart.


@dataclass(frozen=True, slots=True)
class StreamPosition:
    """Where a stream's newest reading fell."""

    count: int = 0  # Readings so far.
    time: float = 0.0
    arrived: float = 0.0  # By the wall.
    origin: float | None = None  # The readings' own time less stream time.
    doubted: float | None = None  # Its own time, if that was too far off to be believed.
    digest: str | None = None  # See Observation. Start with "" to have one.

    @property
    def leapt(self) -> bool:
        """Whether the reading lay absurdly far ahead, and so was given the present time."""
        return self.doubted is not None and self.doubted > (self.origin or 0.0) + self.time

    def after(
        self, reading: Reading, wall: float | None = None, *, leap: float = MAX_LEAP
    ) -> "StreamPosition":
        """With `wall`, a reading with no time falls when it came; any but a signal, 1 s on at least.

        A reading that lies more than `leap` ahead of the present is believed only if the next one agrees.
        """
        passed = 0.0 if wall is None or not self.count else max(0.0, wall - self.arrived)
        gap = 1.0 if wall is None else max(1.0 if reading.entity is None else 0.0, passed)
        own, origin, doubted = self.time + gap if self.count else 0.0, self.origin, None
        if (given := reading.time) is not None:
            origin = given - own if origin is None else origin
            latest = origin + self.time
            if reading.clock and abs(given) < DATED and given < latest - _LATE:  # A clock with no date.
                given += DAY * math.ceil((latest - _LATE - given) / DAY)
            if not -DAY <= given - latest <= passed + leap:
                if self.doubted is None or not -_LATE <= given - self.doubted <= MAX_LEAP:
                    doubted, given = given, latest + passed
                elif given < latest:  # Two lines agree, so it was the earlier time that was wrong.
                    origin = self.doubted - self.time
            own = given - origin if given - origin > self.time - _BEHIND else self.time + passed
        own = max(self.time, round(own, 6))
        return StreamPosition(self.count + 1, own, wall or 0.0, origin, doubted, self._digest(reading, own))

    def _digest(self, reading: Reading, own: float) -> str | None:
        """A reading with a date of its own is known by itself, and any other by all that came before it."""
        if self.digest is None:
            return None
        dated = (reading.time or 0.0) > DATED and own > self.time
        given = None if reading.time is None else float(reading.time)
        content = ascii(("" if dated else self.digest, given, reading.text, reading.location)).encode()
        sample = b"" if reading.image is None else reading.image[::8, ::8].tobytes()
        return hashlib.sha256(content + sample).hexdigest()[:20]


class Clock(BaseModel):
    """One stream's place in time. Wall times are Unix seconds, so it holds across processes."""

    cursor: StreamPosition = StreamPosition()
    offset: float | None = None  # Wall time less stream time; unknown until the first observation.

    def correct(self, seconds: float) -> None:
        """The wall times were by a clock that has since been set forward by so much."""
        self.cursor = replace(self.cursor, arrived=self.cursor.arrived + seconds)
        self.offset = None if self.offset is None else self.offset + seconds

    def hear(self, observed_at: float, wall: float) -> None:
        """An observation from the future, as in a followed log's backlog, moves the clock on."""
        offset = wall - observed_at
        self.offset = offset if self.offset is None else min(self.offset, offset)

    def now(self, wall: float) -> float:
        return 0.0 if self.offset is None else round(wall - self.offset, 6)
