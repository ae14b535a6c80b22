"""Zones with the real detector, on real footage, from outside."""

import shutil

import cv2
import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the local extra")

from transformers import YolosConfig, YolosForObjectDetection

from monitor.core.errors import InputError
from monitor.core.watcher import Watcher
from monitor.models.detector import Detector
from monitor.models.image_encoder import MODEL
from monitor.perception.settings import Zone
from monitor.perception.zone_models import Zoning
from monitor.perception.zone_store import ZoneStore
from tests.support.bench import replay
from tests.support.clips import encode, room
from tests.support.commands import objects, run
from tests.support.data import shared_data
from tests.support.model_server import ModelServer
from tests.support.scenes import observe
from tests.support.streams import only, play

pytestmark = pytest.mark.embedded

# Someone walks to the right, and their feet cross this zone's edge at 1.6 s.
ZONE = """
[[zones]]
name = "stairs"
rectangle = [0.68, 0.7, 0.9, 0.95]
hazard = "Heading for the open stairs"
"""
ARRIVAL = 1.6


def test_a_walk_is_warned_of_and_its_recording_and_scenario_score_the_lead(tmp_path):
    clip = shutil.copy(shared_data("falls") / "s1_adl_10.mp4", tmp_path / "hall.mp4")
    aside = '[[zones]]\nname = "behind"\nrectangle = [0.05, 0.7, 0.3, 0.95]\n'
    (tmp_path / "home.toml").write_text(ZONE + aside)
    label = f'[[hazards]]\nact = "Heading for the open stairs"\nonset_time = 0\narrival = {ARRIVAL}\n'
    (tmp_path / "walk.toml").write_text(f'source = "hall.mp4"\n{label}{ZONE}')
    with ModelServer() as model:
        options = "--config", tmp_path / "home.toml", "--record", tmp_path / "recorded"
        (alert,) = objects(run("watch", clip, "--json", *options, *model.options()).stdout, "alert")
        assert alert["hazard"] == "Heading for the open stairs"
        assert alert["time"] <= ARRIVAL - 0.5
        status, summary = replay(tmp_path / "walk.toml", tmp_path / "run", model)
        assert (status, summary["median_lead"]) == (0, pytest.approx(ARRIVAL - alert["time"], abs=0.01))
        # No zone is in this config: the recording brings what was seen.
        assert replay(tmp_path / "recorded", tmp_path / "again", model)[0] == 0
    assert alert["reason"].split(" from")[0] in (tmp_path / "again" / "records.jsonl").read_text()


def test_another_kind_of_detector_can_be_named(tmp_path, monkeypatch):
    monkeypatch.setenv("MONITOR_CACHE", str(tmp_path / "cache"))
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = YolosForObjectDetection(
        YolosConfig(**sizes, num_detection_tokens=3, id2label={0: "Duck", 1: "Goose"})
    )
    model.class_labels_classifier.layers[-1].bias.data[0] = 9
    model.save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text("{}")
    plain, tuned = (
        Detector(str(tmp_path), (64, 64), way).detect(room((64, 64))) for way in ("torch", "float")
    )
    assert [found.label for found in tuned] == ["duck"] * 3
    assert np.allclose(sorted(d.box for d in tuned), sorted(d.box for d in plain), atol=0.02)
    assert list((tmp_path / "cache").glob("*/model.xml"))


def test_a_model_that_detects_nothing_is_refused():
    with pytest.raises(InputError, match="not an object detection model"):
        Detector(MODEL, (64, 64))


def test_a_zone_taught_five_pictures_of_each_kind_knows_other_people_and_says_when_it_sees_neither(tmp_path):
    video = cv2.VideoCapture(str(shared_data("harmless-video") / "one-by-one-person-detection.mp4"))

    def at(seconds):
        video.set(cv2.CAP_PROP_POS_MSEC, 1000 * seconds)
        return video.read()[1]

    store = ZoneStore([Zone(name="table", rectangle=(0.48, 0.15, 0.72, 0.9), hazard="In use")])
    for step in range(5):
        store.teach("s", "table", "safe", encode(at(step)))
        store.teach("s", "table", "dangerous", encode(at(9 + 2 * step)))
    store.teach("s", "table", "safe", encode(at(60)))  # A slip, on the very frame that is judged below.
    seen = observe([cv2.resize(p, (640, 360)) for p in [at(48), at(60), *[room()] * 5]], Zoning(store))
    assert [o.signals["zone.table.look"] for o in seen[:3]] == ["safe", "dangerous", "neither"]
    assert [(alert.time, alert.hazard) for alert in only("alert", play(Watcher(), seen))] == [
        (0.5, "In use"),
        (3, "Can't tell whether “table” is safe"),
    ]


def test_an_example_that_is_no_picture_is_named_at_the_start(tmp_path):
    (note := tmp_path / "shut.jpg").write_text("not a picture")
    with pytest.raises(InputError, match=r"shut\.jpg: it is not a whole picture"):
        Zoning().models.load([Zone(name="gate", rectangle=(0, 0, 1, 1), safe=[note], dangerous=[note])])
