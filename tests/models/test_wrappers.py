"""Retry, the limit on calls in flight, and the budget."""

import asyncio
import time
from email.utils import formatdate

import pytest

from monitor.core.types import Usage
from monitor.models.base import DeadlineError, ModelError, Reply, Request
from monitor.models.budget import Budget
from monitor.models.failures import http_failure
from monitor.models.ledger import CostHold, MemoryLedger, Spending
from monitor.models.retry import Retry
from monitor.models.settings import ModelSettings
from tests.support.model_server import Answer
from tests.support.scripted_model import ScriptedModel

ASK = Request("Watch.", ("A quiet room.",))
# A scripted reply costs 1, and the most that a call may cost is 2.
PRICES = {"input_price": 0, "output_price": 1e6, "max_output_tokens": 2}


class Clock:
    def __init__(self):
        self.now = 0.0
        self.slept = []

    def __call__(self):
        return self.now

    async def sleep(self, seconds):
        self.slept.append(seconds)
        self.now += seconds


def retrying(model, clock, tries=4):
    return Retry(model, tries, clock=clock, sleep=clock.sleep)


async def many(model, count):
    return await asyncio.gather(*(model.complete(ASK) for _ in range(count)), return_exceptions=True)


async def test_waits_double_up_to_a_bound():
    clock = Clock()
    await many(retrying(ScriptedModel(ModelError("busy", transient=True)), clock, tries=7), 1)
    assert all(0.75 * most <= s <= most for s, most in zip(clock.slept, [0.5, 1, 2, 4, 8, 8], strict=True))


@pytest.mark.parametrize(
    ("error", "pause"),
    [(ModelError("no", final=True), 60), (ModelError("no", transient=True, retry_after=300), 300)],
    ids=["a final error", "a Retry-After past the bound"],
)
async def test_calls_fail_fast_during_a_pause_and_resume_after_it(error, pause):
    clock = Clock()
    model = retrying(ScriptedModel(error, "back"), clock)
    for clock.now in (0, pause - 1):
        with pytest.raises(ModelError, match="no"):
            await model.complete(ASK)
    clock.now = pause
    assert (await model.complete(ASK)).text == "back"
    assert clock.slept == []


async def test_a_retry_after_on_the_last_try_holds_for_the_next_call():
    clock = Clock()
    model = retrying(ScriptedModel(ModelError("slow", transient=True, retry_after=7), "ok"), clock, tries=1)
    await many(model, 1)
    await model.complete(ASK)
    assert clock.slept == [7]


def test_retry_after_may_be_a_date_or_nonsense():
    def wait(told):
        return http_failure(429, "", {"retry-after": told}).retry_after

    assert wait(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600, abs=30)
    assert [wait(told) for told in ("soon", "nan", "inf", "-4")] == [None, None, None, 0]


async def test_calls_in_flight_are_bounded(server, build):
    server.script = [Answer(delay=0.2)]
    await many(build(concurrency=2), 6)
    assert (server.most_in_flight, len(server.requests)) == (2, 6)


async def test_calls_queued_behind_a_refused_key_are_not_made(server, build):
    server.script = [Answer(status=401)]
    errors = await many(build(concurrency=1), 5)
    assert (len(server.requests), [error.final for error in errors]) == (1, [True] * 5)


async def test_models_that_share_a_ledger_share_its_cap(server, build):
    ledger = MemoryLedger()
    await asyncio.gather(*(many(build(ledger=ledger, max_calls=5), 10) for _ in range(2)))
    assert len(server.requests) == 5
    assert (await ledger.read()).last_hour() == Usage(calls=5, input_tokens=500, output_tokens=100)


async def test_concurrent_calls_use_the_cap_on_spend_and_do_not_pass_it():
    results = await many(
        Budget(ScriptedModel("ok"), ModelSettings(max_spend=5, **PRICES), MemoryLedger()), 30
    )
    assert sum(isinstance(result, Reply) for result in results) == 5
    assert {str(e) for e in results if isinstance(e, ModelError)} == {
        "the budget is spent: model.max_spend is 5"
    }


@pytest.mark.parametrize("cap", ["max_calls_per_hour", "max_spend_per_hour"])
async def test_an_hourly_cap_lifts_after_an_hour(cap):
    clock, ledger, inner = Clock(), MemoryLedger(), ScriptedModel("ok")
    model = Budget(inner, ModelSettings(**{cap: 2}, **PRICES), ledger, clock=clock)
    made = []
    for clock.now in (0, 3599, 3660):
        await many(model, 3)
        made.append(len(inner.requests))
    assert made == [2, 2, 4]
    assert list((await ledger.read()).minutes) == [61]


async def test_an_abandoned_call_is_charged_in_full():
    ledger = MemoryLedger()
    await many(Budget(ScriptedModel(DeadlineError("late")), ModelSettings(**PRICES), ledger), 1)
    assert (await ledger.read()).total == Usage(calls=1, cost=2)


async def test_a_dead_workers_hold_is_charged_and_blocks_nobody():
    ledger = MemoryLedger()
    await ledger.update(lambda spending: spending.holding("dead", CostHold(cost=2, expires=0)))
    await Budget(ScriptedModel("ok"), ModelSettings(max_spend=3, **PRICES), ledger).complete(ASK)
    spending = await ledger.read()
    assert (spending.total.cost, spending.holds) == (3, {})
    assert Spending.model_validate_json(spending.model_dump_json()) == spending


async def test_no_call_is_made_while_the_ledger_is_out_of_reach():
    class Unreachable(MemoryLedger):
        async def update(self, change):
            raise ConnectionError

    inner = ScriptedModel("ok")
    [error] = await many(Budget(inner, ModelSettings(), Unreachable()), 1)
    assert (error.transient, inner.requests) == (True, [])
