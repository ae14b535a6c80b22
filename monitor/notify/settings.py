"""The config's [[notify]] sections, one for each target, and its [heartbeat]."""

import os
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr

from monitor.core.errors import InputError
from monitor.core.types import SEVERITIES, Settings, Severity, rank
from monitor.journal.settings import short_digest

Name = Annotated[str, Field(pattern=r"^[\w .-]{1,40}$")]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=100)]


def reveal(value: SecretStr) -> str:
    """The text, with each ${NAME} replaced by that environment variable."""

    def variable(found: re.Match[str]) -> str:
        if not (text := os.environ.get(found[1], "").strip()):
            raise InputError(f"the environment variable {found[1]} is not set")
        return text

    return re.sub(r"\$\{(\w+)\}", variable, value.get_secret_value())


class HeartbeatSettings(Settings, frozen=True, hide_input_in_errors=True):
    url: SecretStr
    seconds: Seconds = 60.0


class _Target(Settings, frozen=True, hide_input_in_errors=True):
    name: Name
    url: SecretStr
    min_severity: Severity = "advisory"
    blind: bool = True  # Also tell when a stream goes blind, and when it recovers.
    picture: bool = True  # Send the alert's newest evidence frame.
    seen: bool = True  # Quote the log events that are its evidence.
    # For a critical alert that nobody has answered. A target with `after` hears of nothing else.
    after: Seconds | None = None  # Until this target is told.
    repeat_after: Seconds | None = None  # Until it is told again.
    repeats: int = Field(default=1, ge=1, le=1000)  # How often.

    @property
    def severities(self) -> tuple[Severity, ...]:
        return SEVERITIES[rank(self.min_severity) :]

    def key(self) -> str:
        """Its identity in the journal. Only the last part changes with a port or a path: see `host_key`."""
        url = reveal(self.url)
        host = re.sub(r"^.*@|[:/?].*", "", url.partition("://")[2].partition("?")[0])
        address = re.sub(r":[^:/]*@", "@", url) + getattr(self, "topic", "")  # Without the password.
        return f"{self.name}:{short_digest(host)}:{short_digest(address)}"


class AppriseTarget(_Target, frozen=True):
    kind: Literal["apprise"]
    name: Name = "apprise"


class WebhookTarget(_Target, frozen=True):
    kind: Literal["webhook"]
    name: Name = "webhook"
    secret: SecretStr = Field(min_length=1)  # Signs each request.
    picture: bool = False


class MqttTarget(_Target, frozen=True):
    kind: Literal["mqtt"]
    name: Name = "mqtt"
    topic: Topic = "proactive-monitor"  # What every topic begins with.
    discovery: Topic | Literal[False] = "homeassistant"  # Home Assistant's discovery prefix.


Target = Annotated[AppriseTarget | WebhookTarget | MqttTarget, Field(discriminator="kind")]


def _named_apart(targets: tuple[Target, ...]) -> tuple[Target, ...]:
    names = [target.name for target in targets]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two targets are named {twice[0]}: give each its own name")
    return targets


Targets = Annotated[tuple[Target, ...], Field(max_length=32), AfterValidator(_named_apart)]
