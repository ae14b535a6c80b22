"""The config: its sections, its file and its overrides."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from monitor.assess.base import Traits
from monitor.assess.build import traits_of
from monitor.assess.settings import AssessorSettings
from monitor.config.assessing import AssessorSection, ModelSection, names_own
from monitor.config.broker import BrokerSettings
from monitor.config.own import is_object
from monitor.config.policies import AlertingSection, ContextSection, TriggerSection
from monitor.config.web import WebSettings
from monitor.core.errors import InputError, explain
from monitor.core.policies.alerting import StandardAlerting
from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.memory import AutoContext
from monitor.core.policies.triggers import MeasureTrigger, Trigger
from monitor.core.signals.settings import Condition, SignalSettings
from monitor.core.types import Settings
from monitor.core.watcher import QueueSettings
from monitor.journal.settings import JournalSettings
from monitor.models.settings import ModelSettings
from monitor.notify.settings import HeartbeatSettings, Targets
from monitor.perception.settings import DetectorSettings, VideoSettings, Zones
from monitor.sources.logs import LogSettings
from monitor.tomlfile import read_toml

# Where a query costs nothing but a moment, look at whatever moves, and often at what doesn't.
EAGER_TRIGGER = MeasureTrigger(kind="motion", threshold=0.002, heartbeat=3.0)
# The key that may name a user's class, and the keys that are ours and so not its arguments.
_NAMED_BY = {
    "assessor": ("kind", AssessorSettings.model_fields),
    "model": ("name", ModelSettings.model_fields),
}


class FeatureSettings(Settings, frozen=True):
    encoder: bool = False  # Score each observation's risk with the embedded models, for the risk trigger.


class Config(Settings, frozen=True, arbitrary_types_allowed=True):
    """Every setting. See docs/config.md."""

    version: Literal[1] = 1
    model: ModelSection = ModelSettings()
    assessor: AssessorSection = AssessorSettings()
    trigger: TriggerSection | None = None  # None: chosen by what a query costs.
    context: ContextSection = AutoContext()
    alerting: AlertingSection = StandardAlerting()
    queue: QueueSettings = QueueSettings()
    features: FeatureSettings = FeatureSettings()
    video: VideoSettings = VideoSettings()
    zones: Zones = ()
    detector: DetectorSettings = DetectorSettings()
    signals: SignalSettings = SignalSettings()
    logs: LogSettings = Field(default=LogSettings(), validate_default=True)
    conditions: tuple[Condition, ...] = ()
    journal: JournalSettings = JournalSettings()
    notify: Targets = ()
    heartbeat: HeartbeatSettings | None = None
    web: WebSettings = WebSettings()
    broker: BrokerSettings = BrokerSettings()

    @field_validator("logs")
    @classmethod
    def _in_the_homes_zone(cls, logs: LogSettings, info: ValidationInfo) -> LogSettings:
        return logs.in_zone(info.data.get("signals", SignalSettings()).time_zone)

    @property
    def trigger_in_force(self) -> Trigger:
        trigger = self.trigger or (EAGER_TRIGGER if self.traits.free else GateTrigger())
        if isinstance(trigger, GateTrigger) and (cap := self.model.max_calls_per_hour) is not None:
            return trigger.within(cap / self.assessor.calls_per_query)
        return trigger

    @property
    def traits(self) -> Traits:
        """Those of the assessor that is asked first."""
        return traits_of(self.assessor, self.model)

    @property
    def assessed_by(self) -> str:
        """The name to show: the model's, or that of a user's own assessor, which uses none of ours."""
        return self.model.name if self.assessor.own is None else self.assessor.kind


def load_config(path: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a TOML file, if any, and lay dotted keys such as "trigger.kind" over it."""
    table = {} if path is None else read_toml(path)
    assessor = table.get("assessor")
    if path is not None and isinstance(assessor, dict) and isinstance(assessor.get("rules_file"), str):
        assessor["rules_file"] = path.parent / Path(assessor["rules_file"]).expanduser()
    if path is not None and isinstance(table.get("zones"), list):
        _find_examples(table["zones"], path.parent)
    # Kinds first, since a new kind clears its section.
    keyed = {_key_for(key, value): value for key, value in (overrides or {}).items()}
    for key in sorted(keyed, key=lambda key: not key.endswith((".kind", "model.name"))):
        _set(table, key, _copied(keyed[key]))
    if isinstance(broker := table.get("broker"), dict) and "hold" in broker:  # Its key in older configs.
        _set(table, "queue.hold", broker.pop("hold"))
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        raise InputError(f"bad config: {explain(error)}") from None


def _find_examples(zones: list[Any], folder: Path) -> None:
    """A zone's examples, one path or a list of them, are named from the config's folder."""
    for zone in (zone for zone in zones if isinstance(zone, dict)):
        for key in {"safe", "dangerous"} & set(zone):
            named = zone[key] if isinstance(zone[key], list) else [zone[key]]
            zone[key] = [folder.absolute() / Path(n).expanduser() if isinstance(n, str) else n for n in named]


def parse_overrides(pairs: Iterable[str]) -> dict[str, Any]:
    """Read KEY=VALUE pairs. A value is TOML where it can be, and else the text as typed."""
    overrides = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or not key:
            raise InputError("--set takes KEY=VALUE, such as trigger.kind=every")
        try:
            overrides[key] = tomllib.loads(f"value = {text}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            overrides[key] = text
    return overrides


def _key_for(key: str, value: object) -> str:
    """A user's own assessor or model stands for its name, and leaves the rest of the section as it is."""
    whole = isinstance(value, Mapping | AssessorSettings | ModelSettings)
    return f"{key}.{_NAMED_BY[key][0]}" if key in _NAMED_BY and not whole and is_object(value) else key


def _copied(value: object) -> object:
    """Tables are copied, since later keys are set in them. A user's object stays the one they hold."""
    return {key: _copied(item) for key, item in value.items()} if isinstance(value, dict) else value


def _set(table: dict[str, Any], key: str, value: object) -> None:
    *sections, last = key.split(".")
    for section in sections:
        table = table.setdefault(section, {})
        if not isinstance(table, dict):
            raise InputError(f"can't set {key}: {section} is not a section")
    if last == "kind" and sections in (["trigger"], ["context"]) and table.get("kind", value) != value:
        table.clear()  # The file's settings were for another kind of policy.
    if len(sections) == 1 and sections[0] in _NAMED_BY:
        name, known = _NAMED_BY[sections[0]]
        if last == name and names_own(table.get(name)) and table[name] != value:
            for argument in set(table) - set(known):
                del table[argument]
    table[last] = value
