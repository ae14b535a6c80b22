"""A scripted model on loopback, which speaks both chat completions and generateContent.

    with ModelServer([Answer(status=503), hazard("Oil is smoking"), CLEAR]) as server:
        run("watch", log, *server.options("openai"))
        assert "smoking" in server.requests[0].text

A script is a list, whose last step repeats for ever, or a function of the `Received` request. A step is an
`Answer`, the reply's text, a hazard, or a list of hazards.
"""

import base64
import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROVIDERS = ("openai", "gemini")
_GEMINI_FINISH = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}


def hazard(name="Oil is smoking in the pan", **fields):
    """One hazard in the reply's form."""
    usual = {"reason": "It may ignite.", "advice": "Step back.", "severity": "warning", "confidence": 0.9}
    return {"hazard": name, **usual, **fields}


@dataclass(frozen=True)
class Answer:
    hazards: list = field(default_factory=list)
    text: str | None = None  # In place of the hazards: the reply's text or, with a status, the error's.
    finish: str = "stop"  # Or "length", or "content_filter".
    tokens: tuple = (100, 20)  # In and out.
    status: int = 200
    code: str | None = None  # Of the error, such as "insufficient_quota".
    headers: dict = field(default_factory=dict)
    body: str | dict | None = None  # The whole HTTP body, in place of all the above but status and headers.
    delay: float = 0.0  # Seconds before answering.
    hang: bool = False  # Never answer.
    drop: bool = False  # Close the connection without a word.
    trickle: float = 0.0  # Seconds between the body's bytes.


CLEAR = Answer()


@dataclass(frozen=True)
class Received:
    provider: str
    path: str
    headers: dict  # With names in lower case.
    body: dict
    time: float  # By time.monotonic.

    @property
    def system(self):
        if self.provider == "openai":
            return self.body["messages"][0]["content"]
        return self.body["systemInstruction"]["parts"][0]["text"]

    @property
    def parts(self):
        """The user's message: text as str and pictures as bytes."""
        if self.provider == "gemini":
            parts = self.body["contents"][-1]["parts"]
            return [
                p["text"] if "text" in p else base64.urlsafe_b64decode(p["inlineData"]["data"]) for p in parts
            ]
        content = self.body["messages"][-1]["content"]
        if isinstance(content, str):
            return [content]
        return [
            p["text"] if "text" in p else base64.b64decode(p["image_url"]["url"].split(",")[1])
            for p in content
        ]

    @property
    def text(self):
        """The user's message, without the system prompt."""
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def pictures(self):
        return [part for part in self.parts if isinstance(part, bytes)]


class ModelServer:
    def __init__(self, script=(CLEAR,)):
        self.script = script
        self.requests = []
        self.most_in_flight = 0
        self.shutdown_date = None
        self._in_flight = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def base_url(self, provider="openai"):
        return f"{self.url}/v1" if provider == "openai" else self.url

    def settings(self, provider="openai"):
        """Keys of the config's [model] section that point at this server."""
        return {"name": f"{provider}:scripted", "base_url": self.base_url(provider)}

    def options(self, provider="openai"):
        """Command-line options that point at this server."""
        return ["--model", f"{provider}:scripted", "--base-url", self.base_url(provider)]

    def answer(self, request):
        """Record a request and play its step, up to the moment of answering."""
        with self._lock:
            number = len(self.requests)
            self.requests.append(request)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        script = self.script
        step = script(request) if callable(script) else script[min(number, len(script) - 1)]
        if isinstance(step, str):
            step = Answer(text=step)
        elif not isinstance(step, Answer):
            step = Answer(hazards=[step] if isinstance(step, dict) else list(step))
        self._closing.wait(None if step.hang else step.delay)
        with self._lock:
            self._in_flight -= 1
        return step


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(CLEAR, {"id": "scripted", "shutdown_date": self.server.owner.shutdown_date})

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:
            return  # The client was killed or gave up.
        provider = "gemini" if ":generateContent" in self.path else "openai"
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.owner.answer(
            Received(provider, self.path, headers, json.loads(data), time.monotonic())
        )
        if not (answer.hang or answer.drop):
            with contextlib.suppress(ConnectionError):
                self._send(answer, _body(answer, provider) if answer.body is None else answer.body)

    def _send(self, answer, body):
        kind = "text/html" if isinstance(body, str) else "application/json"
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if not answer.trickle:
            self.wfile.write(data)
            return
        for byte in data:
            self.wfile.write(bytes([byte]))
            time.sleep(answer.trickle)

    def log_message(self, *_):
        pass


def _body(answer, provider):
    if answer.status != 200:
        message = answer.text or "scripted failure"
        if provider == "openai":
            return {"error": {"message": message, "code": answer.code}}
        return {"error": {"message": message, "code": answer.status, "status": answer.code}}
    text = json.dumps({"hazards": answer.hazards}) if answer.text is None else answer.text
    tokens_in, tokens_out = answer.tokens
    if provider == "openai":
        choice = {
            "index": 0,
            "finish_reason": answer.finish,
            "message": {"role": "assistant", "content": text},
        }
        usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
        return {"id": "scripted", "object": "chat.completion", "choices": [choice], "usage": usage}
    content = {"role": "model", "parts": [{"text": text}]}
    return {
        "candidates": [{"content": content, "finishReason": _GEMINI_FINISH[answer.finish]}],
        "usageMetadata": {"promptTokenCount": tokens_in, "candidatesTokenCount": tokens_out},
    }
