"""Seeded runs of a whole monitor, in which emergencies come among failures, marks, silences and restarts.

Each distinct emergency must reach a working target, and so must each cause of blindness. While a cause
stands, the status must not be green.
"""

import asyncio
import itertools
import random
import time
from contextlib import AsyncExitStack, closing

import pytest

from monitor.config.settings import Config
from monitor.core.inputs import Observed
from monitor.core.scene import ZoneFact
from monitor.core.types import Assessment, Hazard, Observation
from monitor.engine import hub as hubs
from monitor.engine.feeds import Arrival
from monitor.engine.run import MonitorRun
from monitor.notify import delivery, notices
from monitor.status.banner import banner
from monitor.web import SessionControls, serving
from tests.support.browser import Client
from tests.support.targets import Receiver

PATIENCE = 30.0  # Seconds. Only a failing test waits this long.
ROOMS = ("attic", "cellar", "garage", "hall", "kitchen", "lounge", "porch", "study", "pantry", "nursery")
PEOPLE = ("Ann", "Bob", "Cem", "Dee", "Eva", "Gus", "Ida", "Jon", "Kim", "Lou")
THINGS = ("toaster", "sofa", "ceiling", "fusebox", "bed", "bin", "dryer", "heater", "curtain", "oven")


class Model:
    """Gives every fall one title and every fire another, as the embedded model does."""

    def __init__(self):
        self.outage = None

    async def assess(self, query, pictures):
        if self.outage:
            return Assessment.unassessed(self.outage, outage=True)
        titles = {"fallen": "Someone has fallen", "smoke": "Something is on fire"}
        return Assessment(
            hazards=tuple(
                Hazard(hazard=title, severity="critical", evidence=(seen.index,))
                for seen in query.fresh_observations
                for word, title in titles.items()
                if word in (seen.text or "")
            )
        )

    async def aclose(self):
        pass


class World:
    """Each public method is one thing that can happen. It returns once what is due of it has been checked."""

    def __init__(self, chance, folder, targets):
        self.chance, self.folder, self.targets, self.model = chance, folder, targets, Model()
        self.emergencies, self.dead, self.story = [], set(), []
        self.numbers = itertools.count()
        self.people = iter(chance.sample(list(itertools.product(PEOPLE, ROOMS)), 100))
        self.things = iter(chance.sample(list(itertools.product(THINGS, ROOMS)), 100))

    async def fall(self):
        await self._prose("{} has fallen in the {} and can't get up.".format(*next(self.people)))

    async def fire(self):
        await self._prose("There is smoke coming from the {} in the {}.".format(*next(self.things)))

    async def alarm(self):
        entity = self._entity()
        await self._signal(entity, "on")
        await self._emergency(entity, at_once=True)

    async def zone(self):
        number = next(self.numbers)
        fact = ZoneFact(name=f"z{number}", box=(0, 0, 1, 1), hazard=f"In the zone {number}!", confidence=1)
        intake = self.camera.feed.intake("yard")
        seen = Observation(stream="yard", index=number, time=number, frame=f"f{number}", zones=(fact,))
        await self.run.session.deliver(self.camera, Arrival({intake: Observed(observation=seen, jpeg=b"j")}))
        await self._emergency(fact.hazard, at_once=True)

    async def alarm_dies(self):
        self.dead.add(entity := self._entity())
        await self._signal(entity, "off")
        await self._signal(entity, "unavailable")
        await self._expect("blind", entity)

    async def alarm_returns(self):
        if self.dead:
            self.dead.remove(entity := self.chance.choice(sorted(self.dead)))
            await self._signal(entity, "off")

    async def model_fails_or_returns(self):
        self.model.outage = None if self.model.outage else f"the model is in the {next(self.things)}"
        if self.model.outage:
            await self._post("/api/events", {"text": "Tea is made."})
            await self._expect("blind", self.model.outage)

    async def target_fails_or_returns(self):
        if down := [target for target in self.targets.values() if target.status != 200]:
            down[0].status = 200
            return
        name = self.chance.choice(sorted(self.targets))
        self.targets[name].status = 503
        await self.alarm()
        await self._until(lambda: self.run.hub.status.health()["status"] != "ok", f"{name} fails unshown")
        await self._expect("blind", f"target {name}")

    async def mark_false(self):
        """Only what every target has had: a false alarm is rightly not sent late."""
        had = [{p.json["id"] for p in t.taken if p.json["type"] == "alert"} for t in self.targets.values()]
        if ids := [key for key in self.run.hub.status.cards if all(key in own for own in had)]:
            key = self.chance.choice(ids)
            await self._post(f"/api/alerts/{key}/mark", {"mark": "false_alarm"})

    async def silence_one(self):
        """The hazard of one alarm or zone. No other is meant, however like it."""
        if exact := [card.alert for card in self.run.hub.status.cards.values() if card.alert.rule]:
            alert = self.chance.choice(exact)
            if self.run.session.state(alert.stream):
                await self._post(
                    "/api/silence", {"stream": alert.stream, "seconds": 600, "hazard": alert.hazard}
                )

    async def restart(self):
        await self._stop()
        await self._expect("blind", "stopped")
        await self._start()

    async def play(self, length):
        happenings = [name for name in vars(World) if not name.startswith("_") and name != "play"]
        await self._start()
        try:
            for name in self.chance.choices(happenings, k=length):
                self.story.append(name)
                await getattr(self, name)()
                self._check_the_status()
            self.model.outage = None
            for target in self.targets.values():
                target.status = 200
            for words, target in itertools.product(self.emergencies, self.targets.values()):
                await self._expect("alert", words, [target])
        finally:
            await self._stop()

    def _check_the_status(self):
        hub = self.run.hub
        for key in list(hub.status.cards):
            hub.acknowledge(key)  # An open alert would hide the rest.
        if self.dead or (self.model.outage and self.story[-1] == "model_fails_or_returns"):
            assert hub.status.health()["status"] != "ok" and banner(hub.status).tone != "clear", self.story

    async def _start(self):
        hooks = [target.webhook(name=name) for name, target in self.targets.items()]
        config, ready = Config(notify=hooks, queue={"max_pause": 0.05}), asyncio.Event()

        async def watch():
            async with AsyncExitStack() as stack:
                run = MonitorRun(config, [], journal=self.folder / "j.db", pushed=True, assessor=self.model)
                self.run = stack.enter_context(closing(run))
                await stack.enter_async_context(run.watching())
                served = serving(run.hub, config, 0, SessionControls(run.session))
                self.web, self.camera = (
                    Client(await stack.enter_async_context(served)),
                    run.session.pushed("yard"),
                )
                ready.set()
                await asyncio.Future()

        self.task = asyncio.create_task(watch())
        await self._until(lambda: ready.is_set() or (self.task.done() and self.task.result()), "no start")

    async def _stop(self):
        self.task.cancel()
        await asyncio.wait([self.task])

    def _entity(self):
        return str(900_000 + next(self.numbers))

    async def _post(self, path, body):
        reply = await asyncio.to_thread(self.web.post, path, body)
        assert reply.status < 300, reply.body

    async def _signal(self, entity, state):
        event = {"entity": f"binary_sensor.smoke_{entity}", "state": state, "device_class": "smoke"}
        await self._post("/api/events", event)

    async def _prose(self, text):
        await self._post("/api/events", {"text": text})
        await self._emergency(text, at_once=not self.model.outage)

    async def _emergency(self, words, *, at_once):
        self.emergencies.append(words)
        if at_once:
            await self._expect("alert", words)

    async def _expect(self, kind, words, targets=None):
        def heard():
            posts = (post for target in targets or self.targets.values() for post in target.taken)
            return any(post.json["type"] == kind and words in str(post.json.values()) for post in posts)

        await self._until(heard, f"no {kind} message told of {words!r}")

    async def _until(self, condition, complaint):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"{complaint}, after {self.story}"
            await asyncio.sleep(0.005)


@pytest.mark.parametrize("seed", range(8))
async def test_every_emergency_and_every_failure_reaches_a_target(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(hubs, "GRACE_SECONDS", 0.5)
    for module, name in itertools.chain(
        itertools.product([delivery], ["FIRST_PAUSE", "MAX_PAUSE", "FAILING_SECONDS"]),
        itertools.product([notices], ["SETTLE_SECONDS", "GATHER_SECONDS", "MAX_GATHER_SECONDS"]),
    ):
        monkeypatch.setattr(module, name, 0.02)
    with Receiver() as phone, Receiver() as pager:
        await World(random.Random(seed), tmp_path, {"phone": phone, "pager": pager}).play(25)
