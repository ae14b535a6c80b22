"""Reads a user's TOML file, however it was saved."""

import tomllib
from pathlib import Path
from typing import Any

from monitor.core.errors import InputError
from monitor.encoding import encoding_of

MAX_BYTES = 5_000_000


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes")
    try:
        return tomllib.loads(data.decode(encoding_of(data)))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is not valid TOML: it is nested too deeply") from None
