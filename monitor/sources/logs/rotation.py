"""Finds the files that a log was rotated into, and their order."""

import gzip
import os
import re
import sys
import zlib
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self, cast

from monitor.sources.logs.settings import CHUNK
from monitor.sources.logs.splitting import FileProgress

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import os

    _READ, _SHARE_ALL, _EXISTING = 0x80000000, 7, 3
    _create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create.restype = ctypes.c_ssize_t

    def open_shared(path: Path) -> BinaryIO:
        handle = _create(str(path), ctypes.c_uint32(_READ), _SHARE_ALL, None, _EXISTING, 0, None)
        if handle == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb", buffering=0)

else:

    def open_shared(path: Path) -> BinaryIO:
        return path.open("rb", buffering=0)


UNREADABLE = (OSError, EOFError, zlib.error)  # The last two are a damaged archive's.


class FileStatus(NamedTuple):
    """A file as it was at one moment."""

    inode: int
    modified: int
    size: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_ino, status.st_mtime_ns, status.st_size)


def open_log(path: Path) -> BinaryIO:
    return cast(BinaryIO, gzip.open(path)) if path.suffix == ".gz" else open_shared(path)


def holds(path: Path, cursor: FileProgress) -> bool:
    """Whether a file starts with all that was read."""
    crc, left = 0, cursor.offset
    with suppress(*UNREADABLE), open_log(path) as file:
        while data := file.read(min(left, CHUNK)):
            crc, left = zlib.crc32(data, crc), left - len(data)
    return (crc, left) == (cursor.crc, 0)


class Folder:
    """The files beside a log, now."""

    def __init__(self, log: Path, known: FileStatus) -> None:
        self._log, self._known = log, known
        self.files: dict[Path, FileStatus] = {}
        for path in log.parent.iterdir():
            with suppress(OSError):
                if path != log and path.is_file():
                    self.files[path] = FileStatus.of(path.stat())
        # Such as a.log.1, a.log-20260301.gz, a.1.log or a-2026-03-01.log. But a-2.log may be another log.
        name, stem, suffix = map(re.escape, (log.name, log.stem, log.suffix))
        named = rf"(?:{name}[-._](?:\d[-\d._T:]*|old)|{stem}(?:\.\d+|\.old|[-._]\d[-\d._T:]{{5,}}){suffix})"
        self.moved = next((path for path, seen in self.files.items() if seen.inode == known.inode), None)
        if self.moved and re.search(r"\d", self.moved.name.replace(log.name, "")):
            named += "|" + re.sub(r"\d+", r"\\d+", re.escape(self.moved.name))
        rotated = (path for path in self.files if re.fullmatch(rf"(?:{named})(?:\.gz)?", path.name))
        self.rotated = sorted(rotated, key=lambda path: (self.files[path].modified, _rank(path, log)))

    def since(self) -> list[Path]:
        """The rotated files that may hold the known one, or what followed it, oldest first."""
        return [path for path in self.rotated if self._is_recent(path)]

    def find(self, cursor: FileProgress) -> Path | None:
        """The file that holds what was read. The log itself comes late: it may only repeat the header."""
        others = [path for path in self.files if cursor.line > 1 and self._is_recent(path)]
        # By age before identity, since a deleted file's inode is soon used again.
        likely = [*self.since(), *filter(None, [self.moved]), self._log, *others]
        return next((path for path in likely if holds(path, cursor)), None)

    def after(self, path: Path | None) -> tuple[Path, bool]:
        """The file that follows one, or the known one if that is gone; and whether one between is missing."""
        later = self.rotated[self.rotated.index(path) + 1 :] if path in self.rotated else self.since()
        later = [other for other in later if other != path]
        following = later[0] if later else self._log
        ranks = [_rank(one, self._log) for one in (path, following) if one in self.rotated]
        if not ranks or not all(-1000 < rank <= 0 for rank in ranks) or path not in self.rotated:
            return following, False
        if not later:  # The newest has the lowest number, unless the numbers count up.
            return following, max(_rank(one, self._log) for one in self.rotated) < -1
        return following, any(abs(a - b) > 1 for a, b in pairwise(ranks))

    def _is_recent(self, path: Path) -> bool:
        seen, known = self.files[path], self._known
        if seen.modified == known.modified:  # Within one tick of the clock, an older file looks as recent.
            return seen.size == known.size or (path.suffix == ".gz" and known.size > 0)
        return seen.modified > known.modified


def _rank(path: Path, log: Path) -> int:
    """Larger for a newer file: dates count up, and small numbers mostly down."""
    number = int(re.sub(r"\D", "", path.name.replace(log.stem, "", 1)) or 0)
    return number if number >= 1000 else -number
