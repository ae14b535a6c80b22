"""Teach by example: says which of its examples a zone looks like."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageOps

from monitor.core.errors import InputError
from monitor.core.readings import Image
from monitor.core.scene import Likeness
from monitor.perception.boxes import around, cut
from monitor.perception.change import Thumbnail, changed_cells
from monitor.perception.following import View
from monitor.perception.settings import MAX_EXAMPLES, Zone

Encode = Callable[[Pillow.Image], NDArray[np.float32]]

_STIRS = 0.01  # Share of the zone that must change before it is looked at again,
_REFRESH = 20.0  # or seconds that must pass.


class Examples:
    def __init__(self, zone: Zone, encode: Encode) -> None:
        self._box, self._encode = around(zone.corners), encode
        self._safe, self._dangerous = (
            np.array([self._features(p) for p in _read(paths)]) for paths in (zone.safe, zone.dangerous)
        )
        self._last: tuple[Thumbnail, float, Likeness] | None = None

    def likeness(self, view: View, wait: bool) -> Likeness:
        if self._last is not None and (before := self._last[0]).shape == view.thumbnail.shape:
            stirs = cut(changed_cells(before, view.thumbnail), self._box).mean() >= _STIRS
            if not stirs and view.time - self._last[1] < _REFRESH:
                return self._last[2]
        seen = self._features(view.small)
        safe, dangerous = (float((1 - known @ seen).min()) for known in (self._safe, self._dangerous))
        apart = float((1 - self._safe @ self._dangerous.T).mean())
        likeness: Likeness = (
            "neither"
            if min(safe, dangerous) > max(apart, 0.2)
            else "safe"
            if safe < dangerous
            else "dangerous"
        )
        self._last = view.thumbnail, view.time, likeness
        return likeness

    def _features(self, picture: Image) -> NDArray[np.float32]:
        return self._encode(Pillow.fromarray(cut(picture, self._box)[..., ::-1]))


def _read(paths: Sequence[Path]) -> Iterator[Image]:
    files = [f for path in paths for f in (sorted(path.glob("[!.]*.*")) if path.is_dir() else [path])]
    if not 0 < len(files) <= MAX_EXAMPLES:
        raise InputError(
            f"{paths[0]}: a zone needs 1 to {MAX_EXAMPLES} examples of each kind, not {len(files)}"
        )
    for file in files:
        try:
            with Pillow.open(file) as picture:
                yield np.asarray(ImageOps.exif_transpose(picture).convert("RGB"))[..., ::-1]
        except (OSError, ValueError, Pillow.DecompressionBombError) as error:
            raise InputError(
                f"can't read the example {file}: {getattr(error, 'strerror', None) or 'not a picture'}"
            ) from None
