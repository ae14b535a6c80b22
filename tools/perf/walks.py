"""Where people really are in the clips, as the truth for `tools.perf.zones`.

Run as `python -m tools.perf.walks DATA`. It takes about ten minutes of one core, and goes on where it was
stopped. Each clip is looked at ten times a second, whole and at a larger size than the monitor's. No
tracker takes part, and nothing is predicted.
"""

import argparse
import json
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from monitor.core.readings import Reading
from monitor.models.detector import Detector
from monitor.perception.change import changed_cells
from monitor.sources.frames.video import VideoFile
from tools.perf.zone_truth import WALKS

_RATE = 10
_STIRS = 0.003  # Share of the picture. With less change since the last look, its boxes still stand.


def people_in(clip: Path, detector: Detector) -> list[tuple[float, list[list[float]]]]:
    """For each moment, the score and box of each person."""
    moments, looked, people = [], None, []
    for reading in VideoFile(clip, _RATE).read(Event()):
        if isinstance(reading, Reading) and reading.image is not None and reading.time is not None:
            small = cv2.resize(reading.image, (128, 72), interpolation=cv2.INTER_AREA).astype(np.float32)
            if looked is None or changed_cells(looked, small).mean() >= _STIRS:
                found = (d for d in detector.detect(reading.image) if d.label == "person")
                looked, people = small, [[round(n, 3) for n in (d.score, *d.box)] for d in found]
            moments.append((round(reading.time, 2), people))
    return moments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    detector = Detector("facebook/detr-resnet-50", (512, 320))
    WALKS.touch()
    done = {json.loads(line)["clip"] for line in WALKS.read_text().splitlines()}
    for clip in sorted(data.glob("*/*.mp4"), key=lambda path: path.parent.name == "falls"):
        if (name := clip.relative_to(data).as_posix()) not in done:
            line = json.dumps({"clip": name, "moments": people_in(clip, detector)}, separators=(",", ":"))
            with WALKS.open("a") as file:
                print(line, file=file)


if __name__ == "__main__":
    main()
