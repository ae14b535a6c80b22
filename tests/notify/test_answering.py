"""A critical alert that nobody answers, and the ways to answer it."""

import asyncio
import json
import time
from contextlib import closing

import pytest
from paho.mqtt import publish

from monitor.cli import main
from monitor.config.settings import Config
from monitor.core.effects import Blind, Recovered, Unread
from monitor.core.text import with_quote
from monitor.core.types import Observation
from monitor.journal.entries import Entry
from monitor.journal.settings import JournalSettings
from monitor.journal.store import Journal, marking
from monitor.notify.notification import Notification
from monitor.web import serving
from tests.support.browser import Client
from tests.support.mosquitto import Mosquitto
from tests.support.targets import Receiver, alert, running_hub, step, until

HOUR = 3600


def critical(id_, **fields):
    return alert(id_, severity="critical", **fields)


async def test_an_unanswered_critical_alert_is_sent_again_and_then_to_the_next_target(tmp_path, receiver):
    with Receiver() as neighbour:
        targets = (
            receiver.webhook(repeat_after=0.3, repeats=2),
            neighbour.webhook(name="neighbour", after=0.5),
        )
        async with running_hub(tmp_path, *targets) as hub:
            hub.publish(step(critical("answered"), critical("ignored"), alert("mild")))
            await hub.settled()
            hub.acknowledge("answered")
            await until(lambda: len(receiver.taken) == 5 and neighbour.taken)
    assert [post.headers["webhook-id"] for post in receiver.taken[3:]] == ["ignored-1", "ignored-2"]
    assert receiver.got() == ["answered", "ignored", "mild", "ignored", "ignored"]
    assert neighbour.got() == ["ignored"]
    assert neighbour.taken[0].json["unanswered"] >= 0.5
    assert hub.told == []


async def test_the_wait_goes_on_after_a_restart(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr("monitor.engine.hub.GRACE_SECONDS", 0.1)
    async with running_hub(tmp_path, receiver.webhook(repeat_after=1.5)) as hub:
        hub.publish(step(critical("a")))
        await until(lambda: receiver.taken)
    async with running_hub(tmp_path, receiver.webhook(repeat_after=1.5)) as hub:
        await until(lambda: len(receiver.taken) == 2)
    assert (receiver.taken[1].json["reminder"], hub.told) == (1, [])
    assert receiver.taken[1].json["unanswered"] >= 1.5


async def test_a_target_that_is_not_to_see_the_log_gets_no_quote_of_it(tmp_path, receiver):
    quoting = critical("a", hazard="Needs a look: “Gran fell.”")
    quoting = quoting.model_copy(update={"reason": with_quote("It hurts.", "Gran said “ow”.")})
    async with running_hub(tmp_path, receiver.webhook(seen=False)) as hub:
        hub.publish(step(quoting))
        await until(lambda: receiver.taken)
    assert (receiver.got("hazard"), receiver.got("reason")) == (["Needs a look"], ["It hurts."])


async def test_a_link_acknowledges_its_own_alert_and_a_preview_does_not(tmp_path, receiver):
    config = Config(web={"token": "t" * 16})
    seen = Observation(stream="hall", index=0, time=0, text="Gran fell.", clock="07:15")
    async with running_hub(tmp_path, receiver.webhook()) as hub, serving(hub, config, 0) as url:
        hub.publish(
            step(critical("a", hazard="<b>A fall").model_copy(update={"evidence": (seen,)}), critical("b"))
        )
        await until(lambda: len(receiver.taken) == 2)
    assert receiver.taken[0].json["seen"] == ["07:15 Gran fell."]
    path = "/" + receiver.taken[0].json["acknowledge"].removeprefix(url)

    def use(web):
        assert b"&lt;b&gt;A fall" in web.get(path).body
        assert hub.mark_of("a") is None
        assert web.post(path.replace("/a/", "/b/"), b"").status == 404
        assert b"Acknowledged." in web.post(path, b"").body

    async with running_hub(tmp_path) as hub, serving(hub, config, 0) as url:
        await asyncio.to_thread(use, Client(url))
    assert (hub.mark_of("a"), hub.mark_of("b")) == ("acknowledged", None)


async def test_an_alert_is_acknowledged_over_mqtt(tmp_path):
    with Mosquitto(tmp_path) as broker:

        def answer(payload, **options):
            publish.single(
                "home/acknowledge", payload, qos=1, hostname="127.0.0.1", port=broker.port, **options
            )

        async with running_hub(tmp_path) as hub:
            hub.publish(step(critical("old"), critical("a"), critical("b")))
        answer("old", retain=True)
        async with running_hub(tmp_path, {"kind": "mqtt", "url": broker.url, "topic": "home"}) as hub:
            await until(lambda: answer(b"\xff junk") or answer("a") or hub.mark_of("a"))
            answer('{"id": "b"}')
            await until(lambda: hub.mark_of("b"))
    assert hub.mark_of("old") is None


def test_the_longest_message_keeps_its_advice_its_time_and_its_link():
    long = dict.fromkeys(("hazard", "advice", "reason"), "word " * 200)
    details = alert("a", **long).brief() | {
        "seen": ["word " * 200],
        "acknowledge": "https://home/" + "x" * 240,
    }
    body = Notification("alert", "a", "s" * 99, time.time(), details).body()
    assert len(body) <= 1024
    assert [line.split(":")[0] for line in body.splitlines()[1:]] == [
        "Do",
        "Seen",
        "Source",
        "At",
        "Acknowledge",
    ]


@pytest.fixture
def week(tmp_path):
    facts = {
        240: alert("long ago"),
        50: critical("a"),
        30: Blind(stream="hall", time=0, cause="no signal"),
        29: Blind(stream="yard", time=0, cause="no signal"),
        28: Recovered(stream="hall", time=0, since=0),
        27: Recovered(stream="yard", time=0, since=0),
        5: Blind(stream="hall", time=0, cause="the monitor was not running", down=2 * HOUR),
        4: Recovered(stream="hall", time=0, since=0),
        3: Unread(stream="hall", time=0, cause="line 2"),
        1: alert("b"),
    }
    now = time.time()
    entries = [
        Entry(getattr(fact, "id", str(ago)), "e", now - ago * HOUR, fact) for ago, fact in facts.items()
    ]
    with closing(Journal(tmp_path / "j.db", JournalSettings())) as journal:
        journal.commit([*entries, marking("b", "false_alarm")])
    return ["--journal", str(tmp_path / "j.db")]


def test_the_summary_gives_the_weeks_alerts_marks_and_blind_hours(week, capsys):
    assert main(["summary", *week, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["alerts"], summary["blind_hours"], summary["missed"]) == (2, 6, 1)
    assert summary["marks"] == {"acknowledged": 0, "false_alarm": 1, "unanswered": 1}


def test_alerts_since_gives_marks_and_blind_stretches(week, capsys):
    assert main(["alerts", *week, "--since", "6h"]) == 0
    first, blind, *_ = capsys.readouterr().out.splitlines()
    assert (first.endswith("| false alarm"), blind) == (True, "Blind: 2.00 hours")
