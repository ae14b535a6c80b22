"""Builds the camera that a number or a URL stands for."""

import sys
from dataclasses import replace
from functools import partial

from monitor.sources.frames.address import CameraAddress
from monitor.sources.frames.camera import Camera, CameraTimeouts
from monitor.sources.frames.http_camera import http_frames
from monitor.sources.frames.streams import ask_permission, stream_frames, webcam_frames


def webcam(number: int, fps: float) -> Camera:
    if sys.platform == "darwin":
        ask_permission(number)
    return Camera(f"camera-{number}", [partial(webcam_frames, number)], fps, CameraTimeouts())


def network_camera(
    url: str, fps: float, patience: CameraTimeouts | None = None, *, trust: tuple[str, ...] = ()
) -> Camera:
    addresses = [replace(each, trust=trust) for each in CameraAddress.readings_of(url)]
    ways = [partial(http_frames if each.is_http else stream_frames, each) for each in addresses]
    return Camera(addresses[0].name, ways, fps, patience or CameraTimeouts())
