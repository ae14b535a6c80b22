"""A stand-in for a model, on loopback. It measures the plumbing, and says nothing about detection."""

import hashlib
import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

_STEP = re.compile(r"step (\d+)")
_HAZARD_EVERY = 10


def write_events(path: Path, streams: int, each: int) -> Path:
    """A log of interleaved streams, whose names need escaping in a subject."""
    events = (
        {"stream": f"room {stream}.ü", "time": 60 * step, "text": f"Resident {stream} takes step {step}."}
        for step in range(each)
        for stream in range(streams)
    )
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


class LoopbackModel(ThreadingHTTPServer):
    """Finds a hazard at every tenth step, named after the whole prompt: another window, another alert."""

    request_queue_size = 256

    def __init__(self, latency: float = 0.0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.latency = latency
        self.down = False
        self.calls = 0
        self.options = ("--model", "openai:loopback", "--base-url", f"http://127.0.0.1:{self.server_port}/v1")

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def reply(self, prompt: object) -> object:
        steps = [int(step) for step in _STEP.findall(prompt)] if isinstance(prompt, str) else []
        hazards = []
        if steps and max(steps) % _HAZARD_EVERY == _HAZARD_EVERY - 1:
            name = hashlib.sha256(str(prompt).encode()).hexdigest()[:12]
            hazards = [{"hazard": name, "reason": "", "advice": "", "severity": "warning", "confidence": 0.9}]
        message = {"role": "assistant", "content": json.dumps({"hazards": hazards})}
        return {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackModel

    def do_POST(self) -> None:
        with suppress(ConnectionError, json.JSONDecodeError):  # A worker was killed during its call.
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.server.calls += 1
            time.sleep(self.server.latency)
            body = json.dumps(self.server.reply(request["messages"][-1]["content"])).encode()
            self.send_response(503 if self.server.down else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Quiet."""
