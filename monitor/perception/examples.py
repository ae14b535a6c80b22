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
from monitor.perception.following import View
from monitor.perception.settings import MAX_EXAMPLES, Zone

Features = NDArray[np.float32]
Encode = Callable[[Pillow.Image], Features]

_STIRS = 0.01  # Share of the zone that must change before it is looked at again,
_REFRESH = 20.0  # or seconds that must pass.
_LAYOUT = 0.2  # The weight of where light and dark lie, beside what the picture model sees.
_BARE = 80.0  # Keeps a bare wall's noise from counting as a layout.
_SLACK = 0.15  # Of the distance between the kinds: how much either may vary, however alike its examples.
_STRANGE = 0.2, 0.42  # The distance that is neither kind: twice that between them, but within these.


class Examples:
    """Raises InputError if the zone's examples can't be read."""

    def __init__(self, zone: Zone, encode: Encode) -> None:
        self._box, self._encode = around(zone.corners), encode
        self._kinds = [
            np.array([_example(file, file.stat().st_mtime, self._box, encode) for file in _files(paths)])
            for paths in (zone.safe, zone.dangerous)
        ]
        apart = float(_distances(*self._kinds).mean())
        # An empty place always looks the same, and one with a person in it never does.
        self._spreads = [
            (_distances(kind, kind).mean() + _SLACK * apart + 1e-6) ** 0.5 for kind in self._kinds
        ]
        self._strange = float(np.clip(2 * apart, *_STRANGE))
        self._last: tuple[Thumbnail, float, Likeness] | None = None

    def likeness(self, view: View) -> Likeness:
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
    return np.asarray(((these[:, None] - those) ** 2).sum(axis=2) / 2)


def _files(paths: Sequence[Path]) -> list[Path]:
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"the example {missing} does not exist")
    suffixes = Pillow.registered_extensions()
    files = [path for path in paths if not path.is_dir()]
    files += sorted(f for path in paths for f in path.glob("[!.]*") if f.suffix.lower() in suffixes)
    if not 0 < len(files) <= MAX_EXAMPLES:
        raise InputError(f"{paths[0]}: a zone needs 1 to {MAX_EXAMPLES} pictures of a kind, not {len(files)}")
    return files


@lru_cache(1024)  # A zone that is being taught changes with each new example.
def _example(file: Path, _saved_at: float, box: Box, encode: Encode) -> Features:
    try:
        with Pillow.open(file, formats=("JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF")) as stored:
            picture = ImageOps.exif_transpose(stored).convert("RGB")
    except (OSError, ValueError, Pillow.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole picture"
        raise InputError(f"can't read the example {file}: {cause}") from None
    picture.thumbnail((640, 640), Pillow.Resampling.BOX)  # As sharp as the frames that it is held against.
    return _features(np.asarray(picture)[..., ::-1], box, encode)
