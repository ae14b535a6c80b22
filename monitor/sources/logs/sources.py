"""The log sources: a file, a followed file, a named pipe, standard input, and text in memory."""

import hashlib
import io
import os
import stat
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import IO, TypeVar

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, CaughtUp, Item, Reading, is_bare
from monitor.sources.logs.following import FollowedLog
from monitor.sources.logs.form import Parsed
from monitor.sources.logs.ordering import in_order, is_out_of_order
from monitor.sources.logs.parser import Parser
from monitor.sources.logs.pipes import read_pipe
from monitor.sources.logs.settings import CHUNK, POLL, LogSettings
from monitor.sources.logs.splitting import check_not_binary

_PEEK = 200  # Events.
AnyItem = TypeVar("AnyItem", bound=Item)


class LogFile:
    """A log in a file or a named pipe. With `follow`, it is read from its start and then as it grows."""

    def __init__(self, path: Path, settings: LogSettings, *, follow: bool = False) -> None:
        self.name, self.live, self.epoch = path.stem, follow, str(time.time_ns())
        self._path, self._settings = path, settings
        self._is_pipe = path.is_fifo() or path.is_char_device()
        self.open_ended = self._is_pipe and not follow
        self._position: str | None = None
        if follow and not self._is_pipe:
            self.key = str(path.absolute())  # Only with this is it `Resumable`.
        try:
            if not self._is_pipe:  # A look at a pipe would take its first lines away.
                with path.open("rb") as file:
                    check_not_binary(file.read(CHUNK), settings.encoding, path)
                    if not follow:
                        file.seek(0)
                        self.epoch = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        except OSError as error:
            if not (follow and isinstance(error, FileNotFoundError)):
                raise InputError(f"can't read {path}: {error.strerror}") from None

    def begins_with_prose(self) -> bool:
        """Whether its start holds more than signals. A followed log that is still empty is taken to."""
        if self._is_pipe:
            return False
        try:
            with self._path.open("rb") as file:
                return prose_at_start(_read_all(file, Parser(self._settings)), if_empty=True)
        except (OSError, InputError):
            return True

    def resume(self, position: str) -> None:
        self._position = position

    def read(self, stop: threading.Event) -> Iterator[Item]:
        return _checked(self._items(stop), self._path, stop)

    def _items(self, stop: threading.Event) -> Iterator[Item]:
        try:
            parser = Parser(self._settings, self._path, self._position)
        except ValueError:
            parser = Parser(self._settings, self._path)
            yield BadInput("its start", "the saved position can't be read, so lines may be lost or repeated")
        if self._is_pipe and self.live:
            yield CaughtUp()
            while not stop.wait(POLL):  # One writer after another.
                yield from read_pipe(lambda: self._path.open("rb", buffering=0), parser, stop, live=True)
        elif self._is_pipe:
            yield from read_pipe(lambda: self._path.open("rb", buffering=0), parser, stop)
        elif self.live:
            yield from FollowedLog(self._path, parser, stop).read()
        else:
            with self._path.open("rb") as file:
                yield from _sorted(file, parser)


class StandardInput:
    """A log that is piped in. Each event is given as soon as its line arrives."""

    def __init__(self, settings: LogSettings) -> None:
        if sys.stdin is None:
            raise InputError("standard input is closed")
        self.name, self.live, self.epoch = "stdin", False, str(time.time_ns())
        self.open_ended = not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
        self._settings = settings

    def read(self, stop: threading.Event) -> Iterator[Item]:
        # Unbuffered, since a thread left waiting in the buffer would hold its lock while Python exits.
        file, parser = (
            getattr(sys.stdin.buffer, "raw", sys.stdin.buffer),
            Parser(self._settings, "standard input"),
        )
        items = (
            read_pipe(lambda: nullcontext(file), parser, stop) if self.open_ended else _sorted(file, parser)
        )
        return _checked(items, parser.name, stop)


def parse_text(text: str, settings: LogSettings | None = None) -> Iterator[Parsed]:
    """Read a log that is held in memory. Raises InputError if none of it can be read."""
    file = io.BytesIO(text.encode("utf-8-sig", "surrogatepass"))
    return _checked(_sorted(file, Parser(settings or LogSettings())), "the log", threading.Event())


def prose_at_start(items: Iterable[Item], *, if_empty: bool) -> bool:
    """Whether the first events hold more than signals, and so will need a model."""
    readings = [item for item in islice(items, _PEEK) if isinstance(item, Reading)]
    return not all(is_bare(one.text, one.entity, one.state) for one in readings) if readings else if_empty


def _sorted(file: IO[bytes], parser: Parser) -> Iterator[Parsed]:
    """Looks the file over first, so that one that is in order needs no memory."""
    start = file.tell()
    out_of_order = is_out_of_order(file, parser.settings)
    file.seek(start)
    yield from in_order(_read_all(file, parser)) if out_of_order else _read_all(file, parser)


def _read_all(file: IO[bytes], parser: Parser) -> Iterator[Parsed]:
    data = file.read(CHUNK)
    if parser.name:
        check_not_binary(data, parser.settings.encoding, parser.name)
    while data:
        following = file.read(CHUNK)
        yield from parser.feed(data, last=not following)
        data = following


def _checked(items: Iterator[AnyItem], name: object, stop: threading.Event) -> Iterator[AnyItem]:
    """Pass items on until told to stop. Raises InputError if they end and none was a reading."""
    read, cause = False, ""
    try:
        for item in items:
            read = read or isinstance(item, Reading)
            if not cause and isinstance(item, BadInput):
                cause = f" that can be read ({item.place}: {item.cause})"
            yield item
            if stop.is_set():
                return
    except OSError as error:
        raise InputError(f"can't read {name}: {error.strerror}") from None
    if not (read or stop.is_set()):
        raise InputError(f"{name} holds no events{cause}")
