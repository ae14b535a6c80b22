"""What a failure means for the window, through every wrapper and the fallback."""

from contextlib import aclosing

import pytest

from monitor.assess.base import prepare
from monitor.assess.fallback import FallbackAssessor
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.types import Assessment, Observation, Query
from monitor.engine.assembly import build_assessor
from tests.support.model_server import PROVIDERS, Answer, ModelServer

CLEAR = '{"hazards": []}'
SEEN = Observation(stream="home", index=0, time=0, text="The pan is on.")
QUERY = Query(stream="home", number=0, time=0, window=(SEEN,), fresh=(0,))
DOWN, NEVER = Assessment.unassessed("down", outage=True), Assessment.unassessed("foreign", final=True)


async def assessed(server, provider="openai", kind="direct", **model):
    config = Config(model=server.settings(provider) | {"tries": 1} | model, assessor={"kind": kind})
    async with aclosing(build_assessor(config)) as assessor:
        return await assessor.assess(QUERY, {})


class Says:
    def __init__(self, assessment=DOWN, failure=None):
        self.assessment, self.failure, self.loaded = assessment, failure, None

    def load(self, **needs):
        if self.failure:
            raise self.failure
        self.loaded = needs

    async def assess(self, query, pictures):
        return self.assessment


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("answer", "model", "outage", "final"),
    [
        pytest.param(Answer(delay=2), {"timeout": 0.2}, True, False, id="time-out"),
        pytest.param(Answer(status=503), {}, True, False, id="503"),
        pytest.param(Answer(status=429, headers={"Retry-After": "300"}), {}, True, False, id="rate limit"),
        pytest.param(Answer(status=401), {}, True, True, id="wrong key"),
        pytest.param(CLEAR, {"max_calls": 0}, True, True, id="spent budget"),
        pytest.param(Answer(status=400), {}, False, False, id="rejected"),
        pytest.param("It looks fine.", {}, False, False, id="prose"),
    ],
)
async def test_an_outage_is_a_failure_that_any_window_would_meet(provider, answer, model, outage, final):
    with ModelServer([answer]) as server:
        second = {"fallback": f"{provider}:other", "fallback_base_url": server.base_url(provider)}
        results = [
            await assessed(server, provider, **model),
            await assessed(server, provider, "vote", **model, **second),
        ]
    assert [(r.status, r.outage, r.final) for r in results] == [("unassessed", outage, final)] * 2


@pytest.mark.parametrize(
    ("first", "second", "outage", "final"),
    [
        (DOWN, NEVER, True, False),
        (NEVER, DOWN, False, False),
        (NEVER, NEVER, False, True),
        (DOWN, Assessment(), False, False),
    ],
)
async def test_a_window_waits_only_while_the_first_model_is_out(first, second, outage, final):
    result = await FallbackAssessor(Says(first), Says(second)).assess(QUERY, {})
    assert (result.outage, result.final) == (outage, final)


@pytest.mark.parametrize(
    "first", [Answer(finish="content_filter"), Answer(status=401), "I would rather not."]
)
async def test_the_fallback_answers_when_the_first_model_does_not(first):
    with ModelServer([first]) as server, ModelServer([CLEAR]) as other:
        result = await assessed(server, fallback="gemini:other", fallback_base_url=other.base_url("gemini"))
    assert (result.status, result.usage.calls) == ("clear", 2)


async def test_two_failures_give_both_causes():
    with ModelServer([Answer(status=401), Answer(status=400)]) as server:
        result = await assessed(server, fallback="openai:other", fallback_base_url=server.base_url())
    assert "401" in result.cause and "400" in result.cause


async def test_the_cap_on_calls_counts_every_try_and_the_fallbacks():
    with ModelServer([Answer(status=503, headers={"Retry-After": "0"})]) as server:
        second = {"fallback": "openai:other", "fallback_base_url": server.base_url()}
        result = await assessed(server, tries=4, max_calls=6, **second)
    assert "model.max_calls is 6" in result.cause
    assert len(server.requests) == 6


def test_the_fallback_is_loaded_at_the_start():
    first, second = Says(), Says()
    prepare(FallbackAssessor(first, second), text=True, frames=False)
    assert first.loaded == second.loaded == {"text": True, "frames": False}


def test_a_fallback_that_cant_be_loaded_is_reported_and_stops_nothing(caplog):
    prepare(FallbackAssessor(Says(), Says(failure=InputError("no hub"))), text=True, frames=True)
    assert "no hub" in caplog.text
