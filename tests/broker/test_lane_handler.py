"""One lane's messages, played into its record with no broker."""

import time
from types import SimpleNamespace

from monitor.broker.lane_handler import MAX_EPOCHS, LaneHandler
from monitor.broker.lane_state import LaneState
from monitor.broker.messages import Control, Gone, Sent, Wake
from monitor.core.inputs import End, Observed, Replied, Teach
from monitor.core.policies.lessons import Lesson
from monitor.core.policies.triggers import EveryTrigger
from monitor.core.types import Assessment, Hazard, Observation, Usage
from monitor.core.watcher import QueueSettings, Watcher
from monitor.engine.checkpoint_driver import CheckpointDriver
from tests.support.scenes import STAIRS, observe, walk, zoning_of


class Lane:
    def __init__(self, assessment=None, hold=120.0):
        self.assessment = assessment or Assessment()
        self.queries, self.effects, self.record = [], [], LaneState()
        self._watcher = Watcher(trigger=EveryTrigger(), queue=QueueSettings(hold=hold))

    async def assess(self, query, pictures):
        self.queries.append(query)
        return self.assessment

    async def fetch(self, key):
        return b"jpeg"

    async def take(self, message, stored_at=0.0, *, ask=True):
        driver = CheckpointDriver(self._watcher, self, self.fetch)
        turn = LaneHandler(driver, self.record, "hall")
        turn.done = await turn.take(message, stored_at)
        while ask and (epoch := self.record.asking()):
            driver.feed(epoch, await driver.ask(epoch, epoch.state.in_flight))
        outcome, _ = turn.finish({})
        self.effects += [effect for step in (outcome.steps if outcome else ()) for effect in step.effects]
        self.record = LaneState.model_validate_json(self.record.model_dump_json())
        return turn

    def of(self, kind):
        return [effect for effect in self.effects if effect.type == kind]


def sent(number, happened=None, *, epoch="one", live=False, frame=False, gap=1):
    content = {"frame": f"f{number}", "motion": 0.0} if frame else {"text": "Something happens."}
    return Sent(
        stream="hall",
        epoch=epoch,
        number=number,
        publisher="ab",
        live=live,
        happened=happened
        or Observed(observation=Observation(stream="hall", index=number, time=number * gap, **content)),
        jpeg=b"jpeg" if frame else None,
    )


async def test_stale_frames_are_skipped_and_counted():
    lane, start = Lane(), time.time() - 100
    for number in range(100):
        await lane.take(sent(number, live=True, frame=True), start + number)
    await lane.take(Wake(stream="hall", due=lane.record.alarm), time.time() + 1)
    assert [query.window[-1].index for query in lane.queries] == [99]
    assert sum(e.count for e in lane.of("skipped")) + sum(len(q.fresh) for q in lane.queries) == 100


async def test_a_worker_with_no_zones_of_its_own_warns_from_the_publishers_facts():
    lane = Lane()
    for seen in observe(walk(0.1, 0.8, 11), zoning_of(STAIRS)):
        message = sent(
            seen.index, Observed(observation=seen.model_copy(update={"stream": "hall"})), frame=True
        )
        await lane.take(Sent.model_validate_json(message.model_dump_json()))
    assert [(alert.hazard, alert.arrives_in > 0.5) for alert in lane.of("alert")] == [(STAIRS.hazard, True)]


async def test_a_slow_model_is_always_shown_a_recent_frame(monkeypatch):
    lane, ages = Lane(), []
    clock = SimpleNamespace(now=0.0, time=lambda: clock.now)
    monkeypatch.setattr("monitor.broker.lane_handler.time", clock)
    monkeypatch.setattr("monitor.engine.checkpoint_driver.time", clock)

    due = None  # When the call in flight is answered.
    for number in range(30):
        clock.now = number
        await lane.take(sent(number, live=True, frame=True), number, ask=False)
        if (epoch := lane.record.asking()) and due is not None and due <= number:
            reply = Replied(number=epoch.state.in_flight.number, assessment=Assessment())
            epoch.state, due = Watcher(trigger=EveryTrigger()).step(epoch.state, reply).state, None
        if epoch and due is None:
            ages.append(number - epoch.state.in_flight.window[-1].time)
            due = number + 5.5
    assert len(ages) >= 4
    assert max(ages) <= 1


async def test_stale_log_events_are_all_assessed():
    lane, start = Lane(), time.time() - 100
    for number in range(100):
        await lane.take(sent(number, live=True), start + number)
    assert [query.fresh for query in lane.queries] == [(number,) for number in range(100)]


async def test_past_the_hold_events_are_reported_as_missed_with_growing_pauses():
    lane = Lane(Assessment.unassessed("down", outage=True), hold=0)
    turns = [await lane.take(sent(number, gap=60)) for number in range(3)]
    turns.append(await lane.take(sent(3, End(time=0))))
    assert all(turn.done for turn in turns)
    assert 1 == turns[0].pause < turns[1].pause < turns[2].pause
    assert sorted(index for missed in lane.of("missed") for index in missed.indexes) == [0, 1, 2]


async def test_a_window_that_the_model_answers_with_nonsense_is_not_held():
    lane = Lane(Assessment(cause="unreadable", usage=Usage(calls=1, input_tokens=9)))
    assert (await lane.take(sent(0))).done


async def test_a_file_is_known_again_after_many_others():
    lane = Lane()
    for epoch in [*range(3 * MAX_EPOCHS), 0]:
        await lane.take(sent(0, epoch=str(epoch)))
        await lane.take(sent(1, End(time=0), epoch=str(epoch)))
    assert len(lane.queries) == 3 * MAX_EPOCHS
    assert len(lane.record.epochs) == MAX_EPOCHS


async def test_a_camera_is_not_blind_when_the_publisher_that_died_was_replaced():
    lane = Lane()
    await lane.take(sent(0, live=True, epoch="old"))
    await lane.take(sent(0, live=True, epoch="new"))
    await lane.take(Gone(stream="hall", epoch="old", publisher="ab"))
    assert lane.of("blind") == []


async def test_a_gap_in_the_numbers_is_reported():
    lane = Lane()
    await lane.take(sent(0))
    await lane.take(sent(3))
    assert [unread.cause for unread in lane.of("unread")] == ["2 of its messages never reached a worker"]


async def test_a_lesson_outlasts_the_epoch_that_it_came_from():
    smoke = Hazard(hazard="Smoke")
    lane = Lane(Assessment(hazards=(smoke,)))
    await lane.take(sent(0))
    await lane.take(sent(1, End(time=1)))
    lesson = Lesson(alert="a", hazard=smoke, lines=("Something happens.",))
    await lane.take(Control(stream="hall", happened=Teach(time=0, lessons=(lesson,))))
    await lane.take(sent(0, epoch="two"))
    assert (len(lane.of("alert")), [held.why for held in lane.of("suppressed")]) == (1, ["taught"])
