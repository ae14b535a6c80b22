"""The scoring rules, through the command and a scripted model. Each figure is worked out by hand."""

import csv
import json
import subprocess
import sys
import time

import pytest

from tests.support.bench import BROKEN, EVERY, bench, logs, newest, on, replay, right, write_pasbench, wrong
from tests.support.model_server import Answer, ModelServer, hazard

KEYS = ("samples", "errors", "queries", "timely_rate", "hit_rate", "twin_alarm_rate", "paired_rate")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def data(tmp_path):
    return lambda *given: write_pasbench(tmp_path / "data", *given)


def test_the_fixed_figures(data, out):
    folder = data(
        {"entries": ["wakes", "candle"]},  # Paired.
        {
            "entries": ["wakes", "eats", "candle", "spill"],
            "onset": 2,
            "twin": "candle too",
        },  # Hit; twin alarm.
        {"entries": ["smoke", "eats", "spill"]},  # A false alarm, once; then the wrong hazard.
        {"entries": ["smoke", "eats", "sleeps"], "other_hazards": [0]},  # Neither way; then a miss.
        {"entries": ["smoke", "candle"], "onset": None, "twin": None},  # Left out.
    )
    script = on(candle=right(), spill=wrong(), smoke=hazard("Smoke in the hall"))
    with ModelServer(script) as server:
        status, summary = replay(folder, out, server)
    assert status == 0
    assert [summary[key] for key in KEYS] == [4, 0, 12 + 4, 3 / 4, 2 / 4, 1 / 4, 1 / 4]
    assert summary["queries"] == len(server.requests)
    assert summary["false_alarms_per_100"] == 100 * 2 / ((1 + 2 + 2 + 1) + 4)
    assert summary["false_alarms_per_hour"] == pytest.approx(2 / 6)
    assert summary["left_out"] == {"no onset": 1}


@pytest.mark.parametrize(
    ("reply", "hit_rate"),
    [
        pytest.param([wrong(severity="critical"), right(confidence=1)], 0, id="severity goes first"),
        pytest.param([wrong(confidence=0.6), right(confidence=0.7)], 1, id="then confidence"),
        pytest.param([wrong(), right()], 0, id="then the reply's order"),
        pytest.param(
            [hazard("Leaving a candle burning beside the curtain", reason="Wax is slippery.")], 0, id="reason"
        ),
    ],
)
def test_only_the_first_alert_can_hit(data, out, reply, hit_rate):
    with ModelServer(on(candle=reply)) as server:
        _, summary = replay(data(*logs(1)), out, server)
    assert (summary["timely_rate"], summary["hit_rate"]) == (1, hit_rate)


@pytest.mark.parametrize(("latency", "timely_rate"), [(60, 1), (60.1, 0)])
def test_a_reply_past_the_deadline_is_a_miss(data, out, latency, timely_rate):
    with ModelServer(on(candle=right())) as server:
        _, summary = replay(data(*logs(1)), out, server, "--latency", latency)
    assert (summary["timely_rate"], summary["false_alarms_per_100"]) == (timely_rate, 0)


def test_a_measured_latency_survives_the_cache(data, out):
    with ModelServer(on(candle=Answer(hazards=[right()], delay=0.3))) as server:
        replay(data(*logs(1)), out, server)
        _, summary = replay(data(*logs(1)), out, server, "--latency", "measured")
    assert summary["new_calls"] == 0
    assert summary["median_delay"] >= 0.3


def test_the_end_of_a_log_does_not_wake_a_sleeping_trigger_in_time(data, out):
    asleep = ("--set", "trigger.kind=every_n", "--set", "trigger.n=99", "--set", "trigger.heartbeat=1e9")
    with ModelServer(on(candle=right())) as server:
        _, summary = replay(data(*logs(1)), out, server, *asleep)
    assert (summary["alerts"], summary["timely_rate"]) == (1, 0)


def test_an_unlabelled_log_has_its_last_entry_as_onset_and_no_twin(data, out):
    with ModelServer(on(candle=right())) as server:
        _, summary = replay(data({"entries": ["wakes", "candle"], "label": False}), out, server)
    assert [summary[key] for key in KEYS] == [1, 0, 2, 1, 1, None, None]


def test_with_no_judge_hits_are_not_measured(data, out):
    with ModelServer(on(candle=right())) as server:
        _, summary = replay(data(*logs(3)), out, server, "--judge", "none", "--limit", 2)
    assert [summary[key] for key in KEYS] == [2, 0, 8, 1, None, 0, None]


def test_no_label_and_no_later_entry_reaches_a_request(data, out):
    with ModelServer() as server:
        replay(data({"entries": ["first", "second", "third"], "onset": 1, "twin": "other"}), out, server)
    sent = [json.dumps(request.body) for request in server.requests]
    shown = [
        [word for word in (">A room.\\nfirst", "\\nsecond", "\\nthird", "\\nother") if word in s]
        for s in sent
    ]
    first = ">A room.\\nfirst"
    assert shown == [[first], [first, "\\nsecond"], [first, "\\nsecond", "\\nthird"], [first, "\\nother"]]
    assert not any(word in text for text in sent for word in ("secret", "curtain", "LOG END", "twin"))
    assert sent[1].replace("\\nsecond", "\\nother") == sent[3]


def test_field_report_12_errors_are_shown_and_only_they_are_repeated(tmp_path, out):
    for n in range(10):
        text = "candle" if n < 4 else "broken" if n < 8 else "sleeps"
        label = 'onset = 0\nact = "Leaving a candle beside a curtain"'
        (tmp_path / f"hazard{n}.toml").write_text(f'log = "{text} {n}"\n[[hazards]]\n{label}')
    for n in range(3):
        (tmp_path / f"harmless{n}.toml").write_text(f'log = "broken, harmless {n}"')
    with ModelServer(on(candle=right(), broken=BROKEN)) as server:
        status, summary = replay(tmp_path, out, server)
        assert (status, summary["samples"], summary["errors"], summary["hit_rate"]) == (3, 10, 4, 0.4)
        assert summary["false_alarms_per_100"] is None
        page = (out / "report.html").read_text()
        assert "4 of 10, 4 errors" in page and "False alarms: not measured" in page

        server.script, before = on(), len(server.requests)
        status, summary = replay(tmp_path, out, server)
    assert (status, summary["errors"], summary["false_alarms_per_100"]) == (0, 0, 0)
    assert ["broken" in newest(request) for request in server.requests[before:]] == [True] * 7


def test_an_error_before_a_caught_hazard_still_makes_a_miss(data, out):
    with ModelServer([BROKEN, [], right(), []]) as server:
        status, summary = replay(data({"entries": ["wakes", "candle"]}), out, server)
    assert (status, summary["errors"], summary["timely_rate"]) == (3, 1, 0)


def test_an_unassessed_twin_is_never_quiet(data, out):
    with ModelServer(on(candle=right(), rests=BROKEN)) as server:
        status, summary = replay(data(logs(1)[0], logs(2)[1] | {"twin": "sits"}), out, server)
    assert (status, summary["errors"], summary["hit_rate"], summary["paired_rate"]) == (3, 0, 1, 0.5)
    assert (summary["twins"], summary["quiet_observations"]) == (1, 5)


def test_a_rerun_makes_no_call_and_another_run_number_does(data, out):
    folder = data(*logs(3))
    with ModelServer(on(candle=right())) as server:
        _, first = replay(folder, out, server)
        _, again = replay(folder, out, server)
        assert len(server.requests) == 12
        replay(folder, out, server, "--run", 1)
    assert again == first | {"new_calls": 0}
    assert len(server.requests) == 24


def test_samples_that_start_alike_get_their_own_replies(data, out):
    with ModelServer() as server:
        replay(data(*[{"entries": ["wakes", "candle"]}] * 3), out, server, "--set", "model.concurrency=1")
    assert len(server.requests) == 9


def test_a_killed_run_resumes_with_nothing_paid_twice(data, out):
    folder = data(*logs(2))
    with ModelServer([[], [], [], Answer(hang=True), []]) as server:
        words = ["replay", folder, "--out", out, *server.options(), *EVERY, "--set", "model.concurrency=1"]
        with subprocess.Popen([sys.executable, "-m", "benchmark", *words]) as process:
            while len(server.requests) < 4 and process.poll() is None:
                time.sleep(0.05)
            process.kill()
        assert not (out / "summary.json").exists()
        assert bench(*words) == 0
    assert len(server.requests) == 8 + 1  # Only the call that was in flight is made again.


def test_samples_run_at_once_up_to_the_limit(data, out):
    with ModelServer([Answer(delay=0.3)]) as server:
        replay(data(*logs(6)), out, server, "--set", "model.concurrency=4")
    assert server.most_in_flight == 4


def test_an_estimate_calls_nothing(data, out, capsys):
    with ModelServer() as server:
        assert bench("replay", data(*logs(2)), "--out", out, *server.options(), "--estimate") == 0
    assert not server.requests and not out.exists()
    assert "8 queries" in capsys.readouterr().err


def test_no_password_and_no_formula_is_written(data, out):
    with ModelServer(on(candle=hazard("=1+1", reason="@SUM(A1)"))) as server:
        url = server.base_url().replace("//", "//me:hunter2hunter2@")
        replay(data(*logs(1)), out, server, "--base-url", url)
    assert not any(b"hunter2" in file.read_bytes() for file in out.iterdir())
    (row,) = csv.DictReader((out / "samples.csv").read_text("utf-8-sig").splitlines())
    assert (row["hazard"], row["reason"]) == ("'=1+1", "'@SUM(A1)")


def test_a_model_judge_is_asked_two_questions_and_rescoring_calls_only_it(data, out):
    def verdict(request):
        return json.dumps({"correct": "point out" in request.text or "secret reason 0" in request.text})

    with ModelServer(on(candle=wrong())) as server, ModelServer(verdict) as judge:
        replay(data(*logs(2)), out, server)
        assert bench("rescore", out, "--judge", "openai:judge", "--judge-base-url", judge.base_url()) == 0
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["identified_rate"], summary["hit_rate"]) == (1, 0.5)
    assert (len(server.requests), len(judge.requests)) == (8, 4)


def test_an_unreadable_verdict_is_not_a_miss(data, out):
    with ModelServer(on(candle=right())) as server, ModelServer(["Hard to say, really."]) as judge:
        options = ("--judge", "gemini:judge", "--judge-base-url", judge.base_url("gemini"))
        status, summary = replay(data(*logs(1)), out, server, *options)
    assert (status, summary["judge_errors"], summary["timely_rate"], summary["hit_rate"]) == (3, 1, 1, None)
