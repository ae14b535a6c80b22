"""One picture, or a folder of them, as a stream."""

import re
import threading
from collections.abc import Iterator
from pathlib import Path

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, Image, Item, Reading
from monitor.sources.frames.files import PICTURE_SUFFIXES, fingerprint
from monitor.sources.frames.pictures import MAX_BYTES, decode_picture


class Stills:
    """Gives every picture, in natural order (2 before 10), one second apart."""

    live = open_ended = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = _pictures_in(path) if path.is_dir() else [path]
        self.name = path.resolve().name if path.is_dir() else path.stem
        self.epoch = fingerprint(self._files)

    def read(self, stop: threading.Event) -> Iterator[Item]:
        failures = 0
        for number, file in enumerate(self._files):
            if stop.is_set():
                return
            try:
                image = _load(file)
            except InputError as error:
                if file == self._path:
                    raise InputError(f"{file}: {error}") from None
                failures += 1
                yield BadInput(file.name, str(error))
            else:
                yield Reading(time=float(number), image=image)
        if failures == len(self._files):
            raise InputError(f"{self._path}: none of its pictures can be read")


def _pictures_in(folder: Path) -> list[Path]:
    # Hidden files include the "._" companions that macOS writes beside each picture.
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in PICTURE_SUFFIXES and not file.name.startswith(".") and not file.is_dir()
    ]
    if not files:
        raise InputError(f"{folder}: the folder holds no pictures")
    return sorted(files, key=_natural_order)


def _natural_order(file: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], file.name


def _load(file: Path) -> Image:
    try:
        with file.open("rb") as opened:
            return decode_picture(opened.read(MAX_BYTES + 1))
    except OSError as error:
        raise InputError(error.strerror or "the file can't be read") from None
