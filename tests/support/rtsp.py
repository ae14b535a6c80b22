"""A real RTSP camera on loopback: mediamtx, with ffmpeg publishing into it."""

import base64
import hashlib
import json
import signal
import socket
import subprocess
import time

from tests.support.clips import program
from tests.support.site import free_port

# The picture brightens by this much a second, so that a frame shows when it was filmed.
LEVELS_A_SECOND = 8


def _hashed(password):
    """In plain form, mediamtx allows only some characters."""
    return "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()


class RtspCamera:
    """Use as a context manager. With a password, the user is "admin"."""

    def __init__(self, folder, password=None, certificate=None):
        """With a certificate and its key, it is also at `secure_url`."""
        self._programs = program("mediamtx"), program("ffmpeg")
        self._processes = []
        self._config = folder / "mediamtx.yml"
        self.port = free_port()
        self.url = f"rtsp://127.0.0.1:{self.port}/cam"
        reader = {"user": "admin", "pass": _hashed(password)} if password else {"user": "any"}
        config = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {**reader, "permissions": [{"action": "read"}]},
            ],
            "paths": {"cam": {}},
        }
        if certificate:
            self.secure_url = f"rtsps://{(place := f'127.0.0.1:{free_port()}')}/cam"
            config |= {"rtspEncryption": "optional", "rtspsAddress": place}
            config |= dict(zip(("rtspServerCert", "rtspServerKey"), map(str, certificate), strict=True))
        self._config.write_text(json.dumps(config))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        mediamtx, ffmpeg = self._programs
        self._run(mediamtx, self._config)
        self._wait_for_port()
        picture = f"color=s=64x48:r=25,geq=lum='16+mod(T*{LEVELS_A_SECOND},200)*219/255':cb=128:cr=128"
        self._run(
            *(ffmpeg, "-re", "-f", "lavfi", "-i", picture, "-c:v", "libx264", "-preset", "ultrafast"),
            *("-tune", "zerolatency", "-g", "5", "-f", "rtsp", "-rtsp_transport", "tcp", self.url),
        )

    def stop(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def stall(self):
        """Stay connected, and send nothing."""
        self._processes[-1].send_signal(signal.SIGSTOP)

    def resume(self):
        self._processes[-1].send_signal(signal.SIGCONT)

    def _run(self, *command):
        quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        self._processes.append(subprocess.Popen(command, cwd=self._config.parent, **quiet))

    def _wait_for_port(self):
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        raise TimeoutError("mediamtx did not start")
