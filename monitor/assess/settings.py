"""The [assessor] section of the config."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from monitor.core.types import Settings


class AssessorSettings(Settings, frozen=True):
    kind: Literal["direct", "rules", "verify", "vote"] = "rules"
    samples: int = Field(default=3, ge=1, le=15)  # Draws for "vote" and "verify".
    rules: int = Field(default=8, ge=0, le=50)  # Rules shown with a window, by all kinds but "direct".
    situation: str = Field(default="", max_length=2000)  # Such as "a toddler lives here".
    language: str = Field(default="English", min_length=1, max_length=50)  # Of the alerts.
    rules_file: Path | None = None
