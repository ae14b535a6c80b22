import os
import re

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _fail_if_only_not_installed(report):
    """In CI, a missing program or library must not pass for a green run."""
    reason = report.longrepr[-1] if report.skipped and isinstance(report.longrepr, tuple) else ""
    if os.environ.get("CI") and re.search("install|could not import|local extra", reason):
        report.outcome, report.longrepr = "failed", f"CI must run this test. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_only_not_installed((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_only_not_installed((yield))


@pytest.fixture(autouse=True)
def away_from_the_user(monkeypatch, tmp_path):
    """No test sees the user's keys or writes to the user's journal."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "GOOGLE_", "GEMINI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))
