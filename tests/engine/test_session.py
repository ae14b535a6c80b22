import asyncio
import itertools

import pytest

from monitor.config.settings import Config
from monitor.core.readings import Reading
from monitor.engine.hub import Hub
from monitor.engine.intake import Intake
from monitor.engine.session import watch_sources
from monitor.perception.settings import VideoSettings
from tests.support.streams import CLEAR, Scripted


class Given:
    def __init__(self, name, readings, live=False):
        self.name, self.readings, self.live, self.epoch = name, readings, live, "e"

    def read(self, stop):
        yield from self.readings


@pytest.mark.parametrize(
    ("given", "times"),
    [
        pytest.param([500, 560], [0, 60], id="from the first"),
        pytest.param([None, None, None], [0, 1, 2], id="no times"),
        pytest.param([10, 30, 20, 40], [0, 20, 20, 30], id="never backwards"),
        pytest.param([None, 1000, 1060], [0, 1, 61], id="a title first"),
    ],
)
def test_stream_time(given, times):
    intake = Intake("s", VideoSettings())
    assert [intake.admit(Reading(time=t, text="x")).observation.time for t in given] == times


async def test_a_stream_stuck_in_a_call_holds_up_no_other():
    other_done = asyncio.Event()

    class Stuck(Scripted):
        async def assess(self, query, pictures):
            if query.stream == "stuck":
                await other_done.wait()
            elif query.window[-1].index == 99:
                other_done.set()
            return CLEAR

    hub = Hub()
    sources = [Given(name, [Reading(text="x")] * 100) for name in ("stuck", "other")]
    await asyncio.wait_for(watch_sources(Config(), Stuck(None), hub, sources), 60)
    assert hub.board.summary().queries == 200


@pytest.mark.parametrize("live", [False, True])
async def test_a_source_that_breaks_is_blind_and_the_others_go_on(live):
    breaking = itertools.chain([Reading(text="x")], (1 / 0 for _ in "x"))
    sources = [Given("broken", breaking, live), Given("sound", [Reading(text="x")] * 3, live)]
    hub = Hub()
    await watch_sources(Config(), Scripted(lambda query: CLEAR), hub, sources)
    assert {name: status.state for name, status in hub.board.streams.items()} == {
        "broken": "blind",
        "sound": "ended",
    }
