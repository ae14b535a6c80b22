"""A picture that shows nothing is blind, whatever the model says."""

from threading import Event

import cv2
import numpy as np
import pytest

from monitor.core.readings import Reading
from monitor.core.scene import BLACK, COVERED, FROZEN
from monitor.core.state import State
from monitor.core.watcher import Watcher
from monitor.engine.intake import Intake
from monitor.perception.settings import Mask, VideoSettings
from monitor.sources.frames.video import VideoFile
from tests.support.clips import noisy, room, solid, with_box, write_clip
from tests.support.data import shared_data
from tests.support.streams import found, only, play

SIZE = (320, 180)
ROOM = room(SIZE)
HAND = cv2.resize(np.array([[[60, 70, 190], [20, 30, 90]], [[40, 50, 140], [10, 15, 60]]], np.uint8), SIZE)


def observe(pictures, **settings):
    intake = Intake("s", VideoSettings(**settings))
    return [intake.admit(Reading(time=n / 2, image=p)).observation for n, p in enumerate(pictures)]


def live(picture, count, noise=3.0):
    return [noisy(picture, seed, noise=noise, flicker=0.0) for seed in range(count)]


def frames_of(path):
    return [item.image for item in VideoFile(path, 2).read(Event()) if isinstance(item, Reading)]


def with_clock(picture, n):
    return cv2.putText(picture.copy(), f"12:00:{n // 2:02}", (4, 14), 0, 0.4, (255, 255, 255))


@pytest.mark.parametrize(
    ("pictures", "flaw"),
    [
        pytest.param(live(solid(3, SIZE), 6), BLACK, id="black"),
        pytest.param([with_clock(solid(0, SIZE), n) for n in range(6)], BLACK, id="black with a clock"),
        pytest.param(live(HAND, 6, noise=8), COVERED, id="a hand"),
        pytest.param(live(solid(250, SIZE), 6), COVERED, id="paper"),
        pytest.param([ROOM] * 24, FROZEN, id="frozen"),
    ],
)
def test_it_is_blind_until_the_room_is_back_and_is_then_asked_about(pictures, flaw):
    effects = play(Watcher(), observe(live(ROOM, 4) + pictures + live(ROOM // 2, 2)))
    back = (4 + len(pictures)) / 2
    assert [blind.cause for blind in only("blind", effects)] == [flaw]
    assert [recovered.time for recovered in only("recovered", effects)] == [back]
    assert back in [query.time for query in only("query", effects)]


@pytest.mark.parametrize(
    "pictures",
    [
        pytest.param(live(ROOM, 30, noise=1), id="still"),
        pytest.param(live(ROOM // 5, 6, noise=6), id="dim"),
        pytest.param([with_clock(ROOM, n) for n in range(30)], id="still but for its clock"),
        pytest.param([ROOM, HAND, ROOM], id="brushed by a sleeve"),
        pytest.param([with_box(solid(200, SIZE), 100, 60, 30, 60)], id="bare"),
    ],
)
def test_a_room_is_not_blind_for_being(pictures):
    assert {o.flaw for o in observe(pictures)} == {None}


def test_a_frozen_picture_is_known_through_compression(tmp_path):
    clip = write_clip(tmp_path / "frozen.mp4", [noisy(ROOM, 0, noise=2)] * 140, "-g", 50)
    assert observe(frames_of(clip))[-1].flaw == FROZEN
    assert observe(frames_of(clip), frozen_after=0)[-1].flaw is None


def test_a_masks_edge_is_no_sign_of_a_room():
    assert observe([HAND], masks=[Mask(rectangle=(0.2, 0.2, 0.6, 0.6))])[0].flaw == COVERED


def test_finding_nothing_in_it_is_not_clear_but_smoke_is_still_told():
    seen = observe([solid(128, SIZE)])
    assert (
        only("assessed", play(Watcher(), seen, state=State(stream="s", waits_out_outages=True)))[
            0
        ].assessment.cause
        == COVERED
    )
    assert only("alert", play(Watcher(), seen, lambda query: found("Smoke")))


@pytest.mark.parametrize("clip", ["harmless-video/one-by-one-person-detection", "falls/s1_fall_14"])
def test_real_rooms_are_not_blind_by_day_or_night(clip):
    folder, name = clip.split("/")
    frames = frames_of(shared_data(folder) / f"{name}.mp4")[:60]
    assert {o.flaw for o in observe(frames) + observe(noisy(f // 4, 0, noise=6) for f in frames[:12])} == {
        None
    }
