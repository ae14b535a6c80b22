"""A video file, sampled by its frames' true times."""

import os
import threading
from collections.abc import Iterator
from pathlib import Path

import cv2

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, Item, Reading
from monitor.sources.frames.capture import open_capture, position, retrieve
from monitor.sources.frames.files import ends_in_zeros, fingerprint, is_cut_short
from monitor.sources.frames.sampling import Sampler

# OpenCV fails in the same way at a damaged frame and at the end. Only more tries tell which it was.
_TRIES_PAST_A_FAILURE = 1000
_USUAL_RATE = 25.0


class VideoFile:
    live = open_ended = False

    def __init__(self, path: Path, fps: float) -> None:
        self._path = path
        self._fps = fps
        self.name = path.stem
        self.epoch = fingerprint([path])

    def read(self, stop: threading.Event) -> Iterator[Item]:
        try:
            with self._path.open("rb") as file:
                # Absolute, or FFmpeg would take the "12:" of "12:30.mp4" for a protocol.
                target = str(self._path.absolute())
                if os.fsencode(target) != target.encode(errors="replace"):
                    target = f"/dev/fd/{file.fileno()}"  # OpenCV crashes on a name that is not UTF-8.
                with open_capture(target, "not a video that can be read, or cut short") as capture:
                    yield from self._sample(capture, stop)
        except InputError as error:
            raise InputError(f"{self._path}: {error}") from None
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from None

    def _sample(self, capture: cv2.VideoCapture, stop: threading.Event) -> Iterator[Item]:
        sampler = Sampler(self._fps)
        listed = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        rate = capture.get(cv2.CAP_PROP_FPS)
        step = 1 / (rate if rate > 0 else _USUAL_RATE)
        count, time, sampled_at = 0, -step, 0.0
        ending: Reading | None = None

        while (lost := _grab(capture, expected=count != listed)) is not None:
            if stop.is_set():
                return
            if lost:
                yield BadInput(f"{max(time, 0):.1f} s", "the video is damaged here, and frames are missing")
            count += 1 + lost
            stated = position(capture)
            time = stated if stated > time else time + step  # Raw H.264 states no times.
            if sampler.takes(time):
                sampled_at, ending = time, None
                yield Reading(time=time, image=retrieve(capture))
            elif abs(listed - count) <= 1:
                # Once the end is reached it is too late to ask for the last frame.
                ending = Reading(time=time, image=retrieve(capture))

        if count == 0:
            raise InputError("the video holds no frame that can be read")
        # A clip often ends on its accident, so the end is shown unless a sample lies very near it.
        if time - sampled_at > sampler.period / 4:
            if ending is None or ending.time != time:
                ending = _seek(capture, time) or ending
            if ending is not None:
                yield ending
        if self._ends_early(frames_missing=count < listed, seconds_missing=listed * step - time):
            yield BadInput(f"{time:.1f} s", "the video is cut short here, and the rest was not seen")

    def _ends_early(self, *, frames_missing: bool, seconds_missing: float) -> bool:
        cut = is_cut_short(self._path)
        if cut is None:
            return frames_missing and seconds_missing > 1
        return cut or (frames_missing and ends_in_zeros(self._path))


def _grab(capture: cv2.VideoCapture, *, expected: bool) -> int | None:
    """Move to the next frame that decodes, and say how many did not. None at the end."""
    tries = _TRIES_PAST_A_FAILURE if expected else 1
    return next((lost for lost in range(tries) if capture.grab()), None)


def _seek(capture: cv2.VideoCapture, time: float) -> Reading | None:
    """Go back for the last frame of a file that listed a wrong count. Seeking is slow, and not exact."""
    capture.set(cv2.CAP_PROP_POS_MSEC, max(0.0, time - 1) * 1000)
    while capture.grab():
        if position(capture) >= time:
            return Reading(time=time, image=retrieve(capture))
    return None
