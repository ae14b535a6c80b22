import pytest

from monitor.notify import delivery
from tests.support.targets import Receiver


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_PAUSE", 0.02)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
