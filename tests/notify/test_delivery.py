import asyncio
import itertools
import sqlite3
import threading
import time
from contextlib import closing
from unittest.mock import Mock

import pytest

from monitor.core.effects import Assessed, Blind, Dismissed, Ended, PartlyRecovered, Recovered, Unread
from monitor.core.types import SEVERITIES, Assessment, Query
from monitor.engine import hub as hubs
from monitor.journal.entries import Entry
from monitor.notify import delivery, notices
from monitor.notify.backlog import OwedMessage
from tests.support.targets import HANG, Receiver, alert, running_hub, step, until


@pytest.fixture
def short_grace(monkeypatch):
    monkeypatch.setattr(hubs, "GRACE_SECONDS", 0.2)


def blind(time=0, cause="the camera is gone", key="source"):
    return Blind(stream="hall", time=time, cause=cause, key=key)


def recovered(time=1):
    return Recovered(stream="hall", time=time, since=0)


async def test_each_target_gets_its_severities_once(tmp_path, receiver):
    with Receiver() as pager:
        paging = pager.webhook(name="pager", min_severity="critical", blind=False)
        for more in ([blind()], []):
            async with running_hub(tmp_path, receiver.webhook(), paging) as hub:
                hub.publish(step(*(alert(s, severity=s) for s in SEVERITIES), *more))
    assert receiver.got("type") == ["alert", "alert", "alert", "blind"]
    assert pager.got() == ["critical"]
    assert hub.told == []


async def test_a_failing_target_is_retried_alone_and_told_of_once(tmp_path, receiver):
    statuses = iter([503, 503, 503, 200])
    with Receiver(lambda _: next(statuses)) as flaky:
        async with running_hub(tmp_path, flaky.webhook(name="flaky"), receiver.webhook()) as hub:
            hub.publish(step(alert("a")))
            await until(lambda: flaky.taken)
    assert [post.headers["webhook-id"] for post in flaky.posts] == ["a"] * 4
    assert receiver.got() == ["a"]
    assert hub.told == [
        "notification target flaky: not delivered, and will be tried again: HTTP 503 Service Unavailable",
        "notification target flaky: delivering again",
    ]
    assert hub.status.problem_count == 0


async def test_pauses_double_and_go_on_doubling_after_a_restart(tmp_path, receiver, short_grace, monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_PAUSE", 0.05)
    times = []
    receiver.status = lambda _: times.append(time.time()) or 503
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(alert("a")))
        await until(lambda: len(times) >= 4)
        gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert all(gap >= least for gap, least in zip(gaps, (0.05, 0.1, 0.2), strict=False))
    times.clear()
    async with running_hub(tmp_path, receiver.webhook()):
        await until(lambda: len(times) >= 2)
    assert times[1] - times[0] >= 0.4


async def test_a_target_that_hangs_holds_up_no_other(tmp_path, receiver, short_grace):
    with Receiver(HANG) as dead:
        async with running_hub(tmp_path, dead.webhook(name="dead"), receiver.webhook()) as hub:
            hub.publish(step(alert("a"), alert("b")))
            await until(lambda: receiver.got() == ["a", "b"] and dead.posts)
    assert "notification target dead: messages left in the journal for the next run: 2" in hub.told


@pytest.mark.parametrize(("status", "owed"), [(400, False), (413, False), (500, True), (401, True)])
async def test_a_message_that_is_never_taken_blocks_no_other(tmp_path, receiver, short_grace, status, owed):
    receiver.status = 503
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(alert("bad"), alert("tried before")))
        await until(lambda: len(receiver.posts) >= 2)
        receiver.status = lambda post: status if post.json["id"] == "bad" else 200
        await until(lambda: receiver.got() == ["tried before"])
        hub.publish(step(alert("new")))
        await until(lambda: receiver.got() == ["tried before", "new"])
        await until(lambda: any(f"HTTP {status}" in words for words in hub.told))
    assert any("left in the journal" in words for words in hub.told) == owed
    assert any("gave up on the alert message bad" in words for words in hub.told) != owed


async def test_a_target_gets_nothing_from_runs_that_did_not_have_it(tmp_path, receiver):
    for run in ("first", "second"):
        async with running_hub(tmp_path) as hub:
            hub.publish(step(alert(f"before the {run}")))
        async with running_hub(tmp_path, receiver.webhook()) as hub:
            hub.publish(step(alert(run)))
    assert receiver.got() == ["first", "second"]


async def test_a_refused_emergency_is_sent_again_and_holds_up_no_later_cause(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(notices, "GATHER_SECONDS", 0)
    receiver.status = lambda post: 400 if b"bad" in post.body else 200
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(alert("bad", severity="critical"), blind(0, "a bad alarm", "one")))
        await until(lambda: len(receiver.posts) >= 2)
        hub.publish(step(alert("fine"), blind()))
        await until(lambda: len(receiver.taken) == 2)
        tries = len(receiver.posts)
        await until(lambda: len(receiver.posts) > tries)
        assert hub.status.failure() and hub.status.troubles()["target failing"]
        receiver.status = 200
        await until(lambda: len(receiver.taken) == 4 and not hub.status.faults)
    assert sorted(receiver.got("type")[2:]) == ["alert", "blind"]


async def test_a_running_monitor_delivers_what_a_stopped_one_owed_to_its_own_target_only(
    tmp_path, receiver, short_grace, monkeypatch
):
    monkeypatch.setattr(hubs, "ADOPT_SECONDS", 0.02)
    receiver.status = 503
    with Receiver() as other:
        async with running_hub(tmp_path, receiver.webhook(), sources=["porch"]):
            async with running_hub(tmp_path, receiver.webhook(), sources=["hall"]) as hub:
                hub.publish(step(alert("a")))
            async with running_hub(tmp_path, other.webhook(), sources=["shed"]):
                receiver.status = 200
                await until(lambda: receiver.taken)
    assert (receiver.got(), other.got()) == (["a"], [])


async def test_two_targets_on_one_host_each_get_an_alert_that_both_monitors_raise(tmp_path, receiver):
    with Receiver() as other:
        async with (
            running_hub(tmp_path, receiver.webhook()) as one,
            running_hub(tmp_path, other.webhook()) as two,
        ):
            for hub in (one, two):
                hub.publish(step(alert("a")))
                await hub.settled()
    assert receiver.got() == other.got() == ["a"]


async def test_an_end_is_told_only_by_the_same_monitor_and_only_if_it_still_holds(tmp_path, receiver):
    with pytest.raises(OSError):
        async with running_hub(tmp_path, receiver.webhook(), sources=["hall"]) as hub:
            hub.fail("input hall", "nothing has come")
            raise OSError
    async with running_hub(tmp_path, receiver.webhook(), sources=["shed"]):
        pass
    assert set(receiver.got("type")) == {"blind"}
    async with running_hub(tmp_path, receiver.webhook(), sources=["hall", "porch"]) as hub:
        await hub.settled()
        hub.fail("input hall", "nothing has come", wait=60)
    last = receiver.taken[-1].json
    assert (last["type"], last["cause"]) == ("partly_recovered", "nothing has come")


async def test_every_dead_alarm_is_named_on_a_phone(tmp_path, receiver):
    causes = [f"the smoke alarm in room number {number} has been unavailable" for number in range(40)]
    async with running_hub(tmp_path, {"kind": "apprise", "url": f"json://{receiver.host}/"}) as hub:
        hub.publish(step(*(blind(0, cause, cause) for cause in causes)))
    assert all(cause in " ".join(receiver.got("message")) for cause in causes)
    assert len(receiver.taken) <= 4


@pytest.mark.parametrize("minutes", [1, 9, 15, 45])
def test_a_sensor_that_drops_out_all_day_makes_few_messages(monkeypatch, minutes):
    causes, sent = {}, 0
    told = notices.Notices(Mock(told_blind=dict), lambda _: causes)
    for now in range(0, 86_400, 20):
        monkeypatch.setattr(notices, "steady", lambda now=now: now)
        if now % (60 * minutes) == 0:
            causes["source"] = "gone"
            told.begin(OwedMessage(Entry("id", "", 0, blind()), now), blind())
        elif causes:
            causes.clear()
            told.review(Entry("id", "", 0, recovered()))
        for _ in list(told.take(now)):
            sent += 1
            told.done("hall")
    assert 0 < sent <= 21


def age(folder, seconds):
    with closing(sqlite3.connect(folder / "journal.db")) as db, db:
        db.execute("UPDATE entries SET stored_at = stored_at - ?", (seconds,))


async def test_what_a_run_left_is_delivered_by_the_next_and_says_it_is_late(tmp_path, receiver, short_grace):
    def targets(token):
        service = {"kind": "apprise", "url": f"json://{receiver.host}/{token}"}
        return receiver.webhook(url=f"http://{receiver.host}/{token}"), service

    receiver.status = lambda post: 200 if post.path == "/mended" else 404
    async with running_hub(tmp_path, *targets("mistyped")) as hub:
        hub.publish(step(alert("a")))
    age(tmp_path, 600)
    async with running_hub(tmp_path, *targets("mended")):
        await until(lambda: len(receiver.taken) == 2)
    hook, service = sorted((post.json for post in receiver.taken), key=lambda body: "title" in body)
    assert (hook["id"], hook["late"]) == ("a", True)
    assert service["title"] == "LATE: WARNING safety alert"
    assert "and is 0:10:" in service["message"]


@pytest.mark.parametrize("seconds", [100 * 86_400, -3600])
async def test_a_clock_that_is_set_neither_loses_nor_stalls_a_message(
    tmp_path, receiver, short_grace, monkeypatch, seconds
):
    receiver.status, real = 503, time.time
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(alert("a")))
        await until(lambda: receiver.posts)
        monkeypatch.setattr(time, "time", lambda: real() + seconds)
        tries = len(receiver.posts)
        await until(lambda: len(receiver.posts) > tries + 1)
    monkeypatch.setattr(time, "time", real)
    age(tmp_path, seconds)
    receiver.status = 200
    async with running_hub(tmp_path, receiver.webhook()):
        await until(lambda: receiver.got() == ["a"])


async def test_two_monitors_on_one_journal_post_each_alert_once(tmp_path, receiver):
    receiver.status = 503
    async with running_hub(tmp_path, receiver.webhook()) as one:
        one.publish(step(*(alert(f"one {n}") for n in range(10))))
        await until(lambda: receiver.posts)
        async with running_hub(tmp_path, receiver.webhook()) as other:
            receiver.status = 200
            for hub in (one, other):
                hub.publish(step(*(alert(f"both {n}") for n in range(10))))
            await until(lambda: len(receiver.taken) >= 20)
    assert len(receiver.taken) == len(set(receiver.got())) == 20


async def test_an_alert_that_a_full_journal_missed_is_still_delivered(tmp_path, receiver):
    async with running_hub(tmp_path, receiver.webhook(picture=True)) as hub:
        with hub.writer.journal.transaction() as db:
            db.execute("PRAGMA max_page_count = 1")  # As small as it can be: its present size.
        hub.publish(step(alert("a", reason="long " * 5000), blind()))
        await until(lambda: len(receiver.taken) == 3)
        assert [found.id for found in await hub.alerts(5)] == ["a"]
    assert "disk is full" in hub.told[0]
    assert (receiver.got("type"), "picture" in receiver.taken[0].json) == (["alert", "blind", "blind"], True)


async def test_a_locked_journal_holds_up_nothing_and_catches_up(tmp_path, receiver):
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        with closing(sqlite3.connect(tmp_path / "journal.db")) as other:
            other.execute("BEGIN EXCLUSIVE")
            hub.publish(step(alert("a")))
            await until(lambda: receiver.got() == ["a"])
            assert hub.mark("a", "acknowledged")
            await until(lambda: hub.status.health()["status"] == "journal failing")
        await until(lambda: hub.status.health()["status"] == "ok")
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        assert hub.status.cards["a"].mark == "acknowledged"
    assert receiver.got("type") == ["alert", "blind", "recovered"]


async def test_blind_is_told_at_once_and_a_recovery_once_it_lasts(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(notices, "SETTLE_SECONDS", 0.1)
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        for count, effect in enumerate([blind(0), recovered(1), blind(2), recovered(3)], start=1):
            hub.publish(step(effect))
            await until(lambda count=count: len(receiver.taken) == count)
    assert receiver.got("type") == ["blind", "recovered", "blind", "recovered"]
    assert receiver.taken[0].json["cause"] == "the camera is gone"


@pytest.mark.parametrize(("last", "told"), [(blind(99), ["blind"]), (recovered(99), ["blind", "recovered"])])
async def test_a_flapping_stream_makes_no_storm_and_ends_on_the_truth(tmp_path, receiver, last, told):
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        for second in range(30):
            for effect in (blind(second), recovered(second), blind(second, f"gone for {second} s")):
                hub.publish(step(effect))
                await asyncio.sleep(0.001)
        hub.publish(step(last))
    async with running_hub(tmp_path, receiver.webhook()):
        pass
    assert receiver.got("type") in (told, ["blind", *told])  # The second wording is news, once.


async def test_each_cause_is_told_as_it_begins_and_ends_whatever_else_is_wrong(
    tmp_path, receiver, monkeypatch
):
    monkeypatch.setattr(notices, "SETTLE_SECONDS", 0.01)
    monkeypatch.setattr(notices, "GATHER_SECONDS", 0.01)
    back = PartlyRecovered(stream="hall", time=1, key="one", ended="alarm 1 is dead")
    effects = [blind(0, "alarm 1 is dead", "one"), blind(0, "alarm 2 is dead", "two"), back, recovered()]
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        for count, effect in enumerate(effects, start=1):
            hub.publish(step(effect))
            await until(lambda count=count: len(receiver.taken) == count)
    assert [(p.json["type"], p.json.get("ended"), p.json.get("cause")) for p in receiver.taken] == [
        ("blind", None, "alarm 1 is dead"),
        ("blind", None, "alarm 2 is dead"),
        ("partly_recovered", "alarm 1 is dead", "alarm 2 is dead"),
        ("recovered", "alarm 2 is dead", None),
    ]


async def test_many_alarms_that_flap_together_make_few_messages_and_delay_no_alert(tmp_path, receiver):
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        for round_ in range(10):
            for number in range(30):
                hub.publish(step(blind(0, f"alarm {number} is dead", str(number))))
                await asyncio.sleep(0)
            hub.publish(step(alert(f"fire {round_}"), recovered()))
            await until(lambda round_=round_: f"fire {round_}" in receiver.got())
    told = [post.json for post in receiver.taken if post.json["type"] != "alert"]
    assert len(told) <= 6 and told[-1]["type"] == "recovered"
    assert all(any(f"alarm {n} is dead" in one.get("cause", "") for one in told) for n in range(30))


async def test_a_target_that_fails_is_in_the_status_and_told_to_the_others(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "FAILING_SECONDS", 0.05)
    with Receiver(503) as phone:
        async with running_hub(tmp_path, phone.webhook(name="phone"), receiver.webhook()) as hub:
            hub.publish(step(alert("a")))
            await until(lambda: receiver.got("type") == ["alert", "blind"])
            assert hub.status.health()["status"] == "target failing"
            phone.status = 200
            await until(lambda: hub.status.health()["status"] == "ok")
    assert "target phone can't be reached: HTTP 503" in receiver.taken[1].json["cause"]
    assert (phone.got("type"), receiver.got("type")[2:]) == (["alert"], ["recovered"])


async def test_a_false_alarm_is_not_sent_late_unless_its_mark_is_taken_back(tmp_path, receiver):
    receiver.status = 503
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(alert("false"), alert("real")))
        await until(lambda: len(receiver.posts) >= 2)
        hub.mark("false", "false_alarm")
        tries = len(receiver.posts)
        await until(lambda: [post.json["id"] for post in receiver.posts[tries:]].count("real") >= 2)
        receiver.status = 200
        await until(lambda: receiver.got() == ["real"])
        hub.mark("false", None)
        await until(lambda: receiver.got() == ["real", "false"])


async def test_undoing_an_acknowledgement_starts_the_reminders_again(tmp_path, receiver):
    async with running_hub(tmp_path, receiver.webhook(repeat_after=0.1)) as hub:
        hub.publish(step(alert("answered", severity="critical"), alert("other", severity="critical")))
        await hub.settled()
        hub.acknowledge("answered")
        await until(lambda: len(receiver.taken) == 3)
        hub.mark("answered", None)
        await until(lambda: len(receiver.taken) == 4)
    assert receiver.got() == ["answered", "other", "other", "answered"]


async def test_a_recovery_never_overtakes_its_blind_notice(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(notices, "SETTLE_SECONDS", 0)
    statuses = iter([503, 503, 200, 200])
    receiver.status = lambda _: next(statuses)
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(blind(), recovered()))
    assert receiver.got("type") == ["blind", "recovered"]


async def test_a_stream_that_a_run_left_blind_is_told_of_again_by_the_next(tmp_path, receiver):
    query = Query(stream="hall", number=0, time=0, window=(), fresh=())
    seen = Assessed(stream="hall", time=1, query=query, assessment=Assessment())
    for epoch, effects in enumerate([(blind(), seen), (blind(),), (seen,), (seen,)]):
        async with running_hub(tmp_path, receiver.webhook()) as hub:
            hub.publish(step(*effects, epoch=str(epoch)))
    assert receiver.got("type") == ["blind", "blind", "recovered"]


async def test_unread_input_is_told_once_and_a_source_that_is_given_up_is_no_longer_blind(tmp_path, receiver):
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(*(Unread(stream="hall", time=0, cause=f"line {n}") for n in range(50)), blind()))
        hub.publish(step(Ended(stream="hall", time=1), Dismissed(stream="hall", time=1)))
    assert receiver.got("type") == ["missed", "blind", "dismissed"]
    assert receiver.taken[0].json["cause"] == "line 0"


async def test_a_mark_is_stored_replaced_and_taken_back(tmp_path):
    async with running_hub(tmp_path) as hub:
        hub.publish(step(alert("a"), alert("b")))
        await hub.settled()
        assert (
            hub.mark("a", "acknowledged") and hub.mark("b", "acknowledged") and hub.mark("a", "false_alarm")
        )
        assert hub.mark("b", None)
        assert not hub.mark("unknown", "acknowledged")
    async with running_hub(tmp_path) as hub:
        hub.publish(step(alert("a")))  # Its file is watched again.
    assert {key: card.mark for key, card in hub.status.cards.items()} == {"a": "false_alarm", "b": None}


async def test_a_new_alert_goes_before_all_that_an_earlier_run_left(tmp_path, receiver, short_grace):
    receiver.status = 503
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(*(alert(f"old {n}") for n in range(5))))
    told = threading.Event()
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(alert("new")))
        receiver.status = lambda _: told.wait(30) and 200
        await hub.settled()
        told.set()
        await until(lambda: len(receiver.taken) == 6)
    assert "new" in receiver.got()[:2]


async def test_a_monitor_without_the_target_does_not_take_its_alert_away(tmp_path, receiver):
    async with running_hub(tmp_path, receiver.webhook()) as service, running_hub(tmp_path) as onlooker:
        for hub, id_ in ((onlooker, "first"), (service, "second"), (service, "third")):
            hub.publish(step(alert(id_, about="one line")))
            await hub.settled()
    async with running_hub(tmp_path, receiver.webhook()) as later:
        later.publish(step(alert("fourth", about="one line")))
    assert receiver.got() == ["first"]
