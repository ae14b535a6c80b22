"""Tracks things for, and judges, the zones of one camera. One with no zone loads no model."""

import logging
from collections.abc import Sequence

from monitor.core.errors import InputError
from monitor.core.scene import Likeness, Track, ZoneFact
from monitor.perception.detecting import DetectorScheduler, FrameSizes
from monitor.perception.examples import Examples
from monitor.perception.settings import Zone
from monitor.perception.zone_facts import ZoneJudge
from monitor.perception.zone_models import Loading, Zoning

log = logging.getLogger(__name__)


class CameraZones:
    def __init__(self, zoning: Zoning, stream: str) -> None:
        self._store, self._models, self._stream = zoning.store, zoning.models, stream
        self._shape: tuple[int, ...] = ()
        self._scheduler: DetectorScheduler | None = None
        self._judges: dict[Zone, ZoneJudge] = {}
        self._examples: dict[Zone, Examples] = {}

    def see(
        self, view: FrameSizes, *, flaw: str | None, wait: bool
    ) -> tuple[tuple[Track, ...], tuple[ZoneFact, ...]]:
        """A live camera must not `wait` for a model to load. Its zones say so meanwhile."""
        zones = self._store.zones(self._stream)
        if view.small.shape != self._shape:
            self._shape, self._scheduler, self._judges = view.small.shape, None, {}
        aspect = view.small.shape[1] / view.small.shape[0]
        self._judges = {zone: self._judges.get(zone) or ZoneJudge(zone, aspect) for zone in zones}
        self._examples = {zone: known for zone, known in self._examples.items() if zone in self._judges}
        tracks: Sequence[Track] = ()
        lost = None
        if flaw is not None or not any(zone.guarded for zone in zones):
            self._scheduler = None
        else:
            try:
                tracks = self._tracks(view, wait)
            except Exception as error:
                lost = _cause(error, "the detector")
        facts = []
        for zone, judge in self._judges.items():
            try:
                cause = (
                    flaw
                    or zone.lacks
                    or (lost or self._models.unknown_object(zone) if zone.guarded else None)
                )
                fact = (
                    judge.unseen(cause)
                    if cause
                    else judge.fact(tracks, self._likeness(zone, view, wait), view.time)
                )
            except Exception as error:
                fact = judge.unseen(_cause(error, "the picture model"))
            facts.append(fact)
        return tuple(tracks), tuple(facts)

    def _tracks(self, view: FrameSizes, wait: bool) -> list[Track]:
        if self._scheduler is None:
            self._scheduler = DetectorScheduler(
                self._models.detector.get(wait), self._models.settings.threshold, view
            )
        self._scheduler.advance(view)
        return self._scheduler.tracker.tracks(view.time)

    def _likeness(self, zone: Zone, view: FrameSizes, wait: bool) -> Likeness | None:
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
