"""A proactive-safety monitor. The names here are its whole Python API; see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from monitor.api import watch
    from monitor.core.effects import Alert, Blind, Missed, Recovered
    from monitor.core.errors import InputError, Problem
    from monitor.core.policies.alerting import AlertingState, Decision
    from monitor.core.types import Assessment, Hazard, Observation, Query, Usage
    from monitor.models.base import ModelError, Reply, Request
    from monitor.status.status import Summary

__all__ = [
    "Alert",
    "AlertingState",
    "Assessment",
    "Blind",
    "Decision",
    "Hazard",
    "InputError",
    "Missed",
    "ModelError",
    "Observation",
    "Problem",
    "Query",
    "Recovered",
    "Reply",
    "Request",
    "Summary",
    "Usage",
    "watch",
]
# Where the types are that a user's own class needs. Importing them must not import the engine.
_LIGHT = {
    **dict.fromkeys(("Assessment", "Hazard", "Observation", "Query", "Usage"), "monitor.core.types"),
    **dict.fromkeys(("AlertingState", "Decision"), "monitor.core.policies.alerting"),
    **dict.fromkeys(("ModelError", "Reply", "Request"), "monitor.models.base"),
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, because every command imports this package.
    if name not in __all__:
        raise AttributeError(f"module 'monitor' has no attribute {name!r}")
    return getattr(import_module(_LIGHT.get(name, "monitor.api")), name)
