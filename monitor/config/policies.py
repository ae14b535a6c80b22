"""Reads any policy from its section of the config, where a trigger may be made of further sections."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, ValidationError

from monitor.core.errors import explain
from monitor.core.policies.alerting import Alerting, StandardAlerting
from monitor.core.policies.contexts import BudgetContext, Context, KeyFrameContext, LastContext, RecentContext
from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.memory import AutoContext, MemoryContext
from monitor.core.policies.triggers import (
    CountTrigger,
    EveryTrigger,
    HeartbeatTrigger,
    IntervalTrigger,
    MeasureTrigger,
    PauseTrigger,
    Trigger,
)
from monitor.core.types import Observation


def _read(section: object, kinds: Mapping[str, type], protocol: type) -> Any:
    """Build the policy that a section's `kind` names. The first of `kinds` is the default."""
    if isinstance(section, protocol):
        return section
    if not isinstance(section, Mapping):
        raise ValueError("must be a table of settings")
    settings = dict(section)
    kind = str(settings.get("kind", next(iter(kinds))))
    if kind in kinds:
        policy_class = kinds[kind]
    elif ":" in kind:
        policy_class = _import_class(kind)
        del settings["kind"]
    else:
        raise ValueError(f"kind {kind!r} is none of {', '.join(kinds)}, or package.module:Class")
    try:
        policy = policy_class(**settings)
    except ValidationError as error:
        raise ValueError(explain(error)) from None
    except TypeError as error:
        raise ValueError(f"{kind}: {error}") from None
    if not isinstance(policy, protocol):
        raise ValueError(f"{kind} lacks the methods of a {protocol.__name__.lower()} policy")
    return policy


def _import_class(path: str) -> Any:
    module, _, name = path.partition(":")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"can't load {path}: {error}") from None


def _write(policy: object) -> dict[str, Any]:
    """The section that `_read` would turn back into this policy."""
    settings = policy.model_dump(mode="json") if isinstance(policy, BaseModel) else dict(vars(policy))
    if not type(policy).__module__.startswith("monitor.core."):
        settings["kind"] = f"{type(policy).__module__}:{type(policy).__qualname__}"
    return settings


TriggerSection = Annotated[
    Trigger, PlainValidator(lambda section: _read(section, _TRIGGERS, Trigger)), PlainSerializer(_write)
]
ContextSection = Annotated[
    Context, PlainValidator(lambda section: _read(section, _CONTEXTS, Context)), PlainSerializer(_write)
]
AlertingSection = Annotated[
    Alerting, PlainValidator(lambda section: _read(section, _ALERTING, Alerting)), PlainSerializer(_write)
]


class CombinedTrigger(HeartbeatTrigger, frozen=True, arbitrary_types_allowed=True):
    """Ask when any of several triggers would, or once all of them would."""

    kind: Literal["any", "all"] = "any"
    of: tuple[TriggerSection, ...] = Field(min_length=1)

    def opens_at(self, unseen: Sequence[Observation], last_query: float) -> float | None:
        times = [due for part in self.of if (due := part.due_at(unseen, last_query)) is not None]
        if self.kind == "any":
            return min(times, default=None)
        return max(times) if len(times) == len(self.of) else None


_TRIGGERS: dict[str, type] = {
    "gate": GateTrigger,
    "every": EveryTrigger,
    "every_n": CountTrigger,
    "interval": IntervalTrigger,
    "motion": MeasureTrigger,
    "scene": MeasureTrigger,
    "risk": MeasureTrigger,
    "pause": PauseTrigger,
    "any": CombinedTrigger,
    "all": CombinedTrigger,
}
_CONTEXTS: dict[str, type] = {
    "auto": AutoContext,
    "last_n": LastContext,
    "last_seconds": RecentContext,
    "budget": BudgetContext,
    "key_frames": KeyFrameContext,
    "memory": MemoryContext,
}
_ALERTING: dict[str, type] = {"standard": StandardAlerting}
