"""Tells from a log's bytes whether it is text, and in which encoding."""

import codecs
import re

# UTF-32 first, since its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"SQLite format 3\x00")
_SAMPLE = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_ACCENTED_PAIR = re.compile(rb"(?<=[A-Za-z])[\xc0-\xff]{2}(?=[A-Za-z])")
_LEGACY = ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252"]


def evident_encoding(start: bytes, configured: str | None) -> str | None:
    """The encoding that a mark, the config or the pattern of zero bytes shows, if any does."""
    for mark, name in _MARKS.items():
        if start.startswith(mark):
            return name
    if configured:
        return f"{configured}-le" if configured in ("utf-16", "utf-32") else configured
    even, odd = start[0:_SAMPLE:2].count(0), start[1:_SAMPLE:2].count(0)
    if max(even, odd) > max(min(len(start), _SAMPLE) / 8, 4 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def is_binary(start: bytes, configured: str | None) -> bool:
    """Whether a file that starts so is no text. A few damaged lines don't make it binary."""
    if start.startswith(_SIGNATURES):
        return True
    # A log that is truncated under its writer starts with a run of zero bytes.
    encoding = evident_encoding(start, configured) or "latin-1"
    text = start[:_SAMPLE].decode(encoding, "replace").lstrip("\0")
    damaged = [line for line in text.split("\n") if _CONTROL.search(line)]
    return sum(map(len, damaged)) > len(text) / 2 and len(_CONTROL.findall(text)) > len(text) / 20


def guess_encoding(lines: list[bytes]) -> str:
    """The likeliest encoding of some lines that are not plain ASCII."""
    others = [line for line in lines if not _decodes(line, "utf-8")]
    if len(others) <= len(lines) / 2:
        return "utf-8"
    sample = b"\n".join(others)[: 16 * _SAMPLE]
    # Statistics fail on a line or two of mostly English, so the two common cases are told by their shape:
    # Western accents stand alone among ASCII letters, and Chinese takes pairs of high bytes.
    runs = set(_HIGH_RUN.findall(sample))  # Each once, so that a ruled line does not outvote the text.
    western = sum(len(run) == 1 for run in runs) + len(set(_ACCENTED_PAIR.findall(sample)))
    may_be_chinese = all(_decodes(line, "gb18030") for line in others[:20])
    if western >= 0.7 * len(runs) and (_decodes(sample, "cp1252") or not may_be_chinese):
        return "cp1252"
    pairs = [run for run in runs if len(run) > 1]
    common = sum(len(run) for run in pairs if _decodes(run, "gb2312"))
    if may_be_chinese and common >= 0.7 * sum(map(len, pairs)):
        return "gb18030"
    from charset_normalizer import from_bytes  # Slow to import, and seldom needed.

    best = from_bytes(sample, cp_isolation=_LEGACY).best()
    return best.encoding if best else "cp1252"


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeError:
        return False
    return True
