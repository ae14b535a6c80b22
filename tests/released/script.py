"""What the model says and the camera shows, both when the files were written and when they are opened."""

import io
import json
import re
import threading
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image, ImageDraw

from tests.support.model_server import Answer, hazard

TOWEL = hazard("Leaving a towel beside the flame", reason="The cloth can catch fire.")
GAS = hazard("Gas leak", severity="critical")
FALL = hazard("A person has fallen")
SLIP = hazard("Walking on a wet floor")


def newest(request):
    """The last of the words that the model reacts to, in the log events of a request."""
    return (re.findall(r"Ana (?:drops a )?(\w+)", request.text) or [None])[-1]


def answer(request):
    if request.pictures:
        return FALL
    said = {"towel": TOWEL, "smells": GAS, "slips": SLIP, "mumbles": Answer(status=400)}
    return said.get(newest(request), [])


def gate(opened, number=0):
    """A small JPEG of a gate. Each number gives another, much alike."""
    picture = Image.new("RGB", (96, 72), (150 + number, 160, 140))
    draw = ImageDraw.Draw(picture)
    for x in range(24, 34 if opened else 72, 8):
        draw.rectangle((x, 14, x + 4, 60), fill=(60, 30, 10))
    picture.save(jpeg := io.BytesIO(), "JPEG")
    return jpeg.getvalue()


@contextmanager
def camera(picture):
    """Gives the URL of a camera that serves what `picture()` returns. Its stream is 127.0.0.1/hall."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "image/jpeg")
            self.end_headers()
            self.wfile.write(picture())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hall"
        finally:
            server.shutdown()


def api(port, path, body=None):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/api/{path}", data) as reply:
        return json.load(reply)


def append(log, *events):
    with Path(log).open("a") as file:
        file.writelines(json.dumps({"text": e} if isinstance(e, str) else e) + "\n" for e in events)
