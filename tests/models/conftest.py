import os

import pytest

from monitor.models.build import build_model
from monitor.models.settings import ModelSettings
from tests.support.model_server import PROVIDERS, ModelServer


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "GOOGLE_", "GEMINI_")):
            monkeypatch.delenv(name)


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def build(server):
    """Builds real models that talk to the server, and closes them afterwards."""
    models = []

    def build(provider="openai", *, ledger=None, **settings):
        settings = ModelSettings(**(server.settings(provider) | settings))
        models.append(build_model(settings, ledger=ledger))
        return models[-1]

    yield build
    for model in models:
        await model.aclose()
