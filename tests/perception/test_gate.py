import csv

import pytest

from monitor.core.policies.gate import GateTrigger
from monitor.core.types import Observation
from tests.support.clips import room
from tests.support.data import shared_data
from tests.support.gate import delay, fall_delay, load, queries_for, still_scene

WALKING = [{"motion": 0.05}] * 6
STILL = [{"motion": 0.0}] * 6


@pytest.mark.parametrize(
    ("measures", "due"),
    [
        pytest.param([{}], 0.5, id="a log event or an unmeasured frame is asked about"),
        pytest.param(STILL, 60.5, id="a still scene waits for the heartbeat"),
        pytest.param(WALKING, 15, id="walking waits for the gap"),
        pytest.param([*WALKING, {"motion": 0.05, "risk": 0.6}], 3.5, id="a fall does not wait"),
        pytest.param([{"motion": 0.05, "risk": 1.0}], 1, id="a fall is asked about once a second"),
        pytest.param([*WALKING, {"motion": 0.9}], 3.5, id="an upheaval does not wait"),
        pytest.param([*STILL, {"motion": 0.001}], 3.5, id="a small change after stillness does not wait"),
        pytest.param([{"motion": 0.001}, *STILL], 15, id="one just after a query is not forgotten"),
        pytest.param([{"motion": 0.001}, {"motion": 0.0}] * 9, 60.5, id="a ticking clock is no news"),
        pytest.param([{"motion": 0, "novelty": n / 50} for n in range(5)], 15, id="slow change is news"),
        pytest.param(
            [{"motion": 0, "novelty": 0.3 - n / 50} for n in range(5)], 60.5, id="its fading is not"
        ),
    ],
)
def test_when_a_query_is_due(measures, due):
    unseen = [Observation(stream="s", index=n, time=n / 2, **m) for n, m in enumerate(measures, start=1)]
    assert GateTrigger().due_at(unseen, last_query=0.0) == due


def test_a_still_noisy_scene_costs_a_call_a_minute():
    assert [query.time for query in queries_for(still_scene(room(), 70))] == [0, 60.5, 69.5]


@pytest.mark.parametrize("at", [0.5, 20.2])
def test_a_one_second_event_in_stillness_is_asked_about_before_the_heartbeat(at):
    queries = queries_for(still_scene(room(), 40, event_at=at))
    assert delay(queries, at, shown_from=at, shown_until=at + 1) <= GateTrigger().motion_gap


def test_real_walking_costs_few_calls_and_every_fall_after_it_is_asked_about_in_time():
    walking = load(next(shared_data("harmless-video").glob("*.mp4")))[0]
    assert len(queries_for(walking)) <= walking[-1][0] / 5
    folder = shared_data("falls")
    lead = [image for _, image in walking[:20]]
    for row in csv.DictReader((folder / "clips.csv").read_text().splitlines()):
        if row["label"] == "fall":
            assert fall_delay(lead, load(folder / row["file"])[0], float(row["fall_start_s"])) <= 2, row[
                "file"
            ]
