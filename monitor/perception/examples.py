"""Teach by example: says which of its examples a zone looks like."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageOps

from monitor.core.errors import InputError
from monitor.core.readings import Image
from monitor.core.scene import Box, Likeness
from monitor.perception.boxes import around, cut
from monitor.perception.change import Thumbnail, changed_cells
from monitor.perception.detecting import FrameSizes
from monitor.perception.settings import Zone
from monitor.perception.zone_store import example_files

Features = NDArray[np.float32]
Encode = Callable[[Pillow.Image], Features]
Place = tuple[int, int]  # Of an example: its kind, 0 for safe and 1 for dangerous, and its number in that.

_STIRS = 0.01  # Share of the zone that must change before it is looked at again,
_REFRESH = 20.0  # or seconds that must pass.
_LAYOUT = 0.2  # The weight of where light and dark lie, beside what the picture model sees.
_BARE = 80.0  # Keeps a bare wall's noise from counting as a layout.
_SLACK = 0.15  # Of the distance between the kinds: how much either may vary, however alike its examples.
_STRANGE = 0.2, 0.42  # The distance that is neither kind: twice that between them, but within these.
_SLIP_IN = 10  # One example in so many may be wrong, even if the wrong ones agree with one another.


class Examples:
    """Raises InputError if the zone's examples can't be read.

    Its `conflicts` are the examples that look like the other kind. They are taken for slips, and left out.
    """

    def __init__(self, zone: Zone, encode: Encode) -> None:
        self._box, self._encode = around(zone.corners), encode
        files = [example_files(paths) for paths in (zone.safe, zone.dangerous)]
        kinds = [features_of(own, zone, encode) for own in files]
        slips = _slips(kinds)
        self.conflicts = {files[kind][place] for kind, place in slips}
        self._kinds = _without(kinds, slips)
        self._spreads, self._strange = _scales(self._kinds)
        self._last: tuple[Thumbnail, float, Likeness] | None = None

    def likeness(self, view: FrameSizes) -> Likeness:
        if self._last is not None and (before := self._last[0]).shape == view.thumbnail.shape:
            stirs = cut(changed_cells(before, view.thumbnail), self._box).mean() >= _STIRS
            if not stirs and view.time - self._last[1] < _REFRESH:
                return self._last[2]
        self._last = view.thumbnail, view.time, self._judge(_features(view.small, self._box, self._encode))
        return self._last[2]

    def _judge(self, seen: Features) -> Likeness:
        safe, dangerous = (float(_distances(kind, seen[None]).min()) for kind in self._kinds)
        if min(safe, dangerous) > self._strange:
            return "neither"
        return "safe" if safe / self._spreads[0] < dangerous / self._spreads[1] else "dangerous"


def _features(picture: Image, box: Box, encode: Encode) -> Features:
    """The model knows a person from a chair. The layout knows a gate that is ajar from one that is shut."""
    part = np.ascontiguousarray(cut(picture, box))
    layout = cv2.resize(part, (24, 24), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    layout -= layout.mean()
    layout *= _LAYOUT**0.5 / (np.linalg.norm(layout) + _BARE)
    return np.concatenate([encode(Pillow.fromarray(part[..., ::-1])), layout])


def _distances(these: Features, those: Features) -> Features:
    lengths = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1)
    return np.asarray(np.maximum(lengths / 2 - these @ those.T, 0))


def _scales(kinds: Sequence[Features]) -> tuple[list[float], float]:
    """What a distance from each kind is divided by, and the distance that is neither kind."""
    apart = float(_distances(*kinds).mean())
    # An empty place always looks the same, and one with a person in it never does.
    spreads = [(_distances(kind, kind).mean() + _SLACK * apart + 1e-6) ** 0.5 for kind in kinds]
    return spreads, float(np.clip(2 * apart, *_STRANGE))


def _without(kinds: Sequence[Features], gone: Sequence[Place]) -> list[Features]:
    return [np.delete(own, [p for k, p in gone if k == kind], axis=0) for kind, own in enumerate(kinds)]


def _slips(kinds: Sequence[Features]) -> list[Place]:
    """The plainest is taken out first, since a slip also makes the right examples near it look wrong."""
    company = max(1, sum(map(len, kinds)) // _SLIP_IN)
    slips: list[Place] = []

    def doubt(kind: int, place: int) -> float:
        """Above 1 if more of the other kind are near this example than of its own."""
        rest = _without(kinds, [*slips, (kind, place)])
        if min(map(len, rest)) <= company:
            return 0.0  # Too few to outvote it.
        spreads, strange = _scales(rest)
        own, other = (np.sort(_distances(rest[k], kinds[kind][None, place]), None) for k in (kind, 1 - kind))
        if other[company] > strange:
            return 0.0  # It is like nothing else, as the one example at night may be.
        return float(own[company - 1] / spreads[kind] / (other[company] / spreads[1 - kind] + 1e-6))

    suspects = [(kind, place) for kind, own in enumerate(kinds) for place in range(len(own))]
    while suspects := [place for place in suspects if place not in slips and doubt(*place) > 1]:
        slips.append(max(suspects, key=lambda place: doubt(*place)))
    return slips


def features_of(files: Sequence[Path], zone: Zone, encode: Encode) -> Features:
    """They are remembered, so a call ahead of time spares the camera's frames the wait."""
    return np.array([_example(file, file.stat().st_mtime, around(zone.corners), encode) for file in files])


def preview(file: Path, zone: Zone) -> bytes:
    """A JPEG of the part of an example that is compared."""
    return cv2.imencode(".jpg", cut(_read(file), around(zone.corners)))[1].tobytes()


@lru_cache(1024)  # A zone that is being taught changes with each new example.
def _example(file: Path, _saved_at: float, box: Box, encode: Encode) -> Features:
    return _features(_read(file), box, encode)


def _read(file: Path) -> Image:
    try:
        with Pillow.open(file, formats=("JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF")) as stored:
            picture = ImageOps.exif_transpose(stored).convert("RGB")
    except (OSError, ValueError, Pillow.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole picture"
        raise InputError(f"can't read the example {file}: {cause}") from None
    picture.thumbnail((640, 640), Pillow.Resampling.BOX)  # As sharp as the frames that it is held against.
    return np.asarray(picture)[..., ::-1]
