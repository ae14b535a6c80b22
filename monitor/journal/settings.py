"""The config's [journal] section."""

import hashlib
from pathlib import Path

import platformdirs
from pydantic import PositiveFloat

from monitor.core.types import Settings


class JournalSettings(Settings, frozen=True):
    retention_days: PositiveFloat = 90.0  # For alerts, their evidence, and blind stretches.
    history_days: PositiveFloat = 2.0  # For assessments and suppressions: a camera makes thousands an hour.


def default_path() -> Path:
    return platformdirs.user_data_path("proactive-monitor") / "journal.db"


def short_digest(text: str) -> str:
    """Tells a few targets or sources apart in the journal, and is too short to give a secret away."""
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:4]


def host_key(target: str) -> str:
    """A target's key as far as its host. Older journals know a target by this alone."""
    return ":".join(target.split(":")[:2])
