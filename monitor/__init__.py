"""A proactive-safety monitor. The names here are its whole Python API; see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from monitor.api import watch
    from monitor.core.batch import Problem
    from monitor.core.effects import Alert, Blind, Missed, Recovered
    from monitor.core.errors import InputError
    from monitor.core.types import Observation
    from monitor.status.board import Summary

__all__ = [
    "Alert",
    "Blind",
    "InputError",
    "Missed",
    "Observation",
    "Problem",
    "Recovered",
    "Summary",
    "watch",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, because every command imports this package.
    if name not in __all__:
        raise AttributeError(f"module 'monitor' has no attribute {name!r}")
    return getattr(import_module("monitor.core.types" if name == "Observation" else "monitor.api"), name)
