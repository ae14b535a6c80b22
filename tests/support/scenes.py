"""Drawn scenes for zones, and a detector that finds the things in them by their colour."""

import cv2
import numpy as np

from monitor.core.readings import Reading
from monitor.core.watcher import Watcher
from monitor.engine.intake import Intake
from monitor.models.detection import Detection
from monitor.perception.settings import DetectorSettings, VideoSettings, Zone
from monitor.perception.zone_models import ZoneModels, Zoning
from monitor.perception.zone_store import ZoneStore
from tests.support.clips import room
from tests.support.streams import only, play

COLOURS = {"person": (0, 0, 255), "cat": (0, 255, 0), "cup": (255, 0, 0)}
STAIRS = Zone(name="stairs", rectangle=(0.7, 0.7, 0.9, 0.95), hazard="Heading for the open stairs")
_ROOM = room()
_GRAIN = np.random.default_rng(0).integers(0, 3, (2, *_ROOM.shape), dtype=np.uint8)


class ColourFinder:
    def __init__(self, score=0.99):
        self.score = score
        self.labels = list(COLOURS)
        self.looks = []  # The shape of each picture that it was given.

    def detect(self, picture):
        self.looks.append(picture.shape)
        height, width = picture.shape[:2]
        found = []
        for label, colour in COLOURS.items():
            mask = (np.abs(picture.astype(np.int16) - colour).max(axis=2) < 70).astype(np.uint8)
            for x, y, w, h, _ in cv2.connectedComponentsWithStats(mask)[2][1:].tolist():
                found.append(
                    Detection(label, self.score, (x / width, y / height, (x + w) / width, (y + h) / height))
                )
        return found


def thing(x, y=0.85, label="person", width=0.08, height=0.45):
    """One that stands at this point."""
    return label, (x - width / 2, y - height, x + width / 2, y)


def scene(*things):
    picture = _ROOM.copy()
    for label, box in things:
        left, top, right, bottom = np.rint(np.multiply(box, (640, 360, 640, 360))).astype(int).tolist()
        cv2.rectangle(picture, (left, top), (right, bottom), COLOURS[label], -1)
        for y in range(top + 4, bottom - 8, 12):  # A pattern that moves with it.
            for x in range(left + 4, right - 8, 12):
                cv2.rectangle(picture, (x, y), (x + 4, y + 4), np.multiply(COLOURS[label], 0.78).tolist(), -1)
    return picture


def walk(start, end, count, **options):
    return [scene(thing(x, **options)) for x in np.linspace(start, end, count)]


def zoning_of(*zones, finder=None):
    return Zoning(ZoneStore(zones), ZoneModels(DetectorSettings(), finder or ColourFinder()))


def observe(pictures, zoning, fps=2):
    intake = Intake("s", VideoSettings(), zoning=zoning)
    grainy = (cv2.add(picture, _GRAIN[n % 2]) for n, picture in enumerate(pictures))
    return [intake.admit(Reading(time=n / fps, image=image)).observation for n, image in enumerate(grainy)]


def alerts_on(pictures, *zones, watcher=None, **options):
    return only("alert", play(watcher or Watcher(), observe(pictures, zoning_of(*zones)), **options))
