"""The status, held against a plain account of what really happened to a stream."""

import asyncio
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.core import inputs
from monitor.core.effects import Unread
from monitor.core.state import State
from monitor.core.types import Assessment
from monitor.core.watcher import QueueSettings, Watcher
from monitor.engine.hub import Hub
from monitor.status.banner import banner
from monitor.status.stream import GRACE
from tests.support.streams import CLEAR, event, found, frame
from tests.support.targets import alert, running_hub, step

REPLIES = {
    "clear": CLEAR,
    "hazard": found("Fire"),
    "outage": Assessment.unassessed("away", outage=True),
    "nonsense": Assessment.unassessed("unreadable"),
    "foreign": Assessment.unassessed("foreign", final=True),
}
OTHERS = {
    "lose": inputs.Lost(time=0, cause="gone"),
    "regain": inputs.Regained(time=0),
    "bad line": inputs.Unreadable(time=0, cause="line 3"),
    "silence": inputs.Silence(time=0, seconds=20),
    "silence one": inputs.Silence(time=0, seconds=20, hazard="Dust"),
    "lift": inputs.Silence(time=0, seconds=0),
    "deafen": inputs.Tune(time=0, threshold=0.95),
    "retune": inputs.Tune(time=0, threshold=None),
    "dismiss": inputs.Dismiss(time=0),
    "wait": inputs.Tick(time=0),
}
happenings = st.lists(st.sampled_from([*["see", "clear"] * 6, *REPLIES, *OTHERS]), max_size=30)


class World:
    """One stream, on which something happens every 3 s, and the reasons why it must not be green."""

    def __init__(self, hub, *, camera):
        self.hub, self.camera, self.time, self.count = hub, camera, 0.0, 0
        self.watcher = Watcher(queue=QueueSettings(events=3, hold=10))
        self.state = State(stream="s", waits_out_outages=True)
        self.unlooked, self.silences, self.faults = set(), {}, set()

    def take(self, name):
        self.time += 3
        if name == "see":
            seen = frame(self.count, None, self.time) if self.camera else event(self.count, self.time)
            self.count += 1
            self.faults -= {"lost"}
            self.unlooked |= {seen.index}
            return self._step(inputs.Observed(observation=seen))
        if name in OTHERS:
            self._note(name)
            return self._step(OTHERS[name].model_copy(update={"time": self.time}))
        if (query := self.state.in_flight) is None:
            return None
        self.faults -= {"hazard", "failing"}
        if name in ("clear", "hazard"):
            self.unlooked = {
                i for i in self.unlooked if (i > query.fresh[-1] if self.camera else i not in query.fresh)
            }
        self.faults |= {"hazard" if name == "hazard" else "failing"} if name != "clear" else set()
        return self._step(inputs.Replied(time=self.time, number=query.number, assessment=REPLIES[name]))

    def reasons(self):
        silenced = {"silenced" for until in self.silences.values() if until > self.time}
        return self.faults | silenced | ({"unlooked"} if self.unlooked else set())

    def _note(self, name):
        self.faults |= {"lose": {"lost"}, "bad line": {"unread"}, "deafen": {"deaf"}}.get(name, set())
        self.faults -= {"regain": {"lost"}, "retune": {"deaf"}, "dismiss": {"unread"}}.get(name, set())
        if name == "dismiss":  # The person has accepted what no longer waits.
            self.unlooked &= {o.index for o in self.state.waiting}
        if name.startswith("silence"):
            self.silences[name] = self.time + 20
        self.silences = {} if name == "lift" else self.silences

    def _step(self, happened):
        stepped = self.watcher.step(self.state, happened)
        self.state = stepped.state
        self.hub.publish(stepped)


@settings(max_examples=400)
@given(happenings, st.booleans())
def test_no_sequence_of_failures_silences_and_unread_input_shows_green(names, camera):
    hub = Hub()
    world = World(hub, camera=camera)
    with mock.patch("monitor.status.status.steady", lambda: clock):
        for name in ["see", "clear", *names]:
            clock = world.time + 3
            world.take(name)
            for key in hub.status.cards:
                hub.mark(key, "acknowledged")  # An open alert would hide the rest.
            clock += GRACE + 0.1
            green = hub.status.standings()["s"] == "clear"
            assert green == (banner(hub.status).tone == "clear")
            assert not green or (hub.status.health()["status"], world.reasons()) == ("ok", set())


@settings(max_examples=30)
@given(happenings)
def test_a_restart_shows_what_the_last_run_showed(names):
    async def main(folder):
        async with running_hub(folder) as before:
            world = World(before, camera=False)
            for name in ["see", "clear", *names]:
                world.take(name)
        async with running_hub(folder) as after:
            return [hub.status.streams["s"] for hub in (before, after)]

    with tempfile.TemporaryDirectory() as folder:
        before, after = asyncio.run(main(Path(folder)))
    for name in ("missed", "missed_cause", "threshold", "silences"):
        assert getattr(after, name) == getattr(before, name)
    assert after.standing(0) == ("missed" if before.missed else "earlier")


def test_a_stream_that_was_looked_at_and_is_clear_is_green():
    world = World(hub := Hub(), camera=False)
    for name in ["see", "outage", "wait", "clear", "bad line", "dismiss", "silence", "lift"]:
        world.take(name)
    assert (banner(hub.status).tone, hub.status.health()["status"]) == ("clear", "ok")


async def test_an_open_critical_alert_stays_in_view_however_many_follow_it(tmp_path):
    async with running_hub(tmp_path) as hub:
        hub.publish(
            step(
                alert("grave", severity="critical"), *(alert(str(n), severity="advisory") for n in range(300))
            )
        )
    async with running_hub(tmp_path) as later:
        assert hub.status.cards["grave"].open and later.status.cards["grave"].open
        assert later.status.cards["grave"].window != hub.status.cards["grave"].window


async def test_a_collector_that_restarts_keeps_missed_input_in_view(tmp_path):
    async with running_hub(tmp_path) as hub:
        hub.publish(step(Unread(stream="hall", time=0, cause="line 2")))
    with closing(Hub(tmp_path / "journal.db", elsewhere=True)) as hub:
        async with hub.running():
            hub.publish(step(alert("a")))
    assert hub.status.standings() == {"hall": "missed"}
