"""Follows a log as it grows, is rotated, is saved again or goes missing, from any position."""

import gzip
import math
import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path

from monitor.core.readings import BadInput, CaughtUp, Item, Outage
from monitor.sources.logs.parser import Parser
from monitor.sources.logs.rotation import UNREADABLE, FileStatus, Folder, holds, open_log
from monitor.sources.logs.settings import CHUNK, POLL

GRACE = 2.0  # Seconds for which a rotation may leave the path empty before that is an outage.
GAP = "lines may have been lost: the log was rotated or rewritten, and a part can't be found"
_REMEMBERED = 1024  # The last bytes read. If they change, the file was truncated, whatever its size.


class FollowedLog:
    def __init__(self, log: Path, parser: Parser, stop: threading.Event) -> None:
        self._log, self._parser, self._stop = log, parser, stop
        self._closing = ExitStack()
        self._opened = False
        self._copied = False  # The open file is a copy, so the log itself may still hold the same lines.
        self._at_end = -math.inf  # When the end of the log was last seen.
        self._last_data = time.monotonic()

    def read(self) -> Iterator[Item]:
        last_seen, reported, caught_up = -GRACE, False, False
        with self._closing:
            while not self._stop.is_set():
                try:
                    if (yield from self._step()):
                        continue
                    if not caught_up and not self._stop.is_set():
                        yield CaughtUp(self._parser.position())
                    last_seen, reported, caught_up = time.monotonic(), False, True
                except OSError as error:
                    if not reported and time.monotonic() - last_seen >= GRACE:
                        reported, caught_up = True, False
                        yield Outage(f"can't read {self._log}: {error.strerror}")
                if self._opened:
                    yield from self._parser.idle(time.monotonic() - self._last_data)
                self._stop.wait(POLL)

    def _step(self) -> Generator[Item, None, bool]:
        """Read what there is, or move to another file. False if there is nothing more to do for now."""
        if not self._opened:
            yield from self._find()
            return True
        try:
            # Until a new log has content, its writer may still write to the old file. So this is asked first.
            log = FileStatus.of(self._log.stat())
        except FileNotFoundError:
            yield from self._drain()
            raise
        if not (yield from self._drain()):
            self._opened = False
            self._stop.wait(POLL)  # An editor that saves in place needs a moment to write it all again.
            return True
        if self._stop.is_set() or log.inode == self._seen().inode:
            return False
        folder = Folder(self._log, self._seen())
        following, gap = folder.after(folder.moved)
        if following == self._log and not log.size:
            return False
        if (folder.files.get(following) or log).inode != following.stat().st_ino:
            return True  # Rotated again just now.
        # A file that was renamed by a rotation is over, even if the next one happens to say the same.
        renamed = folder.moved in folder.rotated and following.name != f"{folder.moved.name}.gz"
        same = holds(following, self._parser.at.cursor) and (self._copied or not renamed)
        yield from self._open(following, same=same, lost=gap)
        return True

    def _find(self) -> Iterator[Item]:
        """Open the log at the start, or else the file in which the cursor lies."""
        known = self._parser.at.file
        if known is None:
            yield from self._open(self._log, same=True)
            return
        folder = Folder(self._log, known)
        if path := folder.find(self._parser.at.cursor):
            yield from self._open(path, same=True)
            self._copied = path not in (folder.moved, self._log)
        else:
            watched = time.monotonic() - self._at_end < GRACE  # Then it was emptied with nothing unread.
            yield from self._open(folder.after(None)[0], same=False, lost=not watched)

    def _open(self, path: Path, *, same: bool, lost: bool = False) -> Iterator[Item]:
        file, parser = open_log(path), self._parser
        self._closing.close()
        self._file, self._path = self._closing.enter_context(file), path
        line = parser.at.cursor.line
        if not same:
            yield from parser.recall(b"")
            yield from parser.next_file()
        parser.rewind()
        parser.at.file, offset = self._seen(), parser.at.cursor.offset
        self._opened, self._copied, self._offset, self._last = True, False, offset, b""
        if lost:
            yield BadInput(f"after line {line}", GAP, parser.position())
        start = file.read(min(offset, CHUNK)) if offset else b""
        if offset:
            file.seek(max(0, offset - _REMEMBERED))
            self._last = file.read(min(offset, _REMEMBERED))
        yield from parser.recall(start)

    def _drain(self) -> Generator[Item, None, bool]:
        """Read to the end. False if the file was truncated."""
        while not self._stop.is_set():
            seen = self._seen()
            try:
                data = self._next_bytes()
            except UNREADABLE as error:
                if self._path.suffix != ".gz":
                    raise
                data, self._path = b"", self._path.with_suffix(".damaged")
                cause = f"lines may have been lost: {error}"
                yield BadInput(self._path.stem, cause, self._parser.position())
            if data is None:
                return False
            if len(data) < CHUNK:
                self._at_end = time.monotonic()
            if not data:
                break
            self._parser.at.file = seen
            yield from self._parser.feed(data)
            self._last_data = time.monotonic()
        return True

    def _next_bytes(self) -> bytes | None:
        if isinstance(self._file, gzip.GzipFile):
            return self._file.read1(CHUNK) if self._path.suffix == ".gz" else b""
        self._file.seek(self._offset - len(self._last))
        data = self._file.read(len(self._last) + CHUNK)
        # An empty file can't show that it was filled, copied and truncated since the last look. Its time can.
        if not data.startswith(self._last) or (not self._offset and self._seen() != self._parser.at.file):
            return None
        fresh, self._last = data[len(self._last) :], data[-_REMEMBERED:]
        self._offset += len(fresh)
        return fresh

    def _seen(self) -> FileStatus:
        return FileStatus.of(os.fstat(self._file.fileno()))
