"""The default gate on pictures. tests/core/test_gate.py has its rules."""

import csv

import numpy as np
import pytest

from tests.support.clips import room
from tests.support.data import shared_data
from tests.support.gate import delay, fall_delay, load, measured, queries_for, still_scene


def test_in_a_still_noisy_scene_only_the_heartbeat_asks():
    assert [query.time for query in queries_for(still_scene(room(), 70))] == [0, 60, 69.5]


def test_a_stain_that_spreads_too_slowly_for_motion_is_asked_about():
    def stained(at):
        image = room().astype(np.float32)
        image[100:160, 200:280] += at * np.float32((-1.0, -1.0, 1.0))
        return at, image.clip(0, 255).astype(np.uint8)

    queries = queries_for(map(stained, range(40)))
    assert all(o.motion == 0 for query in queries for o in query.window[1:])
    assert 0 < queries[1].time < 30


@pytest.mark.parametrize("at", [0.5, 20.2])
def test_a_one_second_event_in_stillness_is_asked_about_at_once(at):
    queries = queries_for(still_scene(room(), 40, event_at=at))
    assert delay(queries, at, shown_from=at, shown_until=at + 1) <= 1


def test_real_walking_is_shown_promptly_and_every_fall_after_it_is_asked_about_in_time():
    walking = load(next(shared_data("harmless-video").glob("*.mp4")))[0]
    asked = [query.time for query in queries_for(walking)]
    moving = [
        at
        for (at, a), (_, b) in zip(walking[1:], walking, strict=False)
        if (abs(a - b.astype(int)) > 40).mean() > 0.01
    ]
    assert len(moving) > 50
    assert max(min(time for time in asked if time >= at) - at for at in moving) <= 2
    folder = shared_data("falls")
    lead = list(measured(walking))[1:] * 8  # By its end the reserve is spent.
    for row in csv.DictReader((folder / "clips.csv").read_text().splitlines()):
        if row["label"] == "fall":
            assert fall_delay(lead, load(folder / row["file"])[0], float(row["fall_start_s"])) <= 2, row[
                "file"
            ]
