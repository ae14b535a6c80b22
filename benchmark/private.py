"""Files that only their owner can read. A run quotes its data, which may be a home's recording."""

from pathlib import Path

from monitor.core.errors import InputError


def create_private(path: Path) -> None:
    """Makes the file if it is absent, and its folder likewise. Raises OSError."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)


def write_private(path: Path, content: str | bytes) -> None:
    """Whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        create_private(partial)
        partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from None
