"""Keeps footage as the Watcher gets it, so that a sweep decodes and measures it once for all its points."""

from collections.abc import Callable, Iterator

from monitor.config.settings import Config
from monitor.core.inputs import Input, Observed
from monitor.core.types import Observation
from monitor.engine.executor import with_pixels
from monitor.engine.intake import RiskScorer

_ROOM = 1 << 30  # Bytes. Footage past this is decoded again for each point.
_FRAME = 12_000  # Bytes, about, for an observation and its small picture.


class Decoded:
    """Without `pictures` the JPEGs are dropped, as no model will see them."""

    def __init__(self, *, pictures: bool) -> None:
        self._pictures = pictures
        self._room = _ROOM
        self._streams: dict[tuple[str, str], list[Input]] = {}

    def holds(self, sample: str, config: Config) -> bool:
        return _key(sample, config) in self._streams

    def play(self, sample: str, config: Config, decode: Callable[[], Iterator[Input]]) -> Iterator[Input]:
        key = _key(sample, config)
        if key in self._streams:
            yield from self._streams[key]
            return
        kept: list[Input] = []
        for happened in decode():
            if isinstance(happened, Observed):
                happened = with_pixels(happened)
                happened = happened if self._pictures else Observed(observation=happened.observation)
                self._room -= _FRAME + len(happened.jpeg or b"")
            if self._room >= 0:
                kept.append(happened)
            yield happened
        if self._room >= 0:
            self._streams[key] = kept


def _key(sample: str, config: Config) -> tuple[str, str]:
    """The sample, and the settings that shape its observations."""
    sections = {"video", "zones", "detector", "features", *["assessor"] * config.features.encoder}
    return sample, repr(config.model_dump(include=sections))


def remembering(risk: RiskScorer) -> RiskScorer:
    """Scores a frame once, since a spliced stream shows the same one many times."""
    known: dict[tuple[object, ...], float | None] = {}

    def score(seen: Observation, jpeg: bytes | None) -> float | None:
        if seen.frame is None:
            return risk(seen, jpeg)
        if (key := (seen.frame, seen.risk)) not in known:
            known[key] = risk(seen, jpeg)
        return known[key]

    return score
