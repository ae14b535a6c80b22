"""Reads a user's TOML file, however it was saved."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from monitor.core.errors import InputError

MAX_BYTES = 5_000_000

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes")
    try:
        return tomllib.loads(_decode(data))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is not valid TOML: it is nested too deeply") from None


def _decode(data: bytes) -> str:
    for encoding, marks in _MARKS.items():
        if data.startswith(marks):
            return data.decode(encoding)
    if b"\0" in data[:2]:  # UTF-16 with no mark: TOML begins with an ASCII character.
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        # A few accents fit many code pages equally well. Western Windows is then the likeliest.
        matches = from_bytes(data)
        best = matches.best()
        if best is None or any(
            "cp1252" in match.could_be_from_charset and match.chaos <= best.chaos + 0.05 for match in matches
        ):
            return data.decode("cp1252", errors="replace")
        return str(best)
