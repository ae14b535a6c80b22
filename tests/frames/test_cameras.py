import base64
import os
import re
import socket
import ssl
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice, pairwise
from threading import Event, Thread, Timer
from urllib.parse import quote

import pytest

from monitor.core.errors import InputError
from monitor.core.readings import Outage, Reading
from monitor.perception.settings import VideoSettings
from monitor.sources.frames import connecting
from monitor.sources.frames.address import CameraAddress
from monitor.sources.frames.camera import Camera, CameraTimeouts
from monitor.sources.frames.connecting import network_camera
from tests.support.clips import counting_clip, encode, number_of, program, solid
from tests.support.rtsp import LEVELS_A_SECOND, RtspCamera
from tests.support.site import free_port

QUICK = CameraTimeouts(silence=1.5, first_retry=0.05, longest_retry=0.2)


@contextmanager
def watching(camera):
    """The camera's items. They end after a while, so that a test that waits in vain fails."""
    if isinstance(camera, str):
        camera = network_camera(camera, 10, QUICK)
    stop = Event()
    timer = Timer(40, stop.set)
    timer.start()
    try:
        with closing(camera.read(stop)) as items:
            yield items
    finally:
        timer.cancel()


def first(kind, items):
    return next(item for item in items if isinstance(item, kind))


@contextmanager
def http_camera(answer, password=None, certificate=None):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            expected = "Basic " + base64.b64encode(f"admin:{password}".encode()).decode()
            with suppress(ConnectionError):
                if password and self.headers["Authorization"] != expected:
                    self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="camera"\r\n\r\n')
                    return
                for chunk in answer():
                    self.wfile.write(chunk)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def reply(content_type, body=b""):
    return [f"HTTP/1.0 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode() + body]


@pytest.mark.parametrize(("fail", "mend"), [("stop", "start"), ("stall", "resume")])
def test_a_failing_rtsp_camera_is_reported_once_and_read_again_when_back(tmp_path, fail, mend):
    with RtspCamera(tmp_path) as camera, watching(camera.url) as items:
        first(Reading, items)
        getattr(camera, fail)()
        first(Outage, items)
        time.sleep(2)  # Long enough for several tries, and for the decoder to give up its last frames.
        mended_at = time.monotonic()
        getattr(camera, mend)()
        assert next(items).time > mended_at


def test_a_slow_consumer_gets_a_current_frame(tmp_path):
    with RtspCamera(tmp_path) as camera, watching(camera.url) as items:
        first(Reading, items)
        before = first(Reading, islice(items, 5, None))
        time.sleep(3)
        after = next(items)
    assert after.time - before.time > 2
    assert (after.image.mean() - before.image.mean()) / LEVELS_A_SECOND > 2


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_server_that_never_answers_is_an_outage(scheme):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        watching(f"{scheme}://127.0.0.1:{server.getsockname()[1]}/") as items,
    ):
        assert next(items) == Outage("no picture from the camera for 1.5 s")


def test_tries_go_on_with_a_capped_delay():
    tries, connected = [], Event()

    def connect(_):
        tries.append(time.monotonic())
        if len(tries) < 20:  # Doubled without a cap, the delays would add up to over an hour.
            raise InputError("refused")
        while True:
            yield lambda: solid(0)
            connected.set()
            time.sleep(0.01)

    with watching(Camera("c", [connect], 10, CameraTimeouts(first_retry=0.01, longest_retry=0.02))) as items:
        assert next(items) == Outage("refused")
        assert connected.wait(30)
        assert isinstance(next(items), Reading)
    assert min(b - a for a, b in pairwise(tries)) >= 0.01


def test_passwords_work_and_are_never_printed_even_at_debug_level(tmp_path):
    password = "s3cr@t#w%41 +d"
    script = """
import logging, sys, threading
logging.basicConfig(level=logging.DEBUG)
from monitor.sources.frames.connecting import network_camera
for url, wanted in zip(sys.argv[1::2], sys.argv[2::2]):
    camera = network_camera(url, 2)
    item = next(i for i in camera.read(threading.Event()) if type(i).__name__ == wanted)
    print(camera.name, camera.epoch, getattr(item, "cause", "a picture"))
"""
    debug = {"OPENCV_LOG_LEVEL": "VERBOSE", "OPENCV_FFMPEG_LOGLEVEL": "56"}
    debug |= dict.fromkeys(["OPENCV_FFMPEG_DEBUG", "OPENCV_VIDEOIO_DEBUG", "OPENCV_VIDEOCAPTURE_DEBUG"], "1")
    with RtspCamera(tmp_path, password) as camera:
        cases = [
            *(f"rtsp://admin:{password}@127.0.0.1:{camera.port}/cam", "Reading"),
            *(f"rtsp://admin:{password}%@127.0.0.1:{camera.port}/cam", "Outage"),
            *(f"http://admin:{password}%@127.0.0.1:{free_port()}/cam?key={password}", "Outage"),
        ]
        command = [sys.executable, "-c", script, *cases]
        done = subprocess.run(command, env=os.environ | debug, capture_output=True, text=True, timeout=60)
    printed = done.stdout + done.stderr
    assert done.returncode == 0
    assert printed.count("127.0.0.1/cam") == 3
    assert "s3cr" not in printed
    assert base64.b64encode(b"admin:s3c").decode() not in printed


@pytest.mark.parametrize("password", ["p@ss#w%rd", "a/b?c:d", "100%41", "12/34=="])
@pytest.mark.parametrize("spell", [str, lambda text: quote(text, safe="")], ids=["as it is", "encoded"])
def test_a_password_is_accepted_however_it_is_written(password, spell):
    with (
        http_camera(lambda: reply("image/jpeg", encode(solid(0))), password) as host,
        watching(f"http://admin:{spell(password)}@{host}/snap") as items,
    ):
        assert isinstance(next(items), Reading)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("RTSP://admin:p@ss/w#rd@cam.test:554/live/1/", "cam.test/live/1"),
        ("http://cam.test:80/snap.cgi?user=a@b.test&pwd=secret", "cam.test/snap.cgi"),
        ("rtsp://cam.test:554/user=admin&password=p@ss&channel=1", "cam.test"),
        ("rtsps://[::1]:322/a", "::1/a"),
    ],
)
def test_a_cameras_name_holds_no_secret(url, name):
    assert CameraAddress.readings_of(url)[0].name == name


@pytest.mark.parametrize("states_length", [True, False])
def test_an_mjpeg_stream_is_read(states_length):
    def answer():
        yield from reply("multipart/x-mixed-replace; boundary=--frame")
        for number in range(50):
            jpeg = encode(solid(5 * number))
            length = f"Content-Length: {len(jpeg)}\r\n" * states_length
            yield f"--frame\r\nContent-Type: image/jpeg\r\n{length}\r\n".encode() + jpeg + b"\r\n"
            time.sleep(0.05)

    with http_camera(answer) as host, watching(f"http://{host}/") as items:
        numbers = [number_of(reading.image) for reading in islice(items, 3)]
    assert numbers[0] < numbers[1] < numbers[2]


def test_a_snapshot_is_fetched_anew_for_each_sample():
    numbers = count()
    with (
        http_camera(lambda: reply("application/octet-stream", encode(solid(5 * next(numbers))))) as host,
        watching(f"http://{host}/") as items,
    ):
        seen = [number_of(reading.image) for reading in islice(items, 3)]
    assert seen[0] < seen[1] < seen[2]


def test_video_over_http_is_played_at_its_own_pace(tmp_path):
    video = counting_clip(tmp_path / "a.ts", 50).read_bytes()
    with http_camera(lambda: reply("video/mp2t", video)) as host, watching(f"http://{host}/") as items:
        readings = list(islice(items, 5))
    assert number_of(readings[-1].image) < 30


@pytest.mark.parametrize(
    ("answer", "password", "cause"),
    [
        (reply("image/jpeg"), "other", "401 Unauthorized: check the user and password"),
        (reply("text/html", b"<html>"), None, "web page"),
        (reply("image/jpeg", b"busy"), None, "not a picture"),
    ],
)
def test_an_http_failure_names_its_cause(answer, password, cause):
    with http_camera(lambda: answer, password) as host, watching(f"http://admin:pw@{host}/") as items:
        assert cause in next(items).cause


@contextmanager
def camera_with_its_own_certificate(kind, folder):
    """Its URL, and the fingerprint as OpenSSL prints it."""
    files = folder / "camera.pem", folder / "camera.key"
    make = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=ipcam"]
    subprocess.run([program("openssl"), *make, "-out", files[0], "-keyout", files[1]], capture_output=True)
    shown = subprocess.check_output(["openssl", "x509", "-in", files[0], "-noout", "-fingerprint", "-sha256"])
    fingerprint = shown.decode().partition("=")[2]
    if kind == "rtsps":
        with RtspCamera(folder, "p@ss", files) as camera:
            yield camera.secure_url.replace("//", "//admin:p@ss@"), fingerprint
        return
    answer = reply("image/jpeg", encode(solid(0)))
    if kind == "video":
        answer = reply("video/mp2t", counting_clip(folder / "clip.ts", 50).read_bytes())
    with http_camera(lambda: answer, "p@ss", files) as host:
        yield f"https://admin:p@ss@{host}/cam", fingerprint


@pytest.mark.parametrize("kind", ["rtsps", "snapshot", "video"])
def test_a_camera_with_its_own_certificate_is_read_once_that_is_trusted(tmp_path, kind):
    with camera_with_its_own_certificate(kind, tmp_path) as (url, fingerprint):
        with watching(network_camera(url, 10, QUICK, trust=("0" * 64,))) as items:
            cause = next(items).cause
        trust = VideoSettings(trust=[fingerprint]).trust
        assert tuple(re.findall(r'video.trust = \["(\w+)"]', cause)) == trust
        assert "password" not in cause
        with watching(network_camera(url, 10, QUICK, trust=trust)) as items:
            assert first(Reading, items).image.size


def test_macos_is_asked_for_the_camera_from_the_main_thread(monkeypatch):
    asked = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(connecting, "ask_permission", asked.append)
    connecting.webcam(3, 2)
    assert asked == [3]
