"""Cuts a file's bytes, which arrive in any pieces, into lines of text."""

import codecs
import re
import zlib
from dataclasses import dataclass
from statistics import mode

from monitor.core.errors import InputError
from monitor.encoding import encoding_of
from monitor.sources.logs.settings import MAX_LINE, TOO_LONG

_SURROGATE = re.compile("[\ud800-\udfff]")
_PADDING = "\r\n\ufeff\0\x1a"  # Also marks of joined files, the hole in a truncated one, and DOS's end.
_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"SQLite format 3\x00")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_WIDE = ("utf-16", "utf-32")


def check_text(text: str) -> str:
    """Refuse what can't be stored or sent as text."""
    if "\0" in text or (not text.isascii() and _SURROGATE.search(text)):
        raise InputError("holds a zero byte or a lone surrogate, which is not text")
    return text


def check_not_binary(start: bytes, encoding: str | None, name: object) -> None:
    """Refuse a file that starts so, if it is no text. A few damaged lines don't make it binary."""
    text = start[:4096].decode(_evident(start, encoding) or "latin-1", "replace").lstrip("\0")
    damaged = sum(len(line) for line in text.split("\n") if _CONTROL.search(line))
    if start.startswith(_SIGNATURES) or (
        damaged > len(text) / 2 and len(_CONTROL.findall(text)) > len(text) / 20
    ):
        raise InputError(f"{name} is a binary file, not a text log; save it as CSV, JSON Lines or plain text")


def _evident(start: bytes, configured: str | None) -> str | None:
    """The encoding, if a file's start settles it, by a name that can decode a line from its midst."""
    found = encoding_of(start[:4096])
    name = found if found.startswith((*_WIDE, "utf-8-sig")) else configured
    if name in _WIDE:
        return name + ("-be" if start.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le")
    return name and name.removesuffix("-sig")


@dataclass(slots=True)
class FileProgress:
    """How far one file has been read."""

    offset: int = 0
    crc: int = 0  # Of all bytes before the offset. It knows the file again under any name.
    line: int = 0
    after_cr: bool = False
    given: int = 0  # Bytes of the next line that were read before it had an ending.
    too_long: bool = False  # The offset lies within a line that has been refused.
    encoding: str | None = None


class Splitter:
    """Splits at LF, CRLF or CR. Each line is decoded alone, so a damaged one spoils no other."""

    def __init__(self, cursor: FileProgress, configured: str | None) -> None:
        self.cursor = cursor
        self.held = b""  # A line that has no ending yet.
        self._configured = configured
        self._ends = (b"\r", b"\n")

    def split(self, data: bytes, *, last: bool) -> list[bytes]:
        """The lines that are now whole, with their endings. Each is then handed to `text` and `advance`."""
        data, cursor, lines, start = self.held + data, self.cursor, [], 0
        if not cursor.offset:
            cursor.encoding = _evident(data, self._configured)
        if cursor.encoding and cursor.encoding.startswith(_WIDE):
            self._ends = ("\r".encode(cursor.encoding), "\n".encode(cursor.encoding))
        cr, lf = self._ends
        if len(lf) == 1:
            lines = data[: (start := max(data.rfind(cr), data.rfind(lf)) + 1)].splitlines(keepends=True)
        else:
            for end in re.finditer(b"%b(?:%b)?|%b" % (cr, lf, lf), data):
                if end.start() % len(lf) == 0:
                    lines.append(data[start : (start := end.end())])
        self.held = data[start:]
        if self.held and (last or len(self.held) > (MAX_LINE + 1) * len(lf)):
            cut = len(self.held) - (0 if last else len(self.held) % len(lf))
            lines.append(self.held[:cut])
            self.held = self.held[cut:]
        return lines

    def text(self, line: bytes, others: list[bytes]) -> str | InputError:
        """A line's words. Up to the first that is not ASCII, a file reads the same in any narrow encoding."""
        cursor = self.cursor
        if len(line) > MAX_LINE and len(line.strip(b"\0\r\n")) > MAX_LINE * len(self._ends[0]):
            return InputError(TOO_LONG)
        if not (cursor.encoding or line.isascii()):
            telling = [re.findall(rb"\S*[\x80-\xff]\S*", other[:999]) for other in others]
            cursor.encoding = mode([encoding_of(b" ".join(t)) for t in [*filter(None, telling), [line]][:15]])
        try:
            return check_text(line.decode(cursor.encoding or "ascii").strip(_PADDING).replace("\xa0", " "))
        except UnicodeError:
            return InputError(f"not valid {cursor.encoding}; set logs.encoding if the log has another")
        except InputError as error:
            return error

    def advance(self, line: bytes) -> int | None:
        """Move past a line and give its number, or None if it holds nothing new."""
        cursor, (cr, lf) = self.cursor, self._ends
        goes_on = cursor.too_long or (cursor.after_cr and line == lf)
        known = goes_on or (cursor.given and len(line.removesuffix(lf).removesuffix(cr)) <= cursor.given)
        cursor.offset += len(line)
        cursor.crc = zlib.crc32(line, cursor.crc)
        cursor.line += not goes_on
        cursor.after_cr, cursor.given = line.endswith(cr), 0
        cursor.too_long = not line.endswith(self._ends) and (cursor.too_long or bool(line.strip(b"\0")))
        return None if known else cursor.line
