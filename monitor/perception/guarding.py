"""Follows one zone of one camera from frame to frame, and says how it stands."""

import math
from collections.abc import Sequence

from monitor.core.scene import Likeness, Track, ZoneFact
from monitor.perception.boxes import around
from monitor.perception.courses import Area, Course
from monitor.perception.settings import Zone

_STEP_OUT = 1.5  # Seconds outside that end a stay. A foot on the border goes in and out.
_LATELY = 0.8  # Seconds.
_UNTIL_DUE = 0.45  # The best guess rises to this while a stay is still too short.


class Guard:
    def __init__(self, zone: Zone, aspect: float) -> None:
        self.zone = zone
        self._area = Area(zone, aspect)
        self._entered_at = self._inside_at = self._heading_at = -math.inf
        self._chance = 0.0
        self._likeness: Likeness | None = None
        self._alike_since = 0.0
        self._known = ZoneFact(
            name=zone.name,
            box=around(zone.corners),
            hazard=zone.hazard or _title(zone),
            reason=zone.reason,
            advice=zone.advice,
            severity=zone.severity,
        )

    def unseen(self, cause: str) -> ZoneFact:
        return self._known.model_copy(update={"cause": cause})

    def fact(self, tracks: Sequence[Track], likeness: Likeness | None, time: float) -> ZoneFact:
        if likeness != self._likeness:
            self._likeness, self._alike_since = likeness, time
        found: dict[str, object] = {
            "likeness": likeness,
            "lasted": time - self._alike_since if likeness else 0.0,
        }
        confidence = self._after(time - self._alike_since) if likeness == "dangerous" else 0.0
        courses = [
            (course, t) for t in tracks if t.label in self.zone.guarded and (course := self._area.course(t))
        ]
        course, track = max(
            courses, key=lambda pair: (pair[0].chance, -pair[0].seconds), default=(None, None)
        )
        if course is not None and track is not None and (guess := self._guess(course, time)) >= confidence:
            confidence = guess
            lasted = 0.0 if course.seconds else time - self._entered_at
            found |= {"track": track.id, "arrives_in": math.ceil(10 * course.seconds) / 10, "lasted": lasted}
        if (
            likeness == "dangerous" and "track" not in found
        ):  # Its look raises the hazard, and nobody's course.
            found["hazard"] = self.zone.hazard or f"{self.zone.name} looks dangerous"
        if self.zone.guarded:
            found["occupied"] = time - self._inside_at < _STEP_OUT
        found["confidence"] = 0.0 if self.zone.when == "never" else round(confidence, 2)
        return self._known.model_copy(update=found)

    def _guess(self, course: Course, time: float) -> float:
        if course.seconds:
            # People bend their way toward where they are going, so a near miss that lasts is more than one.
            earlier = self._chance if time - self._heading_at <= _LATELY else 0.0
            if time - self._heading_at >= _LATELY / 2:
                self._chance, self._heading_at = course.chance, time
            return 0.0 if self.zone.after else min(course.chance + min(earlier, course.chance) / 2, 1.0)
        if time - self._inside_at > _STEP_OUT:
            self._entered_at = time
        self._inside_at = time
        return self._after(time - self._entered_at)

    def _after(self, lasted: float) -> float:
        return 1.0 if lasted >= self.zone.after else _UNTIL_DUE * lasted / self.zone.after


def _title(zone: Zone) -> str:
    return f"{'Heading for' if zone.when == 'heading' and not zone.after else 'Danger at'} {zone.name}"
