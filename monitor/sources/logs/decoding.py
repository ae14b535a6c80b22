"""Turns pieces of a log, cut anywhere, into numbered lines of text."""

import codecs
import re

from monitor.core.errors import InputError
from monitor.core.readings import BadInput
from monitor.sources.logs.encoding import evident_encoding, guess_encoding, is_binary
from monitor.sources.logs.form import Line, bad_line
from monitor.sources.logs.settings import MAX_LINE, TOO_LONG

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_PADDING = "\ufeff\0\x1a"  # Marks of joined files, the hole in a truncated one, and DOS's end of file.


def check_text(text: str) -> str:
    """Refuse what can't be stored or sent as text."""
    if _NOT_TEXT.search(text):
        raise InputError("holds a zero byte or a lone surrogate, which is not text")
    return text


def check_not_binary(start: bytes, encoding: str | None, name: object) -> None:
    if is_binary(start, encoding):
        raise InputError(f"{name} is a binary file, not a text log; save it as CSV, JSON Lines or plain text")


class Splitter:
    """Splits text at LF, CRLF or CR, holding no more than the limit of an unfinished line."""

    def __init__(self) -> None:
        self._number = 0
        self._held = ""
        self._after_cr = False

    def feed(self, text: str) -> list[Line]:
        if not text:
            return []
        fresh = text.removeprefix("\n") if self._after_cr else text
        self._after_cr = text.endswith("\r")
        parts = fresh.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        parts[0] = self._held + parts[0] if len(self._held) <= MAX_LINE else self._held
        self._held = parts.pop().lstrip("\0")
        lines = [Line(number, part) for number, part in enumerate(parts, self._number + 1)]
        self._number += len(lines)
        return lines

    def end(self) -> list[Line]:
        """The last line, if it has no ending."""
        return self.feed("\n") if self._held else []


def checked(line: Line) -> Line | BadInput:
    """A line without its padding, or why it can't be read."""
    if len(line.text) > MAX_LINE:
        return bad_line(line.number, TOO_LONG)
    try:
        return Line(line.number, check_text(line.text.strip(_PADDING)))
    except InputError as error:
        return bad_line(line.number, error)


class Decoder:
    """Decodes one file. Each line is decoded alone, so a damaged one spoils no other."""

    def __init__(self, configured: str | None) -> None:
        self._encoding = configured
        self._start = b""
        self._wide = False
        self._decoder: codecs.IncrementalDecoder | None = None
        self._splitter = Splitter()

    def feed(self, data: bytes) -> list[Line | BadInput]:
        if self._decoder is None:
            self._start += data
            if len(self._start) < 4 and b"\n" not in self._start:
                return []  # Perhaps half a byte-order mark.
            return self._begin()
        return self._decode(self._splitter.feed(self._decoder.decode(data)))

    def end(self) -> list[Line | BadInput]:
        """What follows the last line ending."""
        lines = self._begin() if self._decoder is None else []
        return lines + self._decode(self._splitter.end())

    def _begin(self) -> list[Line | BadInput]:
        self._encoding = evident_encoding(self._start, self._encoding)
        self._wide = (self._encoding or "").startswith(("utf-16", "utf-32"))
        # Latin-1 keeps each byte as it is, so lines can be split before their encoding is known.
        outer = self._encoding if self._encoding and self._wide else "latin-1"
        self._decoder = codecs.getincrementaldecoder(outer)("replace")
        return self.feed(self._start)

    def _decode(self, lines: list[Line]) -> list[Line | BadInput]:
        if self._wide:
            return [self._damaged(line) if "\ufffd" in line.text else checked(line) for line in lines]
        # Until a line shows the encoding, all were ASCII, which reads the same in any.
        if self._encoding is None and (
            sample := [line.text.encode("latin-1") for line in lines if not line.text.isascii()]
        ):
            self._encoding = guess_encoding(sample)
        return [self._decode_line(line) for line in lines]

    def _decode_line(self, line: Line) -> Line | BadInput:
        if line.text.isascii() or len(line.text) > MAX_LINE:
            return checked(line)
        data = line.text.encode("latin-1")
        # Western text is all but never valid UTF-8, so one stray byte can't garble the lines after it.
        for encoding in ("utf-8", "cp1252") if self._encoding == "cp1252" else (self._encoding or "utf-8",):
            try:
                return checked(Line(line.number, data.decode(encoding)))
            except UnicodeError:
                continue
        return self._damaged(line)

    def _damaged(self, line: Line) -> BadInput:
        return bad_line(line.number, f"not valid {self._encoding}; set logs.encoding if the log has another")
