"""The dashboard as a listener, fed as a collector feeds it."""

import asyncio
import re
from contextlib import aclosing
from dataclasses import replace

from monitor.config.settings import Config
from monitor.core.inputs import Lost, Observed, Replied, Silence
from monitor.core.state import State
from monitor.core.types import Assessment, Hazard, Observation
from monitor.core.watcher import Watcher
from monitor.engine.hub import Hub
from monitor.status.banner import banner
from monitor.web import serving
from monitor.web.dashboard import MAX_SHOWN, Dashboard, RecentCache
from monitor.web.pages import MAX_BEHIND, Pages
from tests.support.browser import Client, expect, opened
from tests.support.targets import alert, step


def steps(stream, *inputs):
    state = State(stream=stream)
    for happened in inputs:
        step = Watcher().step(state, happened)
        state = step.state
        yield replace(step, pictures={"key": b"a picture"})


def listening():
    hub = Hub()
    hub.listeners.append(board := Dashboard(hub))
    return hub, board


async def test_a_hub_with_no_controls_is_served_and_offers_none():
    hub = Hub()
    seen = Observed(observation=Observation(stream="yard", index=0, time=0, frame="key"))
    found = Replied(time=1.5, number=0, assessment=Assessment(hazards=[Hazard(hazard="A ladder slips")]))

    def look(web):
        assert web.get("/api/frame?key=key").body == b"a picture"
        assert [alert["hazard"] for alert in web.get("/api/alerts").json] == ["A ladder slips"]
        assert web.post("/api/events", {"text": "a"}).status == 501
        with opened(web.url) as page:
            expect(page.locator(".alert")).to_contain_text("1.50 s after capture")
            for control in ("#inputs", ".adjust", ".silence"):
                expect(page.locator(control)).to_be_hidden()

    async with serving(hub, Config(), 0) as url:
        hub.publish(list(steps("yard", seen, found))[-1])  # The observation's own step never came.
        await asyncio.to_thread(look, Client(url))
    assert hub.listeners == []


async def test_acknowledge_all_reaches_the_alerts_that_the_page_has_no_room_for():
    hub = Hub()

    def look(web):
        with opened(web.url) as page:
            expect(page.locator(".headline")).to_have_text("215 open alerts")
            expect(page.locator("#unshown-alerts")).to_contain_text("15 more open alerts")
            page.get_by_role("button", name="Acknowledge all").click()
            expect(page.locator("#no-alerts")).to_be_visible()

    async with serving(hub, Config(), 0) as url:
        hub.publish(step(*(alert(str(number)) for number in range(215))))
        await asyncio.to_thread(look, Client(url))
    assert "open alert" not in banner(hub.status).headline


async def test_the_acknowledge_link_says_where_when_and_why_and_one_cut_short_is_a_page():
    hub, told = Hub(), alert("a").model_copy(update={"reason": "It may <ignite>."})

    def look(web, path):
        page = web.get(path).body.decode()
        assert "It may &lt;ignite&gt;." in page and re.search(r"hall · .*\d\d:\d\d", page)
        for short in (path[:-5], path.rpartition("/")[0], "/acknowledge/"):
            answer = web.post(short, None)
            assert answer.status == 404 and b"<h1>This link does not work" in answer.body

    async with serving(hub, Config(), 0) as url:
        hub.publish(step(told))
        await asyncio.to_thread(look, Client(url), "/" + hub.link("a").removeprefix(url))
    assert hub.mark_of("a") is None


def test_a_blind_stream_that_is_not_shown_is_still_counted():
    hub, board = listening()
    for number in range(MAX_SHOWN + 3):
        hub.publish(*steps(f"s{number}", Lost(time=0, cause="unplugged")))
    assert (len(board.snapshot()["streams"]), board.pulse()["unshown"]) == (MAX_SHOWN, 3)
    assert board.pulse()["banner"]["headline"] == f"Blind on {MAX_SHOWN + 3} streams"


def test_a_silence_is_shown_for_as_long_as_it_lasts_in_stream_time():
    hub, board = listening()
    later = Observed(observation=Observation(stream="hall", index=0, time=61, text="a"))
    silences = []
    for taken in steps("hall", Silence(time=0, seconds=60), Silence(time=0, seconds=30), later):
        hub.publish(taken)
        snapshot = board.snapshot()
        silences.append([round(s["until"] - snapshot["now"], -1) for s in snapshot["streams"][0]["silences"]])
    assert silences == [[60], [30], []]


def test_the_ring_forgets_what_was_put_longest_ago():
    ring = RecentCache(10)
    for key in "abac":
        ring.put(key, b"1234")
    assert [key for key in "abc" if ring.get(key)] == ["a", "c"]


async def test_a_slow_page_gets_the_newest_of_each_thing_or_else_a_snapshot():
    pages = Pages()
    async with aclosing(pages.follow(lambda: "all", lambda: None)) as updates:
        assert ("snapshot", "all") in await anext(updates)
        pages.send("stream", "hall", lambda: "old")
        pages.send("stream", "hall", lambda: "new")
        assert [body for kind, body in await anext(updates) if kind != "pulse"] == ["new"]
        for number in range(MAX_BEHIND + 5):
            pages.send("alert", str(number), lambda: None)
        assert [kind for kind, _ in await anext(updates) if kind != "pulse"] == ["snapshot"]
