"""A notification target on loopback, and things to tell it."""

import asyncio
import json
import threading
import time
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from monitor.config.settings import Config
from monitor.core.effects import Alert
from monitor.core.step import Step
from monitor.core.types import Observation
from monitor.engine.hub import Hub

HANG = None
JPEG = b"\xff\xd8 the newest frame \xff\xd9"


@dataclass(frozen=True)
class Post:
    path: str
    headers: dict  # With names in lower case.
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """`status` is an HTTP status, HANG, or a function of the Post that gives one. It may be changed."""

    def __init__(self, status=200):
        self.status, self.posts, self.taken = status, [], []
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.host = f"127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def webhook(self, **more):
        return {"kind": "webhook", "url": f"http://{self.host}/hook", "secret": "signing-secret", **more}

    def got(self, field="id"):
        """That field of each message that was accepted."""
        return [post.json[field] for post in self.taken]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner = self.server.owner
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = int(headers.get("content-length", 0))
        post = Post(self.path, headers, self.rfile.read(length))
        if len(post.body) < length:
            return  # Its sender was killed.
        status = owner.status(post) if callable(owner.status) else owner.status
        owner.posts.append(post)
        if status is HANG:
            owner.closing.wait()
            return
        if status == 200:
            owner.taken.append(post)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Told(list):
    """A listener that keeps what the user is told."""

    def hear(self, batch):
        pass

    def problem(self, problem):
        self.append(f"{problem.source}: {problem.message}")


@asynccontextmanager
async def running_hub(folder, *targets, **more):
    """A hub on the folder's journal, with what the user was told as `hub.told`."""
    with closing(Hub(folder / "journal.db", targets=Config(notify=targets).notify, **more)) as hub:
        hub.told = Told()
        hub.listeners.append(hub.told)
        async with hub.running():
            yield hub


def alert(id_, **fields):
    frames = [Observation(stream="hall", index=i, time=i, frame=key) for i, key in enumerate(("old", "new"))]
    words = {"hazard": "Oil is smoking", "reason": "It may ignite.", "advice": "Step back."}
    usual = {"stream": "hall", "index": 1, "observed_at": 1, "time": 2, "severity": "warning", **words}
    return Alert(id=id_, confidence=0.9, evidence=frames, **usual | fields)


def step(*effects, epoch="first"):
    return replace(Step.of(*effects, epoch=epoch), pictures={"old": b"an older frame", "new": JPEG})


async def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.01)
