"""Joins clips into long camera streams, in which hazards come between still and busy harmless footage."""

import io
import math
import random
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import cycle

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from benchmark.datasets.splice import Splice
from benchmark.datasets.unlabelled import Footage, read_file
from benchmark.samples import Sample, Target
from monitor.core.errors import InputError
from monitor.core.inputs import Input
from monitor.core.readings import Reading
from monitor.engine.intake import Intake
from monitor.perception.settings import VideoSettings
from monitor.sources.frames import decode_picture

NOTE = (
    "The streams are spliced from clips. Each cut looks like a sudden change, and a clip may come many"
    " times, so intervals on hits and false alarms overstate the evidence."
)
_GAP = 60.0
_AFTERMATH = 15.0  # Seconds for which a hazard's last frame stays, so that no cut wakes a sleeping trigger.
_SIZE = (640, 360)
_USUAL_FPS = VideoSettings().fps


@dataclass
class _Clip:
    """Decodes its file once, and holds the sampled frames as JPEGs of one size."""

    footage: Footage
    targets: tuple[Target, ...]
    _sampled: dict[float, tuple[list[float], list[bytes]]] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return self._frames(_USUAL_FPS)[0][-1] + 1 / _USUAL_FPS

    def at(self, time: float, fps: float) -> bytes:
        times, jpegs = self._frames(fps)
        return jpegs[max(0, bisect_right(times, time) - 1)]

    def _frames(self, fps: float) -> tuple[list[float], list[bytes]]:
        if fps not in self._sampled:
            times, jpegs = [], []
            for reading in read_file(self.footage.path, fps):
                assert reading.image is not None
                file = io.BytesIO()
                ImageOps.pad(Pillow.fromarray(reading.image[..., ::-1]), _SIZE).save(file, "JPEG", quality=92)
                times.append(reading.time or 0.0)
                jpegs.append(file.getvalue())
            self._sampled[fps] = [time - times[0] for time in times], jpegs
        return self._sampled[fps]


@dataclass(frozen=True)
class _Stretch:
    start: float  # In the stream.
    clip: _Clip
    offset: float  # In the clip. Before its start a clip shows its first frame, and after its end the last.


@dataclass(frozen=True)
class SplicedFootage:
    stretches: Sequence[_Stretch]
    seconds: float
    digest: str

    def __call__(self, intake: Intake, fps: float) -> Iterator[Input]:
        starts, decoded = [stretch.start for stretch in self.stretches], lru_cache(1)(decode_picture)
        noise = np.random.default_rng(0).integers(2, size=(*_SIZE[::-1], 3), dtype=np.uint8)
        before, noisy = b"", False
        for number in range(math.ceil(self.seconds * fps)):
            stretch = self.stretches[bisect_right(starts, time := number / fps) - 1]
            jpeg = stretch.clip.at(time - stretch.start + stretch.offset, fps)
            # A camera that sends the very same frame is taken for frozen, and its thaw wakes any trigger.
            noisy, before = jpeg is before and not noisy, jpeg
            yield intake.admit(Reading(time=time, image=decoded(jpeg) ^ noise if noisy else decoded(jpeg)))


def splice_clips(samples: Sequence[Sample], settings: Splice) -> list[Sample]:
    """One stream for each share of busy time."""
    clips = [_Clip(s.play, s.targets) for s in samples if isinstance(s.play, Footage)]
    hazardous, harmless = [c for c in clips if c.targets], [c for c in clips if not c.targets]
    shares = settings.busy or (0.5 if harmless else 0.0,)
    if not hazardous or any(target.onset_time is None for clip in hazardous for target in clip.targets):
        raise InputError("splicing clips needs some with a hazard, each with its onset in seconds")
    if any(shares) and not harmless:
        raise InputError("splice.busy needs harmless clips, which are rows with no times")
    digest = f"{[clip.footage.digest for clip in clips]} {settings.model_dump_json(exclude={'busy'})}"
    return [_join(hazardous, harmless, busy, settings, f"{digest} {busy}") for busy in dict.fromkeys(shares)]


def _join(
    hazardous: list[_Clip], harmless: list[_Clip], busy: float, settings: Splice, digest: str
) -> Sample:
    chance = random.Random(settings.seed)
    activity = _Activity(chance.sample(harmless, len(harmless)))
    stretches: list[_Stretch] = []
    targets: list[Target] = []
    now = 0.0
    for count, clip in enumerate(cycle(chance.sample(hazardous, len(hazardous)))):
        if count >= len(hazardous) and now >= 60 * settings.minutes:
            break
        # Gaps vary, so that no trigger's rhythm can fall in with the hazards'.
        start = now + round(2 * (settings.gap or _GAP) * chance.uniform(0.5, 1.5)) / 2
        if int((count + 1) * busy + 0.5) > int(count * busy + 0.5):
            stretches += [*activity.between(now, start), _Stretch(start, clip, 0.0)]
        else:
            stretches.append(_Stretch(now, clip, now - start))
        if late := next((t.onset_time for t in clip.targets if (t.onset_time or 0) > clip.seconds), None):
            raise InputError(f"{clip.footage.path} ends before its onset at {late:g} s")
        now = start + round(
            max(clip.seconds + _AFTERMATH, *((t.onset_time or 0) + t.within for t in clip.targets))
        )
        moved = ({"onset_time": start + (t.onset_time or 0), "until_time": now - 0.001} for t in clip.targets)
        targets += [t.model_copy(update=update) for t, update in zip(clip.targets, moved, strict=True)]
    name = f"{100 * busy:g}% busy"
    return Sample(name, "video", name, SplicedFootage(stretches, now, digest), tuple(targets), seconds=now)


class _Activity:
    """The harmless clips, end to end and round again. Each gap takes them up where the last one left off."""

    def __init__(self, clips: Sequence[_Clip]) -> None:
        self._clips = clips
        self._place = 0
        self._offset = 0.0

    def between(self, start: float, end: float) -> Iterator[_Stretch]:
        while start < end:
            clip = self._clips[self._place % len(self._clips)]
            yield _Stretch(start, clip, self._offset)
            if start + clip.seconds - self._offset > end:
                self._offset += end - start
                return
            start += clip.seconds - self._offset
            self._place, self._offset = self._place + 1, 0.0
