"""Follows a file's bytes as it grows, is truncated, is replaced, or goes missing."""

import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from monitor.core.readings import Outage
from monitor.sources.logs.parser import CHUNK

POLL = 0.1  # Seconds between looks at a log that has nothing new.
GRACE = 2.0  # Seconds for which a rotation may leave the path empty before that is an outage.
_REMEMBERED = 1024  # Bytes by which a file is known to be the one that was being read.


class Signal(Enum):
    IDLE = auto()  # Nothing new has come.
    REPLACED = auto()  # What comes next is the start of another file.


@dataclass(frozen=True, slots=True)
class LastBytes:
    """The file is complete, so its last line needs no ending, and can help to show a short log's form."""

    data: bytes = b""  # Its last bytes.


Piece = bytes | LastBytes | Signal | Outage


class _OpenFile:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self._last = b""

    def read(self) -> bytes | None:
        """The next bytes, or None if the file was truncated and is to be read from its start."""
        # The size can't show this: the file may have grown past its old size since the last look.
        self._file.seek(-len(self._last), os.SEEK_CUR)
        data = self._file.read(len(self._last) + CHUNK)
        if not data.startswith(self._last):
            self._file.seek(0)
            self._last = b""
            return None
        fresh, self._last = data[len(self._last) :], data[-_REMEMBERED:]
        return fresh

    def gave_way_to(self, path: Path) -> bool:
        """Whether the writer has moved on. Until the new file has content, it may still write to this one."""
        status = path.stat()
        return status.st_size > 0 and not os.path.samestat(status, os.fstat(self._file.fileno()))

    def close(self) -> None:
        self._file.close()


def follow(path: Path, stop: threading.Event) -> Iterator[Piece]:
    """A file's bytes from its start, until `stop` is set."""
    file: _OpenFile | None = None
    last_seen, reported = -GRACE, False
    try:
        while not stop.is_set():
            try:
                file = file or _OpenFile(path)
                yield from _drain(file, stop)
                if file.gave_way_to(path):
                    yield from _drain(file, stop)  # What was written just before the change.
                    file.close()
                    file = None
                    yield Signal.REPLACED
                    continue
                last_seen, reported = time.monotonic(), False
            except OSError as error:
                if not reported and time.monotonic() - last_seen >= GRACE:
                    reported = True
                    yield Outage(f"can't read {path}: {error.strerror}")
            yield Signal.IDLE
            stop.wait(POLL)
    finally:
        if file:
            file.close()


def _drain(file: _OpenFile, stop: threading.Event) -> Iterator[Piece]:
    while not stop.is_set() and (data := file.read()) != b"":
        yield Signal.REPLACED if data is None else data
