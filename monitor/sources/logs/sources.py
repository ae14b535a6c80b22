"""The log sources: a file, a followed file, a named pipe and standard input."""

import hashlib
import os
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, Item, Outage
from monitor.sources.logs import following
from monitor.sources.logs.decoding import Decoder, check_not_binary
from monitor.sources.logs.following import LastBytes, Piece, Signal
from monitor.sources.logs.form import Line, bad_line
from monitor.sources.logs.parser import CHUNK, Parser, insist_on_readings
from monitor.sources.logs.pipes import read_pipe
from monitor.sources.logs.settings import LogSettings

QUIET = 1.5  # Seconds without a byte, after which a diary's open entry is taken as written.


class LogFile:
    """A log in a file or a named pipe. With `follow`, it is read from its start and then as it grows."""

    def __init__(self, path: Path, settings: LogSettings, *, follow: bool = False) -> None:
        self.name = path.stem
        self.live = follow
        self.epoch = str(time.time_ns())
        self._path = path
        self._settings = settings
        self._is_pipe = False
        try:
            mode = path.stat().st_mode
            self._is_pipe = stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)
            if not self._is_pipe:  # A look at a pipe would take its first lines away.
                self._inspect()
        except OSError as error:
            if not (follow and isinstance(error, FileNotFoundError)):
                raise InputError(f"can't read {path}: {error.strerror}") from None
        self.open_ended = self._is_pipe and not follow

    def read(self, stop: threading.Event) -> Iterator[Item]:
        return _read(self._pieces(stop), self._settings, stop, self._path, live=self.live)

    def _inspect(self) -> None:
        with self._path.open("rb") as file:
            check_not_binary(file.read(CHUNK), self._settings.encoding, self._path)
            if not self.live:
                file.seek(0)
                self.epoch = hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def _pieces(self, stop: threading.Event) -> Iterator[Piece]:
        if self._is_pipe:
            while not stop.is_set():
                yield from read_pipe(lambda: self._path.open("rb", buffering=0), stop)
                if not self.live:
                    return
                stop.wait(following.POLL)  # Then wait for its next writer.
        elif self.live:
            yield from following.follow(self._path, stop)
        else:
            with self._path.open("rb") as file:
                while not stop.is_set():
                    data = file.read(CHUNK)
                    if not file.peek(1):
                        yield LastBytes(data)
                        return
                    yield data


class StandardInput:
    """A log that is piped in. Each event is given as soon as its line arrives."""

    def __init__(self, settings: LogSettings) -> None:
        if sys.stdin is None:
            raise InputError("standard input is closed")
        self.name = "stdin"
        self.live = False
        self.open_ended = not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
        self.epoch = str(time.time_ns())
        self._settings = settings

    def read(self, stop: threading.Event) -> Iterator[Item]:
        # Unbuffered, since a thread left waiting in the buffer would hold its lock while Python exits.
        pipe = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        pieces = read_pipe(lambda: nullcontext(pipe), stop)
        return _read(pieces, self._settings, stop, "standard input", live=False)


def _read(
    pieces: Iterator[Piece], settings: LogSettings, stop: threading.Event, name: object, *, live: bool
) -> Iterator[Item]:
    items = _parse(pieces, settings, name, live=live)
    try:
        for item in items if live else insist_on_readings(items, name):
            yield item
            if stop.is_set():
                return
    except OSError as error:
        raise InputError(f"can't read {name}: {error.strerror}") from None
    except InputError:
        if not stop.is_set():  # A log that was stopped before its first event is not an empty one.
            raise


def _parse(pieces: Iterator[Piece], settings: LogSettings, name: object, *, live: bool) -> Iterator[Item]:
    # The parser outlives each file, since a rotated table may not repeat its header, and days go on.
    decoder, parser = Decoder(settings.encoding), Parser(settings)
    last_data: float | None = None
    for piece in pieces:
        if isinstance(piece, Outage):
            yield piece
        elif piece is Signal.IDLE:
            if last_data is not None and time.monotonic() - last_data >= QUIET:
                yield from parser.rest()
        elif piece is Signal.REPLACED:
            yield from map(_cut_off, decoder.end())
            yield from parser.end()
            decoder = Decoder(settings.encoding)
        elif isinstance(piece, LastBytes):
            yield from parser.feed(decoder.feed(piece.data) + decoder.end())
            yield from parser.end()
            decoder = Decoder(settings.encoding)
        else:
            if last_data is None and not live:
                check_not_binary(piece, settings.encoding, name)
            yield from parser.feed(decoder.feed(piece))
            last_data = time.monotonic()


def _cut_off(line: Line | BadInput) -> BadInput:
    if isinstance(line, BadInput):
        return line
    return bad_line(line.number, "the log was replaced before this line was finished")
