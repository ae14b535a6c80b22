"""The one way into OpenCV's video reader, which keeps it from printing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import cv2

from monitor.core.errors import InputError
from monitor.core.readings import Image
from monitor.sources.frames.pictures import check_size

# Asked to be verbose, OpenCV and FFmpeg print a camera's URL and its authorisation header, partly on
# standard output. So the user's wish is overridden, and failures are reported in our own words.
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
# Without this, one dead camera holds up the opening of every other.
os.environ.setdefault("OPENCV_FFMPEG_IS_THREAD_SAFE", "1")


@contextmanager
def open_capture(target: str | int, failure: str, options: Sequence[int] = ()) -> Iterator[cv2.VideoCapture]:
    """Open a file, a URL or a webcam, or raise InputError with `failure` as its cause."""
    if isinstance(target, int):
        capture = cv2.VideoCapture(target)
    else:
        capture = cv2.VideoCapture(target, cv2.CAP_FFMPEG, list(options))
    try:
        if not capture.isOpened():
            raise InputError(failure)
        check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
        yield capture
    finally:
        capture.release()


def retrieve(capture: cv2.VideoCapture) -> Image:
    """Convert the frame that was last grabbed. This is the cost that a skipped frame saves."""
    found, image = capture.retrieve()
    if not found:
        raise InputError("a frame can't be decoded")
    return cast(Image, image)


def position(capture: cv2.VideoCapture) -> float:
    """The time in seconds of the frame that was last grabbed; 0 where the format has no times."""
    return capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
