"""The dashboard as a listener, fed as a collector feeds it."""

import asyncio
from contextlib import aclosing
from dataclasses import replace

from monitor.config.settings import Config
from monitor.core.inputs import Lost, Observed, Replied, Silence
from monitor.core.state import State
from monitor.core.types import Assessment, Hazard, Observation
from monitor.core.watcher import Watcher
from monitor.engine.hub import Hub
from monitor.web import serving
from monitor.web.dashboard import MAX_SHOWN, Dashboard
from monitor.web.pages import MAX_BEHIND, Pages
from monitor.web.ring import Ring
from tests.support.browser import Client, expect, opened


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
    for step in steps("hall", Silence(time=0, seconds=60), Silence(time=0, seconds=30), later):
        hub.publish(step)
        snapshot = board.snapshot()
        silences.append([round(s["until"] - snapshot["now"], -1) for s in snapshot["streams"][0]["silences"]])
    assert silences == [[60], [30], []]


def test_the_ring_forgets_what_was_put_longest_ago():
    ring = Ring(10)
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
