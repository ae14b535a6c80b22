import pytest

from monitor.engine import courier
from tests.support.targets import Receiver, opened_hub


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(courier, "FIRST_PAUSE", 0.02)


@pytest.fixture
def hub(tmp_path):
    with opened_hub(tmp_path) as hub:
        yield hub


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
