"""The config's [journal] section."""

from pathlib import Path

import platformdirs
from pydantic import PositiveFloat

from monitor.core.types import Settings


class JournalSettings(Settings, frozen=True):
    retention_days: PositiveFloat = 90.0  # For alerts, their evidence, and blind stretches.
    history_days: PositiveFloat = 2.0  # For assessments and suppressions: a camera makes thousands an hour.


def default_path() -> Path:
    return platformdirs.user_data_path("proactive-monitor") / "journal.db"
