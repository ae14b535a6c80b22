import asyncio
import itertools
import time

import pytest

from monitor.config.settings import Config
from monitor.core.effects import Assessed, Blind, Recovered
from monitor.core.types import SEVERITIES, Assessment, Query
from monitor.engine import courier, delivery
from monitor.engine.delivery import delivering
from monitor.journal import outbox
from monitor.journal.marks import marks
from tests.support.targets import HANG, Receiver, alert, batch, opened_hub, until


@pytest.fixture
def short_grace(monkeypatch):
    monkeypatch.setattr(delivery, "GRACE_SECONDS", 0.2)


def blind(time=0, cause="the camera is gone"):
    return Blind(stream="hall", time=time, cause=cause)


def recovered(time=1):
    return Recovered(stream="hall", time=time, since=0)


async def test_each_target_gets_its_severities_once(hub, receiver):
    with Receiver() as pager:
        paging = pager.webhook(name="pager", min_severity="critical", blind=False)
        config = Config(notify=[receiver.webhook(), paging])
        for _ in range(2):
            async with delivering(hub, config):
                await hub.publish(batch(*(alert(s, severity=s) for s in SEVERITIES), blind()))
    assert receiver.got("type") == ["alert", "alert", "alert", "blind"]
    assert pager.got() == ["critical"]
    assert hub.told == []


async def test_a_failing_target_is_retried_alone_and_told_of_once(hub, receiver):
    statuses = iter([503, 503, 503, 200])
    with Receiver(lambda _: next(statuses)) as flaky:
        async with delivering(hub, Config(notify=[flaky.webhook(name="flaky"), receiver.webhook()])):
            await hub.publish(batch(alert("a")))
            await until(lambda: flaky.taken)
    assert [post.headers["webhook-id"] for post in flaky.posts] == ["a"] * 4
    assert receiver.got() == ["a"]
    assert hub.told == [
        "notification target flaky: not delivered, and will be tried again: HTTP 503 Service Unavailable",
        "notification target flaky: delivering again",
    ]
    assert hub.board.problems == 0


async def test_pauses_double_and_go_on_doubling_after_a_restart(hub, receiver, short_grace, monkeypatch):
    monkeypatch.setattr(courier, "FIRST_PAUSE", 0.05)
    times = []
    receiver.status = lambda _: times.append(time.time()) or 503
    config = Config(notify=[receiver.webhook()])
    async with delivering(hub, config):
        await hub.publish(batch(alert("a")))
        await until(lambda: len(times) >= 4)
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert all(gap >= least for gap, least in zip(gaps, (0.05, 0.1, 0.2), strict=False))
    times.clear()
    async with delivering(hub, config):
        await until(lambda: len(times) >= 2)
    assert times[1] - times[0] >= 0.8


async def test_a_target_that_hangs_holds_up_no_other(hub, receiver, short_grace):
    with Receiver(HANG) as dead:
        async with delivering(hub, Config(notify=[dead.webhook(name="dead"), receiver.webhook()])):
            await hub.publish(batch(alert("a"), alert("b")))
            await until(lambda: receiver.got() == ["a", "b"] and dead.posts)
    assert hub.told == ["notification target dead: messages left in the journal for the next run: 2"]


@pytest.mark.parametrize(("status", "owed"), [(400, False), (413, False), (500, True), (401, True)])
async def test_a_message_that_is_never_taken_blocks_no_other(hub, receiver, short_grace, status, owed):
    receiver.status = 503
    async with delivering(hub, Config(notify=[receiver.webhook()])):
        await hub.publish(batch(alert("bad"), alert("tried before")))
        await until(lambda: len(receiver.posts) >= 2)
        receiver.status = lambda post: status if post.json["id"] == "bad" else 200
        await until(lambda: receiver.got() == ["tried before"])
        await hub.publish(batch(alert("new")))
        await until(lambda: receiver.got() == ["tried before", "new"])
        await until(lambda: any(f"HTTP {status}" in words for words in hub.told))
    assert any("left in the journal" in words for words in hub.told) == owed
    assert any("gave up on the alert message bad" in words for words in hub.told) != owed


async def test_a_target_gets_nothing_from_runs_that_did_not_have_it(hub, receiver):
    config = Config(notify=[receiver.webhook()])
    for run in ("first", "second"):
        await hub.publish(batch(alert(f"before the {run}")))
        async with delivering(hub, config):
            await hub.publish(batch(alert(run)))
    assert receiver.got() == ["first", "second"]


async def test_what_a_run_left_is_delivered_by_the_next_and_says_it_is_late(tmp_path, receiver, short_grace):
    def config(token):
        service = {"kind": "apprise", "url": f"json://{receiver.host}/{token}"}
        return Config(notify=[receiver.webhook(url=f"http://{receiver.host}/{token}"), service])

    receiver.status = lambda post: 200 if post.path == "/mended" else 404
    with opened_hub(tmp_path) as hub:
        async with delivering(hub, config("mistyped")):
            hub.journal.commit(batch(alert("a")), now=time.time() - 600)
    with opened_hub(tmp_path) as hub:
        async with delivering(hub, config("mended")):
            await until(lambda: len(receiver.taken) == 2)
    hook, service = sorted((post.json for post in receiver.taken), key=lambda body: "title" in body)
    assert (hook["id"], hook["late"]) == ("a", True)
    assert service["title"] == "LATE: WARNING safety alert"
    assert "and is 0:10:" in service["message"]


async def test_an_alert_that_a_full_journal_missed_is_still_delivered(hub, receiver):
    async with delivering(hub, Config(notify=[receiver.webhook()])):
        with hub.journal.transaction() as db:
            db.execute("PRAGMA max_page_count = 1")  # As small as it can be: its present size.
        await hub.publish(batch(alert("a", reason="long " * 5000)))
    assert "disk is full" in hub.told[0]
    assert receiver.got() == ["a"]


async def test_blind_is_told_at_once_and_a_recovery_once_it_lasts(hub, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "SETTLE_SECONDS", 0.1)
    async with delivering(hub, Config(notify=[receiver.webhook()])):
        for count, effect in enumerate([blind(0), recovered(1), blind(2), recovered(3)], start=1):
            await hub.publish(batch(effect))
            await until(lambda count=count: len(receiver.taken) == count)
    assert receiver.got("type") == ["blind", "recovered", "blind", "recovered"]
    assert receiver.taken[0].json["cause"] == "the camera is gone"


@pytest.mark.parametrize(("last", "told"), [(blind(99), ["blind"]), (recovered(99), ["blind", "recovered"])])
async def test_a_flapping_stream_makes_no_storm_and_ends_on_the_truth(hub, receiver, last, told):
    async with delivering(hub, Config(notify=[receiver.webhook()])):
        for second in range(30):
            for effect in (blind(second), recovered(second), blind(second, "another cause")):
                await hub.publish(batch(effect))
                await asyncio.sleep(0.001)
        await hub.publish(batch(last))
    assert receiver.got("type") == told


async def test_a_recovery_never_overtakes_its_blind_notice(hub, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "SETTLE_SECONDS", 0)
    statuses = iter([503, 503, 200, 200])
    receiver.status = lambda _: next(statuses)
    async with delivering(hub, Config(notify=[receiver.webhook()])):
        await hub.publish(batch(blind(), recovered()))
    assert receiver.got("type") == ["blind", "recovered"]


async def test_a_stream_that_a_run_left_blind_is_told_of_again_by_the_next(hub, receiver):
    query = Query(stream="hall", number=0, time=0, window=(), fresh=())
    seen = Assessed(stream="hall", time=1, query=query, assessment=Assessment())
    for epoch, effects in enumerate([(blind(), seen), (blind(),), (seen,), (seen,)]):
        async with delivering(hub, Config(notify=[receiver.webhook()])):
            await hub.publish(batch(*effects, epoch=str(epoch)))
    assert receiver.got("type") == ["blind", "blind", "recovered"]


async def test_a_mark_is_stored_replaced_and_taken_back(hub):
    await hub.publish(batch(alert("a"), alert("b")))
    assert hub.mark("a", "acknowledged") and hub.mark("b", "acknowledged") and hub.mark("a", "false_alarm")
    assert marks(hub.journal) == {"a": "false_alarm", "b": "acknowledged"}
    assert hub.mark("b", None)
    assert not hub.mark("unknown", "acknowledged")
    assert marks(hub.journal) == {"a": "false_alarm"}
