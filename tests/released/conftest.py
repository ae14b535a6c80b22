import shutil
from pathlib import Path

import pytest

from tests.released.script import answer
from tests.support.model_server import ModelServer
from tests.support.targets import Receiver


@pytest.fixture
def folder():
    """That of f37ec25, unless a test says otherwise."""
    return "files"


@pytest.fixture(autouse=True)
def files(folder, tmp_path, monkeypatch, pytestconfig):
    """Each test works in a copy of what the release wrote."""
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / folder, tmp_path / "files"))


@pytest.fixture
def model():
    with ModelServer(answer) as server:
        yield server


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as receiver:
        monkeypatch.setenv("RECEIVER", receiver.host)
        yield receiver
