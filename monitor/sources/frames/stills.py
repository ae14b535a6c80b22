"""One picture, or a folder of them, as a stream."""

import re
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, Item, Reading
from monitor.sources.frames.files import fingerprint, kind_by_name
from monitor.sources.frames.pictures import MAX_BYTES, decode_frames
from monitor.sources.frames.sampling import Sampler


class Stills:
    """Gives every picture, in natural order (2 before 10), one second apart. Videos among them are played."""

    live = open_ended = False

    def __init__(self, path: Path, fps: float = 2.0) -> None:
        self._path, self._fps = path, fps
        self._files = _pictures_in(path) if path.is_dir() else [path]
        self.name = path.resolve().name if path.is_dir() else path.stem
        self.epoch = fingerprint(self._files)

    def read(self, stop: threading.Event) -> Iterator[Item]:
        start = end = 0.0
        for file in self._files:
            try:
                for item in self._frames(file, stop):
                    if stop.is_set():
                        return
                    if isinstance(item, Reading):
                        end = start + (item.time or 0) + 1
                        yield replace(item, time=start + (item.time or 0))
                    elif isinstance(item, BadInput):
                        yield replace(item, place=f"{file.name}, {item.place}")
            except (InputError, OSError) as error:
                cause = str(getattr(error, "strerror", error)).removeprefix(f"{file}: ")
                if file == self._path and not end:
                    raise InputError(f"{file}: {cause}") from None
                yield BadInput(file.name, cause)
            start = max(start + 1, end)
        if not (end or stop.is_set()):
            raise InputError(f"{self._path}: none of its pictures can be read")

    def _frames(self, file: Path, stop: threading.Event) -> Iterator[Item]:
        if kind_by_name(file) == "video":
            from monitor.sources.frames.video import VideoFile  # Loads OpenCV, which pictures don't need.

            yield from VideoFile(file, self._fps).read(stop)
            return
        with file.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)
        sampler, time, skipped = Sampler(self._fps), 0.0, None
        for image, seconds in decode_frames(data):
            skipped = Reading(time=time, image=image)
            if sampler.takes(time) or seconds >= min(1, sampler.period):
                yield skipped
                skipped = None
            time += seconds
        if skipped:
            yield skipped  # A clip often ends on its accident.


def _pictures_in(folder: Path) -> list[Path]:
    # Hidden files include the "._" companions that macOS writes beside each picture.
    files = [
        file
        for file in folder.iterdir()
        if kind_by_name(file) and not file.name.startswith(".") and not file.is_dir()
    ]
    if not files:
        raise InputError(f"{folder}: the folder holds no pictures")
    return sorted(files, key=_natural_order)


def _natural_order(file: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], file.name
