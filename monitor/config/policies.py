"""Reads any policy from its section of the config, where a trigger may be made of further sections."""

from collections.abc import Mapping
from inspect import signature
from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, ValidationError
from pydantic_core import to_jsonable_python

from monitor.config.own import import_class, is_object, load_own, name_of
from monitor.core.errors import explain
from monitor.core.policies.alerting import Alerting, StandardAlerting
from monitor.core.policies.contexts import BudgetContext, Context, KeyFrameContext, LastContext, RecentContext
from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.memory import AutoContext, MemoryContext
from monitor.core.policies.triggers import (
    CombinedTrigger,
    CountTrigger,
    EveryTrigger,
    HeartbeatTrigger,
    IntervalTrigger,
    MeasureTrigger,
    OwnTrigger,
    PauseTrigger,
    Trigger,
)


def _read(section: object, kinds: Mapping[str, type], role: str, *methods: str) -> Any:
    """Build the policy that a section's `kind` names. The first of `kinds` is the default."""
    if not isinstance(section, Mapping) and not is_object(section):
        raise ValueError("must be a table of settings")
    settings = dict(section) if isinstance(section, Mapping) else {"kind": section}
    kind = settings.get("kind", next(iter(kinds)))
    if is_object(kind) or ":" in str(kind):
        return load_own(settings.pop("kind"), settings, role, methods)
    if str(kind) not in kinds:
        raise ValueError(f"kind {kind!r} is none of {', '.join(kinds)}, or package.module:Class")
    try:
        return kinds[str(kind)](**settings)
    except ValidationError as error:
        raise ValueError(explain(error)) from None


def _write(policy: object) -> dict[str, Any]:
    """The section that `_read` would turn back into this policy."""
    if isinstance(policy, OwnTrigger):
        return _write(policy.own) | {"heartbeat": policy.heartbeat}
    settings = policy.model_dump(mode="json") if isinstance(policy, BaseModel) else _attributes(policy)
    if not type(policy).__module__.startswith(("monitor.core.", "monitor.config.")):
        settings["kind"] = name_of(policy)
    return settings


def _attributes(policy: object) -> dict[str, Any]:
    return dict(to_jsonable_python(getattr(policy, "__dict__", {}), fallback=name_of))


def _read_part(section: object) -> Any:
    return _read(section, _TRIGGERS, "a trigger policy", "due_at")


def _read_trigger(section: object) -> Any:
    """A user's trigger gets the heartbeat that ours have. Its class sees that key only if it asks for it."""
    beat = {}
    if isinstance(section, Mapping) and "heartbeat" in section and not _takes_heartbeat(section.get("kind")):
        section = dict(section)
        beat["heartbeat"] = section.pop("heartbeat")
    trigger = _read_part(section)
    if isinstance(trigger, HeartbeatTrigger) and not beat:
        return trigger
    if isinstance(its_own := getattr(trigger, "heartbeat", None), int | float) and its_own > 0:
        beat.setdefault("heartbeat", its_own)
    try:
        return OwnTrigger(own=trigger, **beat)
    except ValidationError as error:
        raise ValueError(explain(error)) from None


def _takes_heartbeat(kind: object) -> bool:
    if isinstance(kind, str) and ":" in kind:
        kind = import_class(kind)
    return "heartbeat" in signature(kind).parameters if isinstance(kind, type) else not is_object(kind)


TriggerSection = Annotated[Trigger, PlainValidator(_read_trigger), PlainSerializer(_write)]
_TriggerPart = Annotated[Trigger, PlainValidator(_read_part), PlainSerializer(_write)]
ContextSection = Annotated[
    Context,
    PlainValidator(lambda section: _read(section, _CONTEXTS, "a context policy", "select", "keep")),
    PlainSerializer(_write),
]
AlertingSection = Annotated[
    Alerting,
    PlainValidator(lambda section: _read(section, _ALERTING, "an alerting policy", "decide")),
    PlainSerializer(_write),
]


class CombinedSection(CombinedTrigger, frozen=True):
    """Its parts are read as sections too."""

    of: tuple[_TriggerPart, ...] = Field(min_length=1)


_TRIGGERS: dict[str, type] = {
    "gate": GateTrigger,
    "every": EveryTrigger,
    "every_n": CountTrigger,
    "interval": IntervalTrigger,
    "motion": MeasureTrigger,
    "scene": MeasureTrigger,
    "risk": MeasureTrigger,
    "pause": PauseTrigger,
    "any": CombinedSection,
    "all": CombinedSection,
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
