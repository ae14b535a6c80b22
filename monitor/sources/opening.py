"""Picks the source for each SOURCE on a command line.

Modules that load OpenCV are imported where they are needed, so that reading a log never pays for it.
"""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from monitor.core.errors import InputError
from monitor.core.secrets import mask_address
from monitor.sources.base import Source
from monitor.sources.frames.files import media_kind
from monitor.sources.frames.stills import Stills
from monitor.sources.logs import LogFile, LogSettings, StandardInput
from monitor.sources.subscribed import Topic

_HUB = re.compile("(?:mqtt|homeassistant)s?://")
_WEBCAM = re.compile(r"(?:/dev/video)?([0-9]{1,3})")


def open_sources(
    specs: Sequence[str],
    *,
    fps: float = 2.0,
    logs: LogSettings | None = None,
    follow: bool = False,
    trust: tuple[str, ...] = (),
    hub: Callable[[str], Source] = Topic,
) -> list[Source]:
    """One source for each spec, under unique names. Raises InputError for a spec that can't be a source.

    A camera that is off is no error: it is connected to when it is read, and reports an outage.
    """
    if not 0 < fps < math.inf:
        raise InputError("fps must be a number above 0")
    if list(specs).count("-") > 1:
        raise InputError("standard input (-) can be read only once")
    sources = [
        hub(spec) if _HUB.match(spec) else _open(spec, fps, logs or LogSettings(), follow, trust)
        for spec in specs
    ]
    _make_names_unique(sources)
    return sources


def _open(spec: str, fps: float, logs: LogSettings, follow: bool, trust: tuple[str, ...]) -> Source:
    if not spec.strip():
        raise InputError("a source's name is empty")
    if spec == "-":
        return StandardInput(logs)
    if "://" in spec:
        from monitor.sources.frames.connecting import network_camera

        return network_camera(spec, fps, trust=trust)
    if (number := _WEBCAM.fullmatch(spec)) is not None:
        from monitor.sources.frames.connecting import webcam

        return webcam(int(number[1]), fps)
    try:
        return _open_path(Path(spec), fps, logs, follow)
    except OSError as error:
        # A URL with a slip in its "://" ends up here, with its password.
        raise InputError(f"{mask_address(spec)}: {error.strerror}") from None


def _open_path(path: Path, fps: float, logs: LogSettings, follow: bool) -> Source:
    path.stat()  # Raises, with the system's own cause, where there is nothing to read.
    kind = "picture" if path.is_dir() else media_kind(path)
    if kind == "picture":
        return Stills(path, fps)
    if kind == "video":
        from monitor.sources.frames.video import VideoFile

        return VideoFile(path, fps)
    return LogFile(path, logs, follow=follow)


def _make_names_unique(sources: Sequence[Source]) -> None:
    for source in sources:
        # A file's name need not be valid text, but a stream's is stored and sent as such.
        source.name = source.name.encode(errors="replace").decode()
    taken = {source.name for source in sources}
    seen = set()
    for source in sources:
        if source.name in seen:
            numbered = (f"{source.name}-{number}" for number in range(2, len(sources) + 2))
            source.name = next(name for name in numbered if name not in taken)
            taken.add(source.name)
        seen.add(source.name)
