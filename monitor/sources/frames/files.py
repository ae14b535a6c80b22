"""What a file's name and bytes tell without decoding it: its kind, its identity, whether it is whole."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

_PICTURE_SUFFIX = re.compile(r"\.(avif|bmp|heic|jfif|jpe?g|p[gp]m|png|svgz?|tiff?|webp)")
_VIDEO_SUFFIX = re.compile(
    r"\.(3gp|asf|avi|dav|flv|gif|h?26[45]|hevc|m2?ts|m4v|mjpe?g|mkv|mov|mp4|mpe?g|ogv|ts|webm|wmv|y4m)"
)
_PICTURE_START = re.compile(rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP", re.DOTALL)
_SVG_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:<[?!][^>]*+>\s*+)*+<svg")
_MP4_START = re.compile(rb"\0...(ftyp|moov|mdat|wide)", re.DOTALL)
_AVI_START = re.compile(rb"RIFF....AVI ", re.DOTALL)
_MATROSKA_START = re.compile(rb"\x1a\x45\xdf\xa3")
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"

_BLOCK = 1 << 18
_BLOCKS = 16


def kind_by_name(path: Path) -> Literal["picture", "video"] | None:
    suffix = path.suffix.lower()
    return (
        "video"
        if _VIDEO_SUFFIX.fullmatch(suffix)
        else "picture"
        if _PICTURE_SUFFIX.fullmatch(suffix)
        else None
    )


def media_kind(path: Path) -> Literal["picture", "video"] | None:
    """Tell pictures and videos from other files, by suffix or else by their first bytes."""
    if kind := kind_by_name(path):
        return kind
    if not path.is_file():
        return None  # Looking into a pipe would eat its first bytes.
    with path.open("rb") as file:
        start = file.read(1024)
    if any(pattern.match(start) for pattern in (_MP4_START, _AVI_START, _MATROSKA_START)):
        return "video"
    return "picture" if starts_like_a_picture(start) or _SVG_START.match(start) else None


def starts_like_a_picture(data: bytes) -> bool:
    return _PICTURE_START.match(data) is not None


def fingerprint(paths: Iterable[Path]) -> str:
    """Hash the files' content. Of a large file only evenly spaced blocks, so that watching starts at once."""
    digest = hashlib.sha256()
    for path in paths:
        # A file that can't be read is reported when its turn comes.
        with suppress(OSError), path.open("rb") as file:
            size = path.stat().st_size
            digest.update(size.to_bytes(8))
            for offset in range(0, size, max(_BLOCK, size // _BLOCKS)):
                file.seek(offset)
                digest.update(file.read(_BLOCK))
    return digest.hexdigest()[:16]


def is_cut_short(path: Path) -> bool | None:
    """Whether a video holds fewer bytes than its container says. None where the container doesn't say.

    Counting frames can't tell: a whole file that was trimmed, or whose sound outlasts its picture, also
    gives fewer than it lists.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(256)
        if _MP4_START.match(start):
            return _mp4_length(file, size) > size
        if start.startswith(b"GIF8"):
            file.seek(max(0, size - 64))
            return b"\0;" not in file.read()  # Its trailer.
    if start[:1] == start[188:189] == b"G" and size % 188:  # MPEG-TS comes in whole packets.
        return True
    if _AVI_START.match(start):
        stated = int.from_bytes(start[4:8], "little")
        return None if stated == 0xFFFFFFFF else stated + 8 > size
    if _MATROSKA_START.match(start) and (field := start.partition(_MATROSKA_SEGMENT)[2]):
        width = 9 - field[0].bit_length()  # The leading zeros give the number's own length.
        unknown = (1 << 7 * width) - 1
        stated = int.from_bytes(field[:width]) & unknown
        return None if stated == unknown else len(start) - len(field) + width + stated > size
    return None


def ends_in_zeros(path: Path) -> bool:
    """An interrupted download or a power cut leaves a file of full length whose end was never written."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1024))
        return not any(file.read())


def _mp4_length(file: BinaryIO, size: int) -> int:
    end = 0
    while end + 8 <= size:
        file.seek(end)
        header = file.read(16)
        length = int.from_bytes(header[:4])
        if length == 1:
            length = int.from_bytes(header[8:])
        if length < 8 or header[4:8] not in (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"sidx"):
            break  # A box that runs to the end, or a phone maker's own trailer.
        end += length
    return end
