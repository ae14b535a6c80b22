"""The config: its sections, its file and its overrides."""

import copy
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from monitor.assess.settings import AssessorSettings
from monitor.config.broker import BrokerSettings
from monitor.config.policies import AlertingSection, ContextSection, TriggerSection
from monitor.config.web import WebSettings
from monitor.core.errors import InputError, explain
from monitor.core.policies.alerting import StandardAlerting
from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.memory import AutoContext
from monitor.core.policies.triggers import MeasureTrigger, Trigger
from monitor.core.types import Settings
from monitor.core.watcher import QueueSettings
from monitor.journal.settings import JournalSettings
from monitor.models.settings import ModelSettings
from monitor.notify.settings import Targets
from monitor.perception.settings import VideoSettings
from monitor.sources.logs import LogSettings
from monitor.tomlfile import read_toml

# An embedded query costs nothing but a moment, so it looks at whatever moves, and often at what doesn't.
EMBEDDED_TRIGGER = MeasureTrigger(kind="motion", threshold=0.002, heartbeat=3.0)


class FeatureSettings(Settings, frozen=True):
    encoder: bool = False  # Score each observation's risk with the embedded models, for the risk trigger.


class Config(Settings, frozen=True, arbitrary_types_allowed=True):
    """Every setting. See docs/config.md."""

    version: Literal[1] = 1
    model: ModelSettings = ModelSettings()
    assessor: AssessorSettings = AssessorSettings()
    trigger: TriggerSection | None = None  # None: chosen by what a query costs.
    context: ContextSection = AutoContext()
    alerting: AlertingSection = StandardAlerting()
    queue: QueueSettings = QueueSettings()
    features: FeatureSettings = FeatureSettings()
    video: VideoSettings = VideoSettings()
    logs: LogSettings = LogSettings()
    journal: JournalSettings = JournalSettings()
    notify: Targets = ()
    web: WebSettings = WebSettings()
    broker: BrokerSettings = BrokerSettings()

    @property
    def trigger_in_force(self) -> Trigger:
        return self.trigger or (EMBEDDED_TRIGGER if self.model.embedded else GateTrigger())


def load_config(path: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a TOML file, if any, and lay dotted keys such as "trigger.kind" over it."""
    table = {} if path is None else read_toml(path)
    assessor = table.get("assessor")
    if path is not None and isinstance(assessor, dict) and isinstance(assessor.get("rules_file"), str):
        assessor["rules_file"] = path.parent / Path(assessor["rules_file"]).expanduser()
    # Kinds first, since a new kind clears its section.
    for key, value in sorted((overrides or {}).items(), key=lambda item: not item[0].endswith(".kind")):
        _set(table, key, copy.deepcopy(value))
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        raise InputError(f"bad config: {explain(error)}") from None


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


def _set(table: dict[str, Any], key: str, value: object) -> None:
    *sections, last = key.split(".")
    for section in sections:
        table = table.setdefault(section, {})
        if not isinstance(table, dict):
            raise InputError(f"can't set {key}: {section} is not a section")
    if last == "kind" and sections in (["trigger"], ["context"]) and table.get("kind", value) != value:
        table.clear()  # The file's settings were for another kind of policy.
    table[last] = value
