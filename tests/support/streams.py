"""Builds observations and plays them through the real executor, with a function for an assessor."""

import asyncio

from monitor.core.inputs import End, Observed
from monitor.core.state import State
from monitor.core.types import Assessment, Hazard, Observation
from monitor.engine.executor import Executor
from monitor.engine.pacing import SimulatedPacing

CLEAR = Assessment()


def event(index, time=None, text="Something happens."):
    return Observation(stream="s", index=index, time=index if time is None else time, text=text)


def frame(index, motion=0.0, time=None):
    time = index / 2 if time is None else time
    return Observation(stream="s", index=index, time=time, frame=f"f{index}", motion=motion, risk=0.0)


def found(*names, **fields):
    return Assessment(hazards=tuple(Hazard(hazard=name, **fields) for name in names))


class Scripted:
    def __init__(self, answer):
        self.answer = answer

    async def assess(self, query, pictures):
        return self.answer(query)

    async def aclose(self):
        pass


def play(watcher, inputs, answer=lambda query: CLEAR, latency=0.0, state=None):
    """All the effects of a stream, to its end. Observations may be given bare."""
    effects = []

    def sink(batch):
        effects.extend(batch.effects)

    async def main():
        executor = Executor(watcher, Scripted(answer), state or State(stream="s"), sink)
        pacing = SimulatedPacing(executor, lambda query, assessment: latency)
        for item in (*inputs, End(time=0)):
            await pacing.play(
                Observed(observation=item, jpeg=b"jpeg") if isinstance(item, Observation) else item
            )

    asyncio.run(main())
    return effects


def only(kind, effects):
    return [effect for effect in effects if effect.type == kind]
