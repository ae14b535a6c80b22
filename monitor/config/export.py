"""The part of a config that may be kept beside a result."""

import re
from typing import Any

from monitor.config.settings import Config
from monitor.core.secrets import mask_urls

_SECRET = re.compile(r"api_?key|(^|_)(token|secret|password)$", re.IGNORECASE)  # A user's class may take one.


def config_table(config: Config) -> dict[str, Any]:
    """The sections that bear on a replay, fit for TOML and free of passwords."""
    whole = config.model_copy(update={"trigger": config.trigger_in_force}).model_dump(mode="json")
    sections: tuple[str, ...] = (
        "model",
        "assessor",
        "trigger",
        "context",
        "alerting",
        "queue",
        "features",
        "video",
    )
    sections += ("zones", "detector") if config.zones else ()
    sections += ("conditions",) if config.conditions else ()
    sections += ("signals",) if config.signals.model_fields_set else ()
    return {name: _without_secrets(whole[name]) for name in sections}


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        kept = (key for key, item in value.items() if item is not None and not _SECRET.search(key))
        return {key: _without_secrets(value[key]) for key in kept}
    if isinstance(value, list):
        return [_without_secrets(item) for item in value]
    return mask_urls(value) if isinstance(value, str) else value
