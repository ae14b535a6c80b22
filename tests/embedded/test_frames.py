"""The picture half of the embedded default, with the real model."""

from threading import Event

import cv2
import numpy as np
import pytest
from PIL import Image

pytest.importorskip("torch", reason="needs the local extra")

from monitor.assess.embedded.frames import FrameChecker
from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.core.scene import BLACK
from monitor.core.types import Observation, Query
from monitor.models.image_encoder import ImageEncoder, shared_encoder
from monitor.rules import Rule, load_rules
from monitor.sources.frames.video import VideoFile
from tests.support.clips import encode, noisy, room, solid
from tests.support.commands import objects, run
from tests.support.data import shared_data
from tests.support.light import LIGHTS
from tools.perf.embedded_camera import alert_times, copy_of

pytestmark = pytest.mark.embedded


@pytest.fixture(scope="module")
def checker():
    return FrameChecker(load_rules())


def frames(name):
    readings = VideoFile(shared_data("falls") / f"{name}.mp4", 2).read(Event())
    images = (item.image for item in readings if isinstance(item, Reading))
    return [cv2.resize(image, (640, 360), interpolation=cv2.INTER_AREA) for image in images]


@pytest.fixture(scope="module")
def fall():
    """Someone sits on a chair, and then lies beside it."""
    return frames("s1_fall_15")


def check(checker, *images, risk=None, motion=0.1, open_hazards=()):
    window = tuple(
        Observation(stream="s", index=index, time=index / 2, frame=f"f{index}", motion=motion, risk=risk)
        for index in range(len(images))
    )
    fresh = tuple(range(len(images)))
    query = Query(stream="s", number=0, time=0, window=window, fresh=fresh, open_hazards=open_hazards)
    return checker.check(query, {o.frame: encode(image) for o, image in zip(window, images, strict=True)})


def alerts(hazards):
    return [(hazard.rule, hazard.evidence) for hazard in hazards if hazard.confidence >= 0.5]


def burning(scene):
    """Drawn flames: they show that the path works, and say nothing of real fires."""
    random = np.random.default_rng(0)
    octaves = (cv2.resize(random.random((3 * 2**k, 9 * 2**k)), (640, 360)) / 1.6**k for k in range(5))
    y, x = np.mgrid[:360, :640]
    heat = 0.8 * sum(octaves) - ((x - 400) / 190) ** 2 - np.maximum((240 - y) / 230, (y - 240) / 25) - 0.1
    colour = np.stack([3 * heat - 2.2, 1.5 * heat - 0.15, 4 * heat], axis=-1).clip(0, 1)
    cover = colour[..., 2:]
    return (scene * (1 - cover) * (0.6, 0.75, 0.9) + 255 * colour * cover).astype(np.uint8)


def test_a_fall_gives_one_alert_after_it_starts():
    done = run("watch", shared_data("falls") / "s3_fall_19.mp4", "--json")
    (alert,) = objects(done.stdout, "alert")
    assert alert["hazard"] == "A person has fallen"
    assert 2.0 <= alert["time"] <= 7.0


def test_a_still_picture_of_a_fallen_person_alerts(checker, fall):
    assert alerts(check(checker, fall[-1])) == [("camera-fall", (0,))]


def test_a_still_picture_of_flames_alerts(checker, fall):
    assert alerts(check(checker, burning(fall[0]))) == [("camera-fire", (0,))]


def test_the_evidence_is_the_frame_that_shows_it(checker, fall):
    assert alerts(check(checker, fall[0], fall[-1], fall[0])) == [("camera-fall", (1,))]


@pytest.mark.parametrize("name", ["s3_adl_15", "s1_adl_16"], ids=["sitting on the floor", "bending"])
def test_being_near_the_floor_is_no_fall(checker, name):
    assert alerts(check(checker, frames(name)[3])) == []


def test_a_half_hidden_body_is_found_after_a_drop(checker):
    hidden = frames("s3_fall_16")[-2][:306, 64:-64]
    assert alerts(check(checker, hidden, hidden, risk=1.0)) == [("camera-fall", (1,))]


def test_someone_beside_a_bed_is_found_with_no_drop_seen(checker):
    lying, other_room = frames("s3_fall_15")[7], frames("s1_adl_10")[0]
    assert alerts(check(checker, lying)) == [("camera-fall", (0,))]
    assert alerts(check(checker, lying, lying, motion=0.0)) == [("camera-fall", (1,))]
    assert alerts(check(checker, other_room, lying)) == [("camera-fall", (1,))]  # As in a folder.


def test_a_camera_that_turns_to_infrared_raises_no_fall():
    done = run("watch", shared_data("../cases/video") / "infrared-sitting.mp4", "--json")
    assert (done.returncode, objects(done.stdout, "alert")) == (0, [])


@pytest.mark.parametrize("light", LIGHTS)
def test_a_change_of_light_is_no_fall_and_hides_none(checker, light):
    """The change also looks like a drop."""
    sitting, lying = frames("s3_adl_15")[3], frames("s3_fall_16")[-1]
    during = [LIGHTS[light](sitting, since) for since in (-0.5, 0, 0.5, 1.0)]
    assert [alerts(check(checker, *during[n : n + 2], risk=1.0, motion=0.9)) for n in range(3)] == [[]] * 3
    found = check(checker, LIGHTS[light](lying, 1.0), LIGHTS[light](lying, 2.0), motion=0.9)
    assert [rule for rule, _ in alerts(found)] == ["camera-fall"]


def test_a_trace_is_reported_below_the_threshold_and_keeps_an_open_hazard_open(checker):
    sinking = frames("s3_fall_19")[5]
    (trace,) = check(checker, sinking)
    assert 0.1 <= trace.confidence < 0.5
    assert alerts(check(checker, sinking, motion=0, open_hazards=(trace.hazard,))) == [("camera-fall", (0,))]


def test_the_result_does_not_depend_on_earlier_queries(checker, fall):
    first = check(checker, fall[-1])
    assert alerts(check(checker, fall[0])) == []  # Under the same key.
    assert check(checker, fall[-1]) == first


def test_a_backlog_costs_a_bounded_number_of_passes(checker, monkeypatch):
    passes, real = [], ImageEncoder.encode
    monkeypatch.setattr(ImageEncoder, "encode", lambda *given: passes.append(1) or real(*given))
    assert check(checker, *(np.roll(room(), 9 * n, axis=1) for n in range(12)), risk=1.0) == []
    assert 1 <= len(passes) <= 6


def test_a_still_scene_is_scored_once_and_a_small_change_in_it_anew(checker, fall, monkeypatch):
    check(checker, noisy(fall[0], 0, flicker=0))
    passes, real = [], ImageEncoder.encode
    monkeypatch.setattr(ImageEncoder, "encode", lambda *given: passes.append(1) or real(*given))
    check(checker, noisy(fall[0], 1, flicker=0))
    assert not passes
    check(checker, cv2.circle(noisy(fall[0], 2, flicker=0), (400, 200), 3, (0, 160, 255), -1))
    assert passes


@pytest.mark.parametrize(("name", "fallen"), [("s3_fall_19", True), ("s3_adl_15", False)])
def test_a_grey_dim_noisy_picture_is_read_as_by_day(checker, name, fallen):
    grey = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) * 0.3 for image in frames(name)[-4:-2]]
    night = [np.dstack([noisy(image, seed, noise=9)] * 3) for seed, image in enumerate(grey)]
    assert [rule for rule, _ in alerts(check(checker, *night))] == ["camera-fall"] * fallen


def test_a_doubtful_fall_in_the_dark_is_told(checker):
    """A dark figure falls in front of a bed."""
    (told,) = alert_times(checker, copy_of(shared_data("falls") / "s3_fall_01.mp4", "night"))
    assert 1.0 <= told <= 5.0


def test_bending_down_in_the_dark_is_no_fall(checker):
    assert alert_times(checker, copy_of(shared_data("falls") / "s3_adl_19.mp4", "night")) == []


def test_a_drop_stands_in_for_the_second_frame_only_in_steady_darkness(checker):
    def gain(*images, motion=0.0):  # In a still picture the floor is checked, with or without a drop.
        dropped, calm = (check(checker, *images, risk=risk, motion=motion)[0] for risk in (1.0, 0.0))
        assert dropped.rule == calm.rule == "camera-fall"
        return dropped.confidence - calm.confidence

    standing, *_, lying = frames("s3_fall_19")
    dark = [LIGHTS["infrared"](image, 3.0) for image in (standing, lying)]
    assert gain(*dark) > 0
    assert gain(*dark, motion=0.9) == 0  # As when the light changes.
    assert gain(standing, lying) == 0
    assert gain(dark[1], dark[1]) == 0  # The match itself gains nothing, or going to bed would alert.


def test_int8_keeps_the_picture_models_vector(checker, fall):
    picture = Image.fromarray(fall[-1][..., ::-1])
    assert shared_encoder().encode(picture) @ ImageEncoder("torch").encode(picture) > 0.98


def test_a_black_picture_is_not_called_safe(checker):
    seen = Observation(stream="s", index=0, time=0, frame="f", flaw=BLACK)
    with pytest.raises(InputError, match="black"):
        checker.check(
            Query(stream="s", number=0, time=0, window=(seen,), fresh=(0,)), {"f": encode(solid(3))}
        )


def test_a_dim_picture_is_still_assessed(checker, fall):
    assert alerts(check(checker, fall[-1] // 5)) == [("camera-fall", (0,))]


@pytest.mark.usefixtures("checker")  # The converted model is not to go into the temporary cache.
def test_a_users_caption_alerts_under_its_rule(monkeypatch, tmp_path):
    monkeypatch.setenv("MONITOR_CACHE", str(tmp_path))
    words = dict.fromkeys(("topic", "hazard", "situation", "act", "reason"), "Sign")
    checker = FrameChecker([Rule(id="sign", advice="Stop.", caption="a red stop sign", **words)])
    sign = solid(255, (300, 300))
    cv2.fillPoly(sign, [cv2.ellipse2Poly((150, 150), (140, 140), 22, 0, 360, 45)], (20, 20, 200))
    cv2.putText(sign, "STOP", (55, 175), cv2.FONT_HERSHEY_SIMPLEX, 2.5, (255, 255, 255), 8)
    found = check(checker, sign)
    assert alerts(found) == [("sign", (0,))]
    assert found[0].advice == "Stop."
    assert check(checker, room()) == []


def test_a_table_seen_from_above_is_no_ceiling_fan(checker):
    video = cv2.VideoCapture(str(shared_data("harmless-video") / "one-by-one-person-detection.mp4"))
    video.set(cv2.CAP_PROP_POS_MSEC, 76_500)
    assert alerts(check(checker, cv2.resize(video.read()[1], (640, 360), interpolation=cv2.INTER_AREA))) == []
