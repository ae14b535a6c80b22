"""The models that zones need, each loaded once, when a zone first asks for it."""

import difflib
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Generic, TypeVar

from monitor.core.errors import InputError
from monitor.models.detection import ObjectFinder
from monitor.perception.settings import DetectorSettings, Zone
from monitor.perception.zone_store import ZoneStore
from monitor.steady import steady

if TYPE_CHECKING:
    from monitor.models.image_encoder import ImageEncoder

T = TypeVar("T")

_RETRY = 60.0  # Seconds after which a failed load is tried again: the network may be back.


class Loading(Exception):
    """It is not ready yet."""


class Lazy(Generic[T]):
    """Something that is slow to make, and so is made in a thread of its own."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._future: Future[T] | None = None
        self._failed_at: float | None = None

    def start(self) -> Future[T]:
        with self._lock:
            if self._future is None or (self._failed_at is not None and steady() - self._failed_at > _RETRY):
                self._future, self._failed_at = Future(), None
                threading.Thread(target=self._run, args=(self._future,), daemon=True).start()
            return self._future

    def get(self, wait: bool) -> T:
        future = self.start()
        if not wait and not future.done():
            raise Loading
        return future.result()

    def _run(self, future: Future[T]) -> None:
        try:
            future.set_result(self._make())
        except Exception as error:
            self._failed_at = steady()
            future.set_exception(error)


class ZoneModels:
    def __init__(self, settings: DetectorSettings, finder: ObjectFinder | None = None) -> None:
        self.settings = settings
        self.detector: Lazy[ObjectFinder] = Lazy(lambda: finder or _detector(settings.name, settings.size))
        self.encoder = Lazy(_encoder)

    def load(self, zones: Iterable[Zone]) -> None:
        """Load now what these zones need. Raises InputError if one of them could never work."""
        for zone in zones:
            if zone.guarded and (cause := self.unknown_object(zone)):
                raise InputError(cause)
            if zone.safe and zone.dangerous:
                from monitor.perception.examples import Examples  # OpenCV is slow to load.

                Examples(zone, self.encoder.get(wait=True).encode)

    def unknown_object(self, zone: Zone) -> str | None:
        labels = self.detector.get(wait=True).labels
        for label in zone.guarded:
            if label not in labels:
                # A slip of the finger or a plural keeps a word's start. Another word may share all the rest.
                alike = [known for known in labels if known[:2] == label[:2]]
                near = difflib.get_close_matches(label, alike, n=1, cutoff=0.7)
                hint = f"try {near[0]!r}" if near else "use 'person' for anyone, or teach it by example"
                return f"the zone {zone.name!r} watches for {label!r}, which the detector can't find: {hint}"
        return None


@cache
def _detector(name: str, size: tuple[int, int]) -> ObjectFinder:
    _require_extra()
    from monitor.models.detector import Detector

    return Detector(name, size)


def _encoder() -> "ImageEncoder":
    _require_extra()
    from monitor.models.image_encoder import shared_encoder

    return shared_encoder()


def _require_extra() -> None:
    if missing := next((name for name in ("torch", "transformers") if find_spec(name) is None), None):
        raise InputError(
            f"zones need {missing}: install the local extra (pip install '.[local]' in the project's folder)"
        )


@dataclass(frozen=True)
class Zoning:
    store: ZoneStore = field(default_factory=ZoneStore)
    models: ZoneModels = field(default_factory=lambda: ZoneModels(DetectorSettings()))
