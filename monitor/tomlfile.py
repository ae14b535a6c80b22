"""Reads a user's TOML file, however it was saved."""

import re
import tomllib
from pathlib import Path
from typing import Any

from monitor.core.errors import InputError
from monitor.encoding import encoding_of

MAX_BYTES = 5_000_000
MAX_KEY_PARTS = 64  # tomllib's memory grows with the square of a dotted key's parts.
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_PART}){{{MAX_KEY_PARTS}}}", re.M)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes")
    try:
        text = data.decode(encoding_of(data)).replace("\xa0", " ")  # As pasted from a web page.
        if _LONG_KEY.search(text):
            raise ValueError(f"a key has more than {MAX_KEY_PARTS} parts")
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is not valid TOML: it is nested too deeply") from None
