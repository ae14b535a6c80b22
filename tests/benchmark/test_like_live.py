"""A replay cuts the same windows and raises the same alerts as live pacing, given the same latencies."""

import asyncio
import random
import selectors
from dataclasses import dataclass

import pytest

from benchmark.driver import STREAM, Driver
from benchmark.samples import Sample
from monitor.config.settings import Config
from monitor.core.effects import Alert, Assessed
from monitor.core.inputs import End, Observed
from monitor.core.policies.gate import GateTrigger
from monitor.core.policies.triggers import CountTrigger, EveryTrigger, IntervalTrigger, PauseTrigger
from monitor.core.state import State
from monitor.core.types import Assessment, Hazard, Observation
from monitor.core.watcher import Watcher
from monitor.engine.clock import Clock
from monitor.engine.executor import Executor
from monitor.engine.pacing import LivePacing


class _Skipping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return super().select(0)


class VirtualLoop(asyncio.SelectorEventLoop):
    """A real event loop whose clock jumps to the next timer, so that a busy machine changes nothing."""

    def __init__(self):
        self._clock = _Skipping()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now


@dataclass
class Scripted:
    waits: dict

    async def assess(self, query, pictures):
        await asyncio.sleep(self.waits.get(query.number, 0))
        if query.number % 7 == 5:
            return Assessment.unassessed("scripted")
        found = [Hazard(hazard="x", rule=str(index // 9)) for index in query.fresh if index % 4 == 0]
        return Assessment(hazards=tuple(found))


async def live(watcher, arrivals, latencies):
    effects, over, loop = [], asyncio.Event(), asyncio.get_running_loop()

    def sink(step):
        effects.extend(step.effects)
        if step.state.ended and not step.state.waiting:
            over.set()

    async with asyncio.TaskGroup() as tasks:
        executor = Executor(watcher, Scripted(latencies), State(stream=STREAM), sink)
        pacing = LivePacing(executor, Clock(), tasks, loop.time)
        for arrival in arrivals:
            loop.call_at(arrival.time, pacing.play, arrival)
        await over.wait()
    return effects


@pytest.mark.parametrize("frames", [False, True], ids=["log", "frames"])
@pytest.mark.parametrize(
    "trigger",
    [
        EveryTrigger(),
        GateTrigger(),
        CountTrigger(n=3),
        IntervalTrigger(seconds=2.5),
        PauseTrigger(seconds=0.7),
    ],
    ids=lambda trigger: trigger.kind,
)
def test_replay_and_live_pacing_agree(trigger, frames):
    chance, arrivals, time = random.Random(1), [], 0.0
    for index in range(80):
        seen = {"frame": str(index), "motion": chance.random() ** 6} if frames else {"text": f"event {index}"}
        observation = Observation(stream=STREAM, index=index, time=round(time, 6), **seen)
        arrivals.append(Observed(observation=observation, jpeg=b"jpeg" if frames else None))
        time += chance.uniform(0.1, 1.5)
    arrivals.append(End(time=time))
    latencies, watcher = {number: chance.uniform(0.05, 3) for number in range(200)}, Watcher(trigger=trigger)

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        effects = runner.run(live(watcher, arrivals, latencies))
    sample = Sample("a", "log", "made", lambda intake, fps: iter(arrivals), latencies=latencies)
    trace = asyncio.run(Driver(Config(trigger=trigger), lambda _: Scripted({}), 0.0).replay(sample)).trace

    windows = [tuple(o.index for o in e.query.window) for e in effects if isinstance(e, Assessed)]
    alerts = [effect for effect in effects if isinstance(effect, Alert)]
    assert alerts and windows == [query.window for query in trace.queries]
    assert [(a.id, a.index) for a in alerts] == [(a.id, a.index) for a in trace.alerts]
    assert [a.time for a in alerts] == pytest.approx([a.time for a in trace.alerts], abs=1e-3)
