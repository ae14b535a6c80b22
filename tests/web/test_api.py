import socket
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from prometheus_client.parser import text_string_to_metric_families

from monitor.recording.scenario import EVENTS, METADATA
from tests.support.browser import dashboard, eventually
from tests.support.clips import counting_clip, encode, room, write_clip
from tests.support.commands import objects, run, write_log
from tests.support.model_server import CLEAR, Answer, ModelServer, hazard


def script(request):
    if "wrong key" in request.text:
        return Answer(status=400)
    return hazard(confidence=0.6) if "Oil smokes" in request.text else CLEAR


@pytest.fixture(scope="module")
def model():
    with ModelServer(script) as server:
        yield server


@pytest.fixture(scope="module")
def web(model, tmp_path_factory):
    journal = tmp_path_factory.mktemp("api") / "j.db"
    with dashboard(*model.options(), "--journal", journal, "--set", "web.max_upload_mb=0.1") as running:
        yield running


def stream(web, name, ready=lambda shown: shown["last_look"]):
    return eventually(lambda: [s for s in web.snapshot()["streams"] if s["name"] == name and ready(s)])[0]


def test_a_posted_event_becomes_an_alert_and_stdout_holds_only_json(model, tmp_path):
    log = write_log(tmp_path / "hall.jsonl", "The door opens.")
    with dashboard(log, *model.options(), "--json", "--journal", tmp_path / "j.db") as web:
        assert web.get("/api/alerts").json == []
        stream(web, "hall", lambda shown: shown["state"] == "ended")  # The command outlives its source.
        form = {"Content_Type": "application/x-www-form-urlencoded"}  # What curl -d sends.
        sent = web.post("/api/events", {"time": 7, "text": "Oil smokes.", "stream": "kitchen"}, **form)
        assert (sent.status, sent.json) == (202, {"stream": "kitchen"})
        (alert,) = web.alerts(1)
        assert web.get("/healthz").json == {"status": "ok", "streams": 2, "blind": 0}
        status, output = web.stop()
    assert {"stream": "kitchen", "index": 0, **hazard(confidence=0.6)}.items() <= alert.items()
    printed, summary = objects(output)
    assert (status, printed, summary["observations"]) == (0, alert, 2)


def test_a_file_that_is_stopped_halfway_is_not_a_success(tmp_path):
    clip = counting_clip(tmp_path / "clip.mp4", 50)
    with ModelServer([Answer(hang=True)]) as model, dashboard(clip, *model.options()) as web:
        eventually(lambda: model.requests)
        assert web.stop()[0] == 3


def test_a_pushed_run_is_recorded_with_its_marks(model, tmp_path):
    with dashboard(*model.options(), "--record", tmp_path / "tapes") as web:
        web.post("/api/events", {"text": "Oil smokes."})
        (alert,) = web.alerts(1)
        assert web.post(f"/api/alerts/{alert['id']}/mark", {"mark": "acknowledged"}).status == 200
    tape = tmp_path / "tapes" / "events"
    assert "Oil smokes." in (tape / EVENTS).read_text()
    assert len(tomllib.loads((tape / METADATA).read_text())["hazards"]) == 1


def test_stopping_during_an_upload_is_quiet_and_leaves_no_copy(model, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with dashboard(*model.options()) as web, socket.create_connection(("127.0.0.1", web.port)) as link:
        link.sendall(
            b"POST /api/files?name=a.mp4 HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nabc"
        )
        (copy,) = eventually(lambda: list(tmp_path.rglob("a.mp4")))
        assert (web.stop()[0], copy.exists()) == (0, False)


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run("watch", "--web", port, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"port {port}" in done.stderr and "in use" in done.stderr


def test_metrics_count_by_stream_and_show_blindness(web):
    odd = 'a "b" \\ c'
    web.post("/api/events", {"text": "Oil smokes.", "stream": odd})
    web.post("/api/events", {"text": "wrong key", "stream": "dark"})
    stream(web, odd), stream(web, "dark")
    families = text_string_to_metric_families(web.get("/metrics").body.decode())
    values = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    assert values["monitor_alerts_total", odd, "warning"] == 1
    assert values["monitor_input_tokens_total", odd] == 100
    assert (values["monitor_blind", odd], values["monitor_blind", "dark"]) == (0, 1)
    assert web.get("/healthz").json["status"] == "blind"


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/events", b"", 400, "not valid JSON"),
        ("/api/events", b"[1]", 400, "not a JSON object"),
        ("/api/events", b'{"time": 1}', 400, "no text"),
        ("/api/events", b'{"time": NaN, "text": "a"}', 400, "finite"),
        ("/api/events", b"\xff\xfa", 400, "UTF-8"),
        ("/api/events", {"text": "a", "stream": "s" * 201}, 400, "200 characters"),
        ("/api/cameras/one", b"no picture", 400, "not a picture"),
        ("/api/files?name=empty.log", b"", 400, "empty"),
        ("/api/files", b"a", 400, "name"),
        ("/api/silence", {"stream": "nowhere", "seconds": 5}, 404, "no such stream"),
        ("/api/silence", {"stream": "s", "seconds": -1}, 400, "seconds"),
        ("/api/silence", {"stream": "s", "seconds": 1e9}, 400, "seconds must be at most 86400"),
        ("/api/silence", b"{", 400, "the request is not valid JSON"),
        ("/api/zones", {"stream": "s", "zone": {"name": " "}}, 400, "name can't be empty"),
        ("/api/watch-for", {"stream": "s", "text": "a" * 501}, 400, "500 characters"),
        ("/api/watch-for", {"stream": "s"}, 400, "text is missing"),
        ("/api/watch-for", {"stream": "nowhere", "text": "a"}, 404, "no such stream"),
        ("/api/threshold", {"stream": "s", "threshold": 2}, 400, "threshold"),
        ("/api/alerts/none/mark", {"mark": "acknowledged"}, 404, "no such alert"),
        ("/api/alerts/none/mark", {"mark": "liked"}, 400, "mark"),
    ],
)
def test_bad_input_is_refused_with_its_cause(web, path, body, status, cause):
    answer = web.post(path, body)
    assert answer.status == status and cause in answer.json["error"]


@pytest.mark.parametrize("path", ["/api/events", "/api/cameras/one", "/api/files?name=a.mp4", "/api/silence"])
def test_a_body_that_is_too_large_is_refused_before_it_is_sent(web, path):
    answer = web.post(path, None, Content_Length=str(10**10))
    assert answer.status == 413 and "limit" in answer.json["error"]


def test_an_upload_of_no_stated_length_is_cut_off_and_frees_its_place(web):
    for _ in range(5):
        assert web.post("/api/files?name=long.log", iter([b"a line\n" * 15_000])).status == 413


def test_dropped_files_are_watched_under_their_own_names(web, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [room()] * 10).read_bytes()
    assert web.post("/api/files?name=../holiday/yard.mp4", clip).json == {"source": "yard"}
    assert stream(web, "yard", lambda shown: shown["state"] == "ended")["frame"]
    for number in range(5):  # More than are held at once.
        web.post(f"/api/files?name=day{number}.log", b"07:00 Tea is made.")
        shown = stream(web, f"day{number}", lambda shown: shown["state"] == "ended")
        assert [line["text"] for line in shown["tail"]] == ["Tea is made."]
    assert "ended" in web.post("/api/silence", {"stream": "yard", "seconds": 5}).json["error"]


def test_files_past_those_that_are_read_at_once_wait_their_turn():
    answer = threading.Event()
    with (
        ModelServer(lambda _: answer.wait(60) and CLEAR) as model,
        dashboard(*model.options()) as web,
        ThreadPoolExecutor(6) as pool,
    ):
        sent = [pool.submit(web.post, f"/api/files?name=day{n}.log", b"Tea is made.") for n in range(6)]
        eventually(lambda: len(web.snapshot()["streams"]) == 4)
        answer.set()
        assert [one.result().status for one in sent] == [202] * 6
        eventually(lambda: [shown["state"] for shown in web.snapshot()["streams"]] == ["ended"] * 6)


def test_a_dropped_files_name_keeps_its_vowel_signs(web):
    assert web.post(f"/api/files?name={quote('रसोई.log')}", b"Tea is made.").json == {"source": "रसोई"}


def test_a_broken_file_is_named_without_its_place_on_the_server(web):
    assert web.post("/api/files?name=junk.log", bytes(range(256))).json["error"].startswith("junk.log")
    web.post("/api/files?name=broken.mp4", b"not a video")
    (problem,) = eventually(lambda: web.snapshot()["problems"]["newest"])
    assert problem["message"].startswith("broken.mp4: not a video")


def test_a_higher_threshold_holds_a_doubtful_hazard_back(web):
    web.post("/api/events", {"text": "Tea is made.", "stream": "tuned"})
    stream(web, "tuned")
    assert web.post("/api/threshold", {"stream": "tuned", "threshold": 0.8}).status == 202
    web.post("/api/events", {"text": "Oil smokes.", "stream": "tuned"})
    shown = stream(web, "tuned", lambda shown: shown["last_look"]["kind"] != "clear")
    assert (shown["threshold"], shown["last_look"]["kind"]) == (0.8, "doubtful")
    assert web.get("/api/alerts?stream=tuned").json == []


def test_a_camera_that_falls_silent_goes_blind_and_the_next_takes_its_stream(web):
    frame = encode(room())
    names = [web.post(f"/api/cameras/{tab}", frame).json["stream"] for tab in ("first", "second")]
    assert names == ["browser", "browser-2"]
    assert stream(web, "browser", lambda shown: shown["blind"])["blind"] == "nothing has arrived for 5 s"
    assert eventually(lambda: web.post("/api/cameras/third", frame).json["stream"]) == "browser"
    stream(web, "browser", lambda shown: not shown["blind"])


def test_a_record_of_several_events_is_taken_whole(web):
    record = {"stream": "several", "events": [{"text": "Tea is made."}, {"text": "Cups are out."}]}
    assert web.post("/api/events", record).json == {"stream": "several"}
    assert [line["text"] for line in stream(web, "several")["tail"]] == ["Tea is made.", "Cups are out."]
