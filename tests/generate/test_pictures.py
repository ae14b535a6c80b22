"""Rows of pictures, through the real SDKs and loopback servers."""

import base64
import email
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from benchmark.datasets import load_dataset
from tests.support import batch
from tests.support.bench import bench, replay
from tests.support.model_server import PROVIDERS, ModelServer
from tests.support.writer import finding, is_check

SHADES = {"first": 40, "second": 90, "hazard": 160, "twin": 220}


def shade(jpeg):
    """The word that a picture was painted from."""
    grey = Image.open(io.BytesIO(jpeg)).convert("L").getpixel((0, 0))
    return min(SHADES, key=lambda word: abs(SHADES[word] - grey))


class Painter(BaseHTTPRequestHandler):
    """Paints the shade that a prompt ends with, and notes it with the reference's."""

    def do_POST(self):
        prompt, reference = self.asked(self.rfile.read(int(self.headers["Content-Length"])))
        word, png = prompt.split()[-1], io.BytesIO()
        self.server.painted.append((word, reference and shade(reference)))
        picture = Image.new("L", (320, 240), SHADES[word])
        picture.paste(Image.effect_mandelbrot((240, 180), (-2, -1, 1, 1), 20), (80, 60))
        picture.save(png, "PNG")
        data = base64.b64encode(png.getvalue() if self.server.sends is None else self.server.sends).decode()
        parts = [{"text": "Here it is."}, {"inlineData": {"mimeType": "image/png", "data": data}}]
        gemini = {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}
        body = json.dumps({"data": [{"b64_json": data}]} if "/images/" in self.path else gemini).encode()
        self.send_response(self.server.statuses.pop() if self.server.statuses else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def asked(self, body):
        if self.path.endswith("/images/generations"):
            return json.loads(body)["prompt"], None
        if self.path.endswith("/images/edits"):
            form = email.message_from_bytes(
                f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body
            )
            fields = {
                p.get_param("name", header="Content-Disposition"): p.get_payload(decode=True)
                for p in form.get_payload()
            }
            return fields["prompt"].decode(), fields["image"]
        request = json.loads(body)
        assert "IMAGE" in request["generationConfig"]["responseModalities"]
        text, *pictures = request["contents"][0]["parts"]
        return text["text"], base64.urlsafe_b64decode(pictures[0]["inlineData"]["data"]) if pictures else None

    def log_message(self, *_):
        pass


@pytest.fixture
def painter():
    with ThreadingHTTPServer(("127.0.0.1", 0), Painter) as server:
        server.painted, server.statuses, server.sends = [], [], None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def script(sees="hazard"):
    def answer(request):
        if is_check(request):
            shades = [shade(picture) for picture in request.pictures]
            return json.dumps(finding(request, onset=shades.index(sees) if sees in shades else None))
        persona = {"name": "Ana", "job": "roofer", "hobbies": "kites"}
        return json.dumps({"persona": persona, "pictures": ["first", "second", "hazard"], "twin": "twin"})

    return answer


def generate(out, chat, painter, *more, provider="openai"):
    url = f"http://127.0.0.1:{painter.server_port}"
    pictures = ("--pictures", f"{provider}:paints", "--pictures-base-url", url)
    return bench("generate", "--rules", 1, "--out", out, *chat.options(), *pictures, *more)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_picture_is_made_from_the_one_before_and_paid_for_once(tmp_path, painter, provider):
    painter.statuses = [503]
    with ModelServer(script()) as chat:
        assert [generate(tmp_path / "out", chat, painter, provider=provider) for _ in range(2)] == [0, 0]
    assert painter.painted[1:] == [
        ("first", None),
        ("second", "first"),
        ("hazard", "second"),
        ("twin", "second"),
    ]
    row, twin = load_dataset(tmp_path / "out").samples
    assert (row.targets[0].onset, twin.targets) == (2, ())
    with ModelServer() as monitor:
        assert replay(tmp_path / "out", tmp_path / "run", monitor)[0] == 0
    assert {shade(request.pictures[-1]) for request in monitor.requests} == set(SHADES)


@pytest.mark.parametrize(("sees", "cause"), [("nothing", "can't be seen"), ("first", "before the onset")])
def test_the_pictures_themselves_are_checked(tmp_path, capsys, painter, sees, cause):
    with ModelServer(script(sees)) as chat:
        assert generate(tmp_path, chat, painter, "--tries", 2) == 2
    assert cause in capsys.readouterr().out
    assert (len(painter.painted), list(tmp_path.glob("*/frames"))) == (8, [])


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(("sends", "cause"), [(b"", "holds no picture"), (b"text", "can't be read")])
def test_a_reply_with_no_picture_is_a_failure(tmp_path, capsys, painter, provider, sends, cause):
    painter.sends = sends
    with ModelServer(script()) as chat:
        assert generate(tmp_path, chat, painter, provider=provider) == 2
    assert cause in capsys.readouterr().err


def test_pictures_count_against_the_budget(tmp_path, capsys, painter):
    cap = [f"--set=model.{key}" for key in ("max_spend=0.1", "input_price=0", "output_price=0")]
    with ModelServer(script()) as chat:
        assert generate(tmp_path, chat, painter, *cap) == 2
        assert "needs --picture-price" in capsys.readouterr().err
        assert generate(tmp_path, chat, painter, *cap, "--picture-price", 0.06) == 2
    assert "the budget is spent" in capsys.readouterr().err
    assert len(painter.painted) == 2


def test_in_batch_mode_pictures_are_made_between_the_rounds(tmp_path, painter):
    folder = tmp_path / "batch"
    with ModelServer() as chat:
        for status, painted, asked in ((4, 0, 1), (4, 4, 2), (0, 4, 0)):
            assert generate(tmp_path / "out", chat, painter, "--batch", folder) == status
            assert (len(painter.painted), batch.answer(folder, script())) == (painted, asked)
    assert chat.requests == []
