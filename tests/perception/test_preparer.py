import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from monitor.perception.frames import FramePreparer
from monitor.perception.settings import Mask, VideoSettings
from monitor.sources.frames import decode_picture
from tests.support.clips import noisy, room, solid, with_box

ROOM = room()


def prepare(images, **settings):
    preparer = FramePreparer(VideoSettings(**settings), "hall")
    return [preparer.prepare(image, number / 2) for number, image in enumerate(images)]


def test_frames_are_shrunk_and_never_enlarged():
    shapes = [
        decode_picture(p.jpeg).shape for p in prepare([room((1080, 1920)), solid(0), solid(0, (9000, 1))])
    ]
    assert shapes == [(640, 360, 3), (48, 64, 3), (1, 640, 3)]


def test_a_frame_with_nothing_to_compare_with_is_unmeasured():
    assert [p.motion for p in prepare([ROOM, ROOM, solid(0, (1, 1)), solid(0, (1, 1))])] == [None, 0, None, 0]


@pytest.mark.parametrize("size", [(640, 360), (160, 120)])
@pytest.mark.parametrize("noise", [4, 20])
def test_noise_and_flicker_are_not_motion(size, noise):
    lamp_lit = with_box(room(size), 10, 10, 40, 40, 255)
    _, *later = prepare(noisy(lamp_lit, seed, noise=noise, flicker=0.1) for seed in range(12))
    assert max(p.motion for p in later) < 0.0005
    assert max(p.risk for p in later) == 0


@pytest.mark.parametrize(
    ("before", "after", "share"),
    [
        pytest.param(ROOM, with_box(ROOM, 300, 100, 15, 15), 15 * 15 / 640 / 360, id="a small object"),
        pytest.param(solid((0, 100, 0)), solid((0, 0, 196)), 1, id="another colour, equally bright"),
        pytest.param(ROOM, ROOM // 5, 1, id="the light goes out"),
    ],
)
def test_motion_is_the_share_that_changed(before, after, share):
    assert prepare([noisy(before, 1), noisy(after, 2)])[1].motion == pytest.approx(share, rel=0.2)


def test_a_slow_change_shows_as_novelty_which_then_fades():
    scene = room((160, 90))
    hazy = [scene.copy() for _ in range(40)]
    for level, image in enumerate(hazy):
        image[:30] -= 2 * level
    _, *later = prepare([*hazy, *[hazy[-1]] * 160])
    assert max(p.motion for p in later) == 0
    assert later[38].novelty == pytest.approx(1 / 3, abs=0.02)
    assert later[-1].novelty == 0


def walk(left):
    return [(left + 30 * step, 80, 50, 220) for step in range(4)]


FALL = [(200, 130, 90, 170), (200, 210, 170, 90), (200, 250, 220, 50)]


@pytest.mark.parametrize(
    ("poses", "falls"),
    [(walk(100), False), (FALL[::-1] + walk(200), False), (walk(100) + FALL, True)],
    ids=["walking", "getting up", "falling"],
)
def test_only_a_drop_raises_risk(poses, falls):
    risk = max(p.risk for p in prepare(with_box(ROOM, *pose) for pose in poses)[1:])
    assert risk > 0.9 if falls else risk < 0.1


def test_a_fall_is_seen_in_a_dim_room():
    assert prepare(with_box(ROOM, *pose) // 14 for pose in walk(100) + FALL)[-1].risk > 0.9


def test_someone_walking_does_not_hide_anothers_fall():
    scenes = [with_box(ROOM, 520 + 50 * (step % 2), 20, 50, 300) for step in range(7)]
    assert (
        prepare(with_box(s, *pose) for s, pose in zip(scenes, walk(100) + FALL, strict=True))[-1].risk > 0.9
    )


def test_masked_regions_are_neither_shown_nor_measured():
    masks = [
        Mask(rectangle=(0, 0, 0.5, 1)),
        Mask(polygon=((0, 0), (1, 0), (0, 0.5)), stream="hall"),
        Mask(rectangle=(0, 0, 1, 1), stream="garden"),
    ]
    scene = solid(200, (640, 360))
    _, second = prepare([scene, with_box(scene, 0, 0, 320, 360, 255)], masks=masks)
    shown = decode_picture(second.jpeg)
    assert max(shown[:, :320].max(), shown[:30, :480].max()) < 10
    assert shown[200:, 340:].min() > 190
    assert second.motion == 0
    assert scene.min() == 200


@pytest.mark.parametrize(
    "mask",
    [
        {},
        {"rectangle": [0.5, 0, 0.2, 1]},
        {"rectangle": [0, 0, 320, 240]},
        {"polygon": [[0, 0], [0, 1], [0, 0]]},
    ],
)
def test_a_mask_that_would_not_hide_what_was_meant_is_refused(mask):
    with pytest.raises(ValidationError):
        Mask(**mask)


def test_a_dark_picture_loses_its_noise_but_not_what_moves():
    dark = room() // 4
    crossed = with_box(dark, 300, 100, 60, 150, (5, 5, 5))
    preparer = FramePreparer(VideoSettings(quality=100), "hall")
    for n, picture in enumerate([dark] * 6 + [crossed]):
        jpeg = preparer.prepare(noisy(picture, n, flicker=0), n / 2).jpeg
    error = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) - crossed.mean(axis=2)
    assert error[:40, :40].std() < 3  # It was 5.
    assert abs(error[100:250, 300:360].mean()) < 3
