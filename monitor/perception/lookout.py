"""Looks after the zones of one camera. One with no zone loads no model, and costs nothing."""

import logging
from collections.abc import Sequence

from monitor.core.errors import InputError
from monitor.core.scene import Likeness, Track, ZoneFact
from monitor.perception.examples import Examples
from monitor.perception.following import Follower, View
from monitor.perception.guarding import Guard
from monitor.perception.settings import Zone
from monitor.perception.zone_models import Loading
from monitor.perception.zoning import Zoning

log = logging.getLogger(__name__)


class Lookout:
    def __init__(self, zoning: Zoning, stream: str) -> None:
        self._store, self._models, self._stream = zoning.store, zoning.models, stream
        self._shape: tuple[int, ...] = ()
        self._follower: Follower | None = None
        self._guards: dict[Zone, Guard] = {}
        self._examples: dict[Zone, Examples] = {}

    def see(
        self, view: View, *, flaw: str | None, wait: bool
    ) -> tuple[tuple[Track, ...], tuple[ZoneFact, ...]]:
        """A live camera must not `wait` for a model to load. Its zones say so meanwhile."""
        zones = self._store.zones(self._stream)
        if view.small.shape != self._shape:
            self._shape, self._follower, self._guards = view.small.shape, None, {}
        aspect = view.small.shape[1] / view.small.shape[0]
        self._guards = {zone: self._guards.get(zone) or Guard(zone, aspect) for zone in zones}
        self._examples = {zone: known for zone, known in self._examples.items() if zone in self._guards}
        tracks: Sequence[Track] = ()
        lost = None
        if flaw is not None or not any(zone.guarded for zone in zones):
            self._follower = None
        else:
            try:
                tracks = self._tracks(view, wait)
            except Exception as error:
                lost = _cause(error, "the detector")
        facts = []
        for zone, guard in self._guards.items():
            try:
                cause = (
                    flaw
                    or zone.lacks
                    or (lost or self._models.unknown_object(zone) if zone.guarded else None)
                )
                fact = (
                    guard.unseen(cause)
                    if cause
                    else guard.fact(tracks, self._likeness(zone, view, wait), view.time)
                )
            except Exception as error:
                fact = guard.unseen(_cause(error, "the picture model"))
            facts.append(fact)
        return tuple(tracks), tuple(facts)

    def _tracks(self, view: View, wait: bool) -> list[Track]:
        if self._follower is None:
            self._follower = Follower(self._models.detector.get(wait), self._models.settings.threshold, view)
        self._follower.advance(view)
        return self._follower.tracker.tracks(view.time)

    def _likeness(self, zone: Zone, view: View, wait: bool) -> Likeness | None:
        if not zone.safe or not zone.dangerous:
            return None
        if zone not in self._examples:
            self._examples[zone] = Examples(zone, self._models.encoder.get(wait).encode)
        return self._examples[zone].likeness(view)


def _cause(error: Exception, model: str) -> str:
    """Whatever went wrong, the frame goes on to the assessor, and the zone shows as unseen."""
    if isinstance(error, Loading):
        return f"{model} is loading, which takes a minute or two the first time"
    log.debug("%s failed", model, exc_info=True)
    return str(error) if isinstance(error, InputError) else f"{model} failed ({type(error).__name__})"
