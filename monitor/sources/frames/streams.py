"""Connections that OpenCV reads: webcams, RTSP, and video over HTTP."""

import os
import threading
import time
from contextlib import suppress
from functools import partial

import cv2

from monitor.core.errors import InputError
from monitor.sources.frames.address import CameraAddress
from monitor.sources.frames.camera import Frames
from monitor.sources.frames.capture import open_capture, position, retrieve
from monitor.sources.frames.certificates import for_ffmpeg

# Frames that piled up while the stream was being probed come in a burst, and are already old.
_BURST = 0.3


def ask_permission(number: int) -> None:
    """macOS asks the user for the camera only from the main thread, and cameras are read in others."""
    if threading.current_thread() is threading.main_thread():
        with suppress(InputError), open_capture(number, ""):
            pass
    os.environ["OPENCV_AVFOUNDATION_SKIP_AUTH"] = "1"


def webcam_frames(number: int, silence: float) -> Frames:
    failure = f"camera {number} can't be opened: it is absent, in use, or this user may not read it"
    with open_capture(number, failure) as capture:
        yield from _grabs(capture, silence)


def stream_frames(address: CameraAddress, silence: float) -> Frames:
    failure = "the camera can't be opened: check that it is on, and its address, path, user and password"
    options = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: round(max(2 * silence, 10) * 1000),  # Opening waits for a key frame.
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: round(silence * 1000),
        cv2.CAP_PROP_N_THREADS: 2,  # Each decoding thread holds back one frame.
    }
    with (
        for_ffmpeg(address, silence) as reachable,
        open_capture(
            reachable.url_with_login, failure, [n for pair in options.items() for n in pair]
        ) as capture,
    ):
        opened = time.monotonic()
        for decode in _grabs(capture, silence):
            elapsed = time.monotonic() - opened
            if address.is_http:
                # Video over HTTP comes in segments, faster than it was filmed.
                time.sleep(min(max(position(capture) - elapsed, 0), 1))
            elif elapsed < _BURST:
                continue
            yield decode


def _grabs(capture: cv2.VideoCapture, silence: float) -> Frames:
    while True:
        asked = time.monotonic()
        grabbed = capture.grab()
        # A read that times out may still give a frame: an old one, left in the decoder.
        if time.monotonic() - asked > 0.95 * silence:
            raise InputError(f"no picture from the camera for {silence:g} s")
        if not grabbed:
            return
        yield partial(retrieve, capture)
