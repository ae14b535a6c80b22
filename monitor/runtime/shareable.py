"""The part of a config that may be kept beside a result."""

from typing import Any

from monitor.core.secrets import mask_urls
from monitor.runtime.build import build_watcher
from monitor.runtime.config import Config


def config_table(config: Config) -> dict[str, Any]:
    """The sections that bear on a replay, fit for TOML and free of passwords."""
    whole = config.model_copy(update={"trigger": build_watcher(config).trigger}).model_dump(mode="json")
    sections = ("model", "assessor", "trigger", "context", "alerting", "queue", "features", "video")
    return {name: _shareable(whole[name]) for name in sections}


def _shareable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shareable(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_shareable(item) for item in value]
    return mask_urls(value) if isinstance(value, str) else value
