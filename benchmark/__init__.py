"""Replays data sets through the monitor and scores the result. See docs/research.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchmark.api import WaitingError, load, read, replay, sweep, table

__all__ = ["WaitingError", "load", "read", "replay", "sweep", "table"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that a command loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'benchmark' has no attribute {name!r}")
    return getattr(import_module("benchmark.api"), name)
