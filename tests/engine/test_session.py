import asyncio
import itertools
import os
import sys
import threading
from contextlib import closing

import pytest

from monitor.config.settings import Config
from monitor.core.readings import Reading
from monitor.engine import feeds, session
from monitor.engine.assembly import build_sources
from monitor.engine.intake import Intake
from monitor.engine.run import MonitorRun
from monitor.perception.settings import VideoSettings
from monitor.sources.logs import parse_event
from tests.support.streams import CLEAR, Scripted
from tests.support.targets import until


class Given:
    open_ended = False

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
        pytest.param([2e9, 3.1e9, 2e9 + 60], [0, 0, 60], id="a typo decades ahead"),
        pytest.param([3.1e9, 2e9, 2e9 + 60, 2e9 + 90], [0, 0, 60, 90], id="a typo in the first line"),
        pytest.param([0, 3e7, 10, 70], [0, 3e7, 3e7, 3e7 + 60], id="a typo a year ahead"),
        pytest.param([0, 1e9, 1e9 + 5], [0, 0, 1e9 + 5], id="a leap that is borne out"),
    ],
)
def test_stream_time(given, times):
    intake = Intake("s", VideoSettings())
    assert [intake.admit(Reading(time=t, text="x")).observation.time for t in given] == times


def test_pushed_clocks_with_no_date_roll_over_at_midnight():
    intake = Intake("s", VideoSettings())
    readings = (parse_event(f'{{"time": "{clock}", "text": "x"}}') for clock in ("23:50", "00:10", "03:00"))
    assert [intake.admit(reading).observation.time for reading in readings] == [0, 1200, 11400]


async def test_a_stream_stuck_in_a_call_holds_up_no_other():
    other_done = asyncio.Event()

    class Stuck(Scripted):
        async def assess(self, query, pictures):
            if query.stream == "stuck":
                await other_done.wait()
            elif query.window[-1].index == 99:
                other_done.set()
            return CLEAR

    sources = [Given(name, [Reading(text="x")] * 100) for name in ("stuck", "other")]
    run = MonitorRun(Config(), sources, assessor=Stuck(None))
    await asyncio.wait_for(run.watch(), 60)
    assert run.hub.status.summary().queries == 200


@pytest.mark.parametrize("live", [False, True])
async def test_a_source_that_breaks_is_blind_and_the_others_go_on(live):
    breaking = itertools.chain([Reading(text="x")], (1 / 0 for _ in "x"))
    sources = [Given("broken", breaking, live), Given("sound", [Reading(text="x")] * 3, live)]
    run = MonitorRun(Config(), sources, assessor=Scripted(lambda query: CLEAR))
    await run.watch()
    assert run.hub.status.standings() == {"broken": "missed", "sound": "ended"}
    assert run.hub.status.summary().blind_streams == 1


async def test_one_stream_too_many_is_reported_and_the_rest_is_watched(monkeypatch):
    monkeypatch.setattr(feeds, "MAX_STREAMS", 3)
    readings = [Reading(text="x", stream=name) for name in "abcda"]
    run = MonitorRun(Config(), [Given("log", readings)], assessor=Scripted(lambda query: CLEAR))
    await run.watch()
    assert (run.hub.status.summary().observations, run.hub.status.health()["status"]) == (4, "missed")


async def test_a_model_that_hangs_makes_the_stream_blind(monkeypatch):
    monkeypatch.setattr(session, "OVERDUE", 0.05)

    class Slow(Scripted):
        async def assess(self, query, pictures):
            await until(lambda: run.hub.status.health()["status"] == "blind")
            return CLEAR

    run = MonitorRun(Config(), [Given("log", [Reading(text="x")])], assessor=Slow(None))
    await run.watch()
    assert run.hub.status.health()["status"] == "ok"


async def test_timers_fire_while_a_pipe_is_quiet():
    asked = threading.Event()

    def lines():
        yield Reading(text="x")
        assert asked.wait(30)

    pipe = Given("pipe", lines())
    pipe.open_ended = True
    config = Config(trigger={"kind": "pause", "seconds": 0.1})
    run = MonitorRun(config, [pipe], assessor=Scripted(lambda query: asked.set() or CLEAR))
    await run.watch()
    assert run.hub.status.standings() == {"pipe": "ended"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only text for a file's name")
async def test_a_log_whose_path_is_not_text_is_followed_and_resumed(tmp_path):
    log, asked = tmp_path / os.fsdecode(b"caf\xe9.log"), []
    assessor = Scripted(lambda query: asked.extend(o.text for o in query.fresh_observations) or CLEAR)
    for line in ("Tea.", "Toast."):
        with log.open("a") as file:
            print(line, file=file)
        sources = build_sources(Config(), [str(log)], follow=True)
        with closing(MonitorRun(Config(), sources, journal=tmp_path / "j.db", assessor=assessor)) as run:
            watching = asyncio.create_task(run.watch())
            await until(lambda line=line, watching=watching: line in asked or watching.done())
            watching.cancel()
            await asyncio.wait([watching])
    assert asked == ["Tea.", "Toast."]
