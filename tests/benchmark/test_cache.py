"""The reply cache."""

import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from benchmark.cache import Cache
from benchmark.replies import Replies
from monitor.core.errors import InputError
from monitor.models.base import ModelError, Request
from monitor.models.settings import ModelSettings
from tests.support.model_server import Answer, ModelServer
from tests.support.scripted_model import ScriptedModel

ASK = Request("Watch.", ("A room.", b"picture"))


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def build(server):
    models = []

    def build(*, cache, run=0, **settings):
        models.append(Replies(cache).model(ModelSettings(**(server.settings("openai") | settings)), run=run))
        return models[-1]

    yield build
    for model in models:
        await model.aclose()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "replies.sqlite"


async def test_a_hit_reports_the_first_cost_but_makes_no_call(server, build, path):
    first = await build(cache=path, input_price=1, output_price=1).complete(ASK)
    again = await build(cache=path, timeout=5, max_calls=0).complete(ASK)
    assert first.usage.cost == 0.00012
    assert (again.text, again.usage) == (first.text, first.usage.model_copy(update={"calls": 0}))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("request_change", "build_change"),
    [
        ({"system": "Look."}, {}),
        ({"parts": ("A room.", b"another")}, {}),
        ({"schema": {"type": "object"}}, {}),
        ({"sample": 1}, {}),
        ({}, {"run": 1}),
        ({}, {"name": "openai:other"}),
        ({}, {"temperature": 1}),
    ],
)
async def test_whatever_shapes_a_reply_is_in_its_key(server, build, path, request_change, build_change):
    server.script = ["first", "second"]
    await build(cache=path).complete(ASK)
    assert (await build(cache=path, **build_change).complete(replace(ASK, **request_change))).text == "second"


async def test_failures_and_unreadable_replies_are_asked_again(server, build, path):
    server.script = [Answer(status=400), "prose", "good", "never asked for"]
    model, ask = build(cache=path), replace(ASK, readable=lambda text: text != "prose")
    with pytest.raises(ModelError):
        await model.complete(ask)
    assert [(await model.complete(ask)).text for _ in range(3)] == ["prose", "good", "good"]


async def test_a_kept_reply_that_is_no_longer_readable_is_replaced(server, build, path):
    server.script = ["old", "new"]
    model = build(cache=path)
    await model.complete(ASK)
    await model.complete(replace(ASK, readable=lambda text: text != "old"))
    assert (await model.complete(ASK)).text == "new"


async def test_replies_survive_a_kill(path, pytestconfig):
    code = f"""
import asyncio, os, pathlib
from monitor.models.base import Request
from benchmark.cache import Cache
from monitor.models.settings import ModelSettings
from tests.support.scripted_model import ScriptedModel
cache = Cache(ScriptedModel("kept"), ModelSettings(), pathlib.Path({str(path)!r}))
asyncio.run(cache.complete(Request("Watch.", ())))
os.kill(os.getpid(), 9)
"""
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=pytestconfig.rootpath).returncode == -signal.SIGKILL
    )
    cache = Cache(ScriptedModel("asked again"), ModelSettings(), path)
    assert (await cache.complete(Request("Watch.", ()))).text == "kept"
    await cache.aclose()


async def test_a_file_that_is_no_cache_is_refused_and_left_alone(build, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes " * 50)
    with pytest.raises(InputError, match="reply cache"):
        build(cache=notes)
    assert notes.read_text() == "my notes " * 50
