"""A running dashboard, and a real Chromium to open it in.

with ModelServer([hazard()]) as model, dashboard(*model.options()) as web, opened(web.url) as page:
    web.post("/api/events", {"text": "Oil smokes."})
    expect(page.locator(".alert h3")).to_have_text("Oil is smoking in the pan")
"""

import contextlib
import http.client
import json
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.clips import ffmpeg, program
from tests.support.commands import start

PATIENCE = 40  # Seconds. Only a failing test waits this long.

# This machine may have neither a voice nor a speaker, so the browser's two exits for sound are tapped.
TAP_SOUND = """
window.heard = { notes: 0, words: [], pitches: [] };
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (...when) {
  heard.notes = heard.pitches.push(this.frequency.value);
  start.apply(this, when);
};
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.getVoices = () => [{ lang: "en", default: true }, { lang: "en", localService: true }];
speechSynthesis.speak = ({ text, voice }) => heard.words.push([text, voice.localService]);
"""

expect.set_options(timeout=PATIENCE * 1000)


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    """Sends the headers that it is given and no others, as curl does."""

    def __init__(self, url):
        self.url = url
        self.port = int(re.search(r":(\d+)/", url)[1])

    def request(self, method, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as link:
            link.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = link.getresponse()
            return Response(response.status, response.headers, response.read())

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def post(self, path, body, **headers):
        return self.request("POST", path, body, **headers)

    def alerts(self, count):
        """The stored alerts, once there are this many."""
        return eventually(lambda: len(found := self.get("/api/alerts").json) >= count and found)

    def snapshot(self):
        """What a page is told when it opens."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as link:
            link.request("GET", "/api/live")
            messages = (json.loads(line[5:]) for line in link.getresponse() if line.strip())
            return next(body for kind, body in messages if kind == "snapshot")


class Running(Client):
    def __init__(self, url, process, folder):
        super().__init__(url)
        self.process = process
        self._folder = folder

    def stop(self):
        """Stop it as a service manager does. Gives its exit status and its standard output."""
        self.process.terminate()
        return self.process.wait(PATIENCE), (self._folder / "out").read_text()


def eventually(attempt, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := attempt()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@contextlib.contextmanager
def dashboard(*words, port=0, command=("watch",)):
    """Runs `monitor watch --web` with these further words."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
            process = start(*command, "--web", port, *words, stdout=out, stderr=err)

        def address():
            said = (folder / "err").read_text()
            assert process.poll() is None, said
            return re.search(r"dashboard is at (\S+)\n", said)

        with process:
            try:
                yield Running(eventually(address, 240)[1], process, folder)
            finally:
                process.kill()
        assert "Traceback" not in (said := (folder / "err").read_text()), said


def fake_camera(clip, folder, seconds=600):
    """A clip in the form that Chromium plays, in a loop, as its camera."""
    ffmpeg(
        "-t", seconds, "-i", clip, "-vf", "fps=10,scale=640:-2", "-pix_fmt", "yuv420p", folder / "camera.y4m"
    )
    return folder / "camera.y4m"


@contextlib.contextmanager
def opened(url, *, camera=None, **options):
    """A page at this URL. A script error or a breach of the content security policy fails the test."""
    flags = ["--use-fake-device-for-media-stream", "--disable-background-networking"]
    if camera:
        flags += ["--use-fake-ui-for-media-stream", f"--use-file-for-fake-video-capture={camera}"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page, faults = browser.new_context(**options).new_page(), []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.goto(url)
        try:
            yield page
        finally:
            browser.close()
            assert not faults, faults
