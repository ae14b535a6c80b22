"""Files with no labels, which are taken as harmless; and playing any file as `monitor watch` reads it."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmark.samples import Dataset, Log, Sample
from benchmark.version import hash_files
from monitor.core.errors import InputError
from monitor.core.inputs import Input
from monitor.core.readings import BadInput, Reading
from monitor.engine.intake import Intake
from monitor.sources.frames.files import media_kind
from monitor.sources.logs import LogSettings
from monitor.sources.opening import open_sources


def read_file(path: Path, fps: float = 2.0, logs: LogSettings | None = None) -> Iterator[Reading]:
    """Raises InputError at any damage: a score over the rest would pass for one over the whole."""
    (source,) = open_sources([str(path.absolute())], fps=fps, logs=logs)
    for item in source.read(threading.Event()):
        if isinstance(item, BadInput):
            raise InputError(f"{path}, {item.place}: {item.cause}")
        if isinstance(item, Reading):
            yield item


@dataclass(frozen=True)
class Footage:
    """Plays a video, or a folder of pictures."""

    path: Path

    def __call__(self, intake: Intake, fps: float) -> Iterator[Input]:
        return (intake.admit(reading) for reading in read_file(self.path, fps))

    @cached_property
    def digest(self) -> str:
        return hash_files([self.path])


def is_footage(path: Path) -> bool:
    return path.is_dir() or media_kind(path) is not None


def find_videos(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return [f for f in files if f.is_file() and not f.name.startswith(".") and media_kind(f) == "video"]


def load(paths: Sequence[Path], logs: LogSettings | None = None) -> Dataset:
    samples = []
    for path in paths:
        name = path.stem.encode(errors="replace").decode()
        if is_footage(path):
            samples.append(Sample(name, "video", "harmless video", Footage(path)))
            continue
        streams = defaultdict(list)
        for reading in read_file(path, logs=logs):
            streams[reading.stream or name].append(reading)
        samples += [Sample(n, "log", "harmless logs", Log(r), events=len(r)) for n, r in streams.items()]
    return Dataset(samples, paths, notes=["These files have no labels, so they are taken as harmless."])
