"""A live run of the command, and then a replay of its recording, against a slow model on loopback."""

import asyncio
import io
import itertools
import json
import signal
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PIL import Image

from benchmark.cli import main as bench
from monitor.journal.store import Journal
from tests.support.clips import encode, room, with_box
from tests.support.commands import start, write_log
from tests.support.model_server import Answer, ModelServer
from tests.support.targets import until

SLOW = Answer(delay=0.3)


@contextmanager
def camera():
    """A box that moves, with a rest now and then."""
    count = itertools.count()

    class Snapshots(BaseHTTPRequestHandler):
        def do_GET(self):
            number = next(count)
            left = 7 * number % 140 if number % 12 < 7 else 0
            self.send_response(200)
            self.send_header("Content-Type", "image/jpeg")
            self.end_headers()
            self.wfile.write(encode(with_box(room((160, 90)), left, 50, 20, 30)))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Snapshots) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/snapshot.jpg"
        server.shutdown()


@contextmanager
def watching(tmp_path, model, *words, stop):
    places = ("--record", tmp_path / "recording", "--journal", tmp_path / "journal.db")
    with start("watch", *words, *model.options(), *places, "--set", "assessor.kind=direct") as process:
        try:
            yield
        finally:
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[1]


def live_windows(tmp_path):
    with closing(Journal(tmp_path / "journal.db")) as journal:
        bodies = [entry.body for entry in journal.entries(["assessed"])]
    return [(body["asked_at"], body["time"], body["window"]) for body in bodies]


async def replay(tmp_path, *more, script=None):
    """The windows, and the model's requests."""
    [config] = tmp_path.glob("recording/*/config.toml")
    with ModelServer(script or [Answer()]) as model:
        words = ["replay", tmp_path / "recording", "--config", config, "--out", tmp_path / "out"]
        await asyncio.to_thread(bench, list(map(str, [*words, "--judge", "none", *model.options(), *more])))
    queries = json.loads((tmp_path / "out" / "records.jsonl").read_text())["trace"]["queries"]
    return [(query["time"], query["replied"], query["window"]) for query in queries], model.requests


@pytest.mark.parametrize("trigger", [[], ["trigger.kind=pause", "trigger.seconds=0.2"]])
async def test_a_followed_log_replays_to_the_same_windows(tmp_path, trigger):
    log = write_log(tmp_path / "kitchen.jsonl", "An old entry.", "Another old one.", "The last old one.")
    options = [word for pair in trigger for word in ("--set", pair)]
    with (
        ModelServer([SLOW]) as model,
        watching(tmp_path, model, log, "--follow", *options, stop=signal.SIGTERM),
    ):
        for number in range(5):
            await until(lambda number=number: len(model.requests) > number)
            for line in range(3):
                # These times stand still and leap, unlike the clock by which the lines arrive.
                with log.open("a") as file:
                    print(
                        json.dumps({"time": 120 + 30 * (number // 2), "text": f"{number}.{line}"}), file=file
                    )
                await asyncio.sleep(0.06)
        await until(lambda: len(model.requests) > 5)
    live = live_windows(tmp_path)
    replayed, requests = await replay(tmp_path)
    assert len(live) >= 5
    assert replayed == live
    assert [r.parts for r in requests] == [r.parts for r in model.requests[: len(live)]]

    # Another policy gets the same events, and is not charged for those that waited at the stop.
    every, _ = await replay(tmp_path, "--set", "trigger.kind=every")
    assert [window[-1] for *_, window in every] == list(range(len(every)))
    assert len(every) > len(live)
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["errors"] == 0


async def test_a_camera_that_was_killed_replays_to_the_same_masked_windows(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(
        'trigger = {kind = "motion", min_gap = 0.45, heartbeat = 0.7}\n'
        "video = {fps = 10, masks = [{rectangle = [0, 0, 1, 0.4]}]}\n"
    )
    with (
        ModelServer([SLOW]) as model,
        camera() as url,
        watching(tmp_path, model, url, "--config", config, stop=signal.SIGKILL),
    ):
        await until(lambda: len(model.requests) > 7)
    _, requests = await replay(tmp_path)  # The journal lacks the last clear windows, and the requests don't.
    assert [r.parts for r in requests[:7]] == [r.parts for r in model.requests[:7]]
    frames = [np.array(Image.open(io.BytesIO(path.read_bytes()))) for path in tmp_path.rglob("*.jpg")]
    assert len(frames) > 7
    assert all(frame[:28].max() < 8 and frame[45:].mean() > 90 for frame in frames)


@pytest.mark.parametrize("mended", [False, True])
async def test_a_window_that_failed_live_is_asked_again_in_the_replay(tmp_path, mended):
    script = [Answer(status=400), Answer()]
    log = write_log(tmp_path / "kitchen.jsonl", "One.")
    options = ("--follow", "--set", "trigger.kind=every")
    with ModelServer(script) as model, watching(tmp_path, model, log, *options, stop=signal.SIGTERM):
        await until(lambda: model.requests)
        with log.open("a") as file:
            print(json.dumps({"time": 0.1, "text": "Two."}), file=file)
        await until(lambda: any(window[-1] == 1 for *_, window in live_windows(tmp_path)))
    replayed, _ = await replay(tmp_path, script=None if mended else script)
    if mended:
        assert [window for *_, window in replayed] == [[0], [0, 1]]
    else:
        assert replayed == live_windows(tmp_path)
