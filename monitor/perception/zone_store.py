"""The zones of every stream: those of the config, with what the user has drawn, changed and taught since.

The privacy masks that the user draws are kept with them, and so is which browser's camera they belong to.
"""

import contextlib
import hashlib
import tempfile
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from PIL import Image as Pillow
from pydantic import BaseModel, ValidationError

from monitor.core.errors import InputError, explain
from monitor.perception.settings import MAX_CORNERS, MAX_EXAMPLES, Mask, Zone

MAX_ZONES = 32  # On one stream; and as many drawn masks.

Lesson = Literal["safe", "dangerous"]
LESSONS: tuple[Lesson, ...] = ("safe", "dangerous")


class _Edit(BaseModel, frozen=True):
    zone: Zone | None  # None: removed.
    # The config's zone of this name at the time. If the config changes, it has the last word again.
    over: Zone | None


class _Edits(BaseModel, frozen=True):
    version: Literal[1] = 1
    streams: dict[str, dict[str, _Edit]] = {}
    masks: dict[str, tuple[Mask, ...]] = {}
    cameras: dict[str, str] = {}  # The id of the browser's camera that last fed each stream.


class ZoneStore:
    """Any thread may call it. A change is on disk when the call returns, and counts from the next frame.

    With no `folder`, changes last only as long as the process. A change that can't be made raises InputError.
    """

    def __init__(self, configured: Sequence[Zone] = (), folder: Path | None = None) -> None:
        self._configured = configured
        self._kept_in = folder
        self._lock = threading.Lock()
        self._edits = self._read()

    def zones(self, stream: str) -> tuple[Zone, ...]:
        given = self._given(stream)
        edits = self._edits.streams.get(stream, {})
        edited = {name: edit.zone for name, edit in edits.items() if edit.over == given.get(name)}
        return tuple(zone for zone in (given | edited).values() if zone is not None)

    def put(self, stream: str, zone: Zone, *, replaces: str | None = None) -> Zone:
        """Add a zone, or change the one that has its name or that it `replaces`. Examples stay."""
        with self._lock:
            now = {zone.name: zone for zone in self.zones(stream)}
            old = now.get(zone.name) if replaces is None else self.named(stream, replaces)
            if now.get(zone.name, old) is not old:
                raise InputError(f"there is already a zone named {zone.name!r}")
            if old is None and len(now) >= MAX_ZONES:
                raise InputError(f"a stream may have {MAX_ZONES} zones")
            examples = {"safe": old.safe if old else (), "dangerous": old.dangerous if old else ()}
            zone = zone.model_copy(update={"stream": stream, **examples})
            self._change(stream, {replaces or zone.name: None} | {zone.name: zone})
            return zone

    def remove(self, stream: str, name: str) -> None:
        with self._lock:
            self._change(stream, {self.named(stream, name).name: None})

    def teach(self, stream: str, name: str, lesson: Lesson, jpeg: bytes) -> Zone:
        """Add an example: a whole frame of this stream, as the monitor gave it, and so masked."""
        with self._lock:
            zone = self.named(stream, name)
            if len(example_files(known := getattr(zone, lesson))) >= MAX_EXAMPLES:
                raise InputError(f"a zone may have {MAX_EXAMPLES} {lesson} examples")
            path = self._folder / f"{hashlib.sha256(jpeg).hexdigest()[:24]}.jpg"
            if path in (*zone.safe, *zone.dangerous):
                raise InputError("this very picture is already an example: wait for the next")
            _write(path, jpeg)
            zone = zone.model_copy(update={lesson: (*known, path)})
            self._change(stream, {name: zone})
            return zone

    def forget(self, stream: str, name: str, example: Path | None = None) -> Zone:
        """Drop one of a zone's examples, or all of them."""
        with self._lock:
            zone = self.named(stream, name)
            kept: dict[str, tuple[Path, ...]] = {
                lesson: tuple(f for f in example_files(getattr(zone, lesson)) if f != example)
                if example
                else ()
                for lesson in LESSONS
            }
            self._change(stream, {name: (zone := zone.model_copy(update=kept))})
            return zone

    def masks(self, stream: str) -> tuple[Mask, ...]:
        return self._edits.masks.get(stream, ())

    def set_mask(self, stream: str, mask: Mask, *, on: bool) -> None:
        with self._lock:
            edits = self._latest()
            masks = (*(m for m in edits.masks.get(stream, ()) if m.corners != mask.corners), *[mask] * on)
            if len(masks) > MAX_ZONES or len(mask.corners) > MAX_CORNERS:
                raise InputError(f"a stream may have {MAX_ZONES} drawn masks, of {MAX_CORNERS} corners each")
            self._save(edits.model_copy(update={"masks": edits.masks | {stream: masks}}))

    def stream_of(self, camera: str) -> str | None:
        return next((stream for stream, own in self._edits.cameras.items() if own == camera), None)

    def is_reserved(self, stream: str) -> bool:
        """Whether zones or masks were drawn on its camera's picture. They would not fit another's."""
        edits = self._edits
        return stream in edits.cameras and bool(edits.streams.get(stream) or edits.masks.get(stream))

    def assign(self, stream: str, camera: str) -> None:
        with self._lock, contextlib.suppress(InputError):  # A full disk must not keep a camera unwatched.
            self._edits = self._edits.model_copy(update={"cameras": self._edits.cameras | {stream: camera}})
            edits = self._latest()
            self._save(edits.model_copy(update={"cameras": edits.cameras | {stream: camera}}))

    def _given(self, stream: str) -> dict[str, Zone | None]:
        return {zone.name: zone for zone in self._configured if zone.stream in (None, stream)}

    def named(self, stream: str, name: str) -> Zone:
        for zone in self.zones(stream):
            if zone.name == name:
                return zone
        raise InputError(f"{stream} has no zone named {name!r}")

    @cached_property
    def _folder(self) -> Path:
        if self._kept_in is not None:
            return self._kept_in.absolute()
        self._temporary = tempfile.TemporaryDirectory(prefix="monitor-zones-")
        return Path(self._temporary.name)

    def _read(self) -> _Edits:
        if self._kept_in is None or not (path := self._kept_in / "zones.json").exists():
            return _Edits()
        try:
            return _Edits.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error.strerror
            raise InputError(
                f"can't read the zones in {path} ({cause}): mend that file or delete it"
            ) from None

    def _latest(self) -> _Edits:
        return self._read() if self._kept_in else self._edits  # Another monitor may share the folder.

    def _save(self, edits: _Edits) -> None:
        if self._kept_in is not None:
            _write(self._folder / "zones.json", edits.model_dump_json(indent=1).encode())
        self._edits = edits

    def _change(self, stream: str, changes: dict[str, Zone | None]) -> None:
        before, given = self._latest(), self._given(stream)
        edits = before.streams.get(stream, {}) | {
            n: _Edit(zone=z, over=given.get(n)) for n, z in changes.items()
        }
        streams = before.streams | {stream: {n: e for n, e in edits.items() if e.zone or e.over}}
        self._save(after := before.model_copy(update={"streams": streams}))
        for path in _examples(before) - _examples(after):
            if path.parent == self._folder:  # The config's own pictures are the user's.
                path.unlink(missing_ok=True)


def example_files(paths: Sequence[Path]) -> list[Path]:
    """The pictures that a zone's examples of one kind name, folders opened."""
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"the example {missing} does not exist")
    suffixes = Pillow.registered_extensions()
    files = [path for path in paths if not path.is_dir()]
    files += sorted(f for path in paths for f in path.glob("[!.]*") if f.suffix.lower() in suffixes)
    if paths and not 0 < len(files) <= MAX_EXAMPLES:
        raise InputError(f"{paths[0]}: a zone needs 1 to {MAX_EXAMPLES} pictures of a kind, not {len(files)}")
    return files


def _examples(edits: _Edits) -> set[Path]:
    zones = (edit.zone for stream in edits.streams.values() for edit in stream.values() if edit.zone)
    return {path for zone in zones for path in (*zone.safe, *zone.dangerous)}


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(content)
        Path(file.name).replace(path)
    except OSError as error:
        raise InputError(f"can't keep the zones in {path.parent}: {error.strerror}") from None
