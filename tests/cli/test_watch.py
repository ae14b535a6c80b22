import json
import signal
import time

import pytest

from tests.support.commands import objects, run, start, write_log
from tests.support.model_server import CLEAR, PROVIDERS, Answer, ModelServer, hazard


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "kitchen.jsonl", "Tea is made.", "Oil is put on.", "The cook leaves.")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_alert_has_the_documented_form_and_is_in_the_journal(provider, log, tmp_path):
    journal = tmp_path / "j.db"
    with ModelServer([CLEAR, CLEAR, hazard()]) as server:
        done = run("watch", log, *server.options(provider), "--json", "--journal", journal)
    alert, summary = objects(done.stdout)
    expected = {"type": "alert", "stream": "kitchen", "index": 2, "observed_at": 120, "time": 120, **hazard()}
    assert done.returncode == 0
    assert expected.items() <= alert.items()
    counts = {"observations": 3, "queries": 3, "alerts": 1, "unassessed": 0, "input_tokens": 300}
    assert counts.items() <= summary.items()
    assert objects(run("alerts", "--journal", journal, "--json").stdout) == [alert]
    run("alerts", "--journal", journal, "--evidence", tmp_path / "evidence")
    assert [p.read_text() for p in (tmp_path / "evidence").iterdir()] == ["The cook leaves.\n"]


def test_a_file_watched_again_is_told_again_but_stored_once(log):
    for words in ("Oil is smoking", "Oil is smoking", "A tap is running"):
        with ModelServer([hazard(words)]) as server:
            assert words in run("watch", log, *server.options()).stdout
    stored = objects(run("alerts", "--json").stdout)
    assert [alert["hazard"] for alert in stored] == ["Oil is smoking", "A tap is running"]


def test_a_wrong_key_is_blind_and_never_safe(log):
    with ModelServer([Answer(status=401)]) as server:
        done = run("watch", log, *server.options(), "--json")
    assert (done.returncode, len(server.requests)) == (3, 1)
    assert "401" in objects(done.stdout, "blind")[0]["cause"]
    assert objects(done.stdout)[-1]["missed"] == 3


def test_a_window_that_is_assessed_at_the_second_offer_is_no_failure(log):
    with ModelServer(["I can't say.", CLEAR]) as server:
        done = run("watch", log, *server.options(), "--json")
    assert [item["type"] for item in objects(done.stdout)] == ["blind", "recovered", "summary"]
    assert done.returncode == 0


def test_a_bad_line_is_named_and_the_rest_is_watched(log):
    lines = log.read_text().splitlines()
    log.write_text("\n".join([lines[0], '{"time": 5, "text": ', *lines[1:]]))
    with ModelServer() as server:
        done = run("watch", log, *server.options(), "--json")
    assert (done.returncode, objects(done.stdout)[-1]["observations"]) == (2, 3)
    assert "line 2" in done.stderr


def test_a_rewording_is_held_but_another_stream_and_another_hazard_are_not():
    replies = {
        "first": hazard("Water spilled on the kitchen floor", reason="Someone could slip."),
        "second": hazard("A puddle makes the tiles slippery", reason="A person may fall on it."),
        "third": hazard("Water spilled on the kitchen floor", reason="Someone could slip."),
        "fourth": hazard("Fire on the kitchen floor", reason="It will spread."),
    }
    events = zip((0, 2, 3, 4), "AABA", replies, strict=True)
    stdin = "".join(json.dumps({"time": t, "stream": s, "text": f"<{w}>"}) + "\n" for t, s, w in events)

    def newest(request):
        return [reply for word, reply in replies.items() if word in request.text][-1]

    with ModelServer(newest) as server:
        done = run("watch", "-", *server.options(), "--json", "--set", "assessor.kind=direct", stdin=stdin)
    told = sorted((alert["stream"], alert["index"]) for alert in objects(done.stdout, "alert"))
    assert told == [("A", 0), ("A", 2), ("B", 0)]
    assert objects(done.stdout)[-1]["suppressed"] == 1


def test_streams_of_two_sources_never_share_a_name(tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.jsonl").write_text('{"time": 0, "stream": "hall", "text": "A door opens."}\n')
    done = run("events", tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    assert [event["stream"] for event in objects(done.stdout)] == ["hall", "hall-2"]


def test_a_models_words_are_no_commands_to_the_terminal(log):
    with ModelServer([hazard("\x1b[2J\x1b]0;x\x07[red]Fire\nsummary")]) as server:
        done = run("watch", log, *server.options())
    assert "\x1b" not in done.stdout
    assert "[red]Fire summary" in done.stdout


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_stopping_reports_what_was_still_waiting(log, how):
    with ModelServer([Answer(hang=True)]) as server:
        process = start("watch", log, "--follow", *server.options(), "--json")
        while not server.requests and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(how)
        out, err = process.communicate(timeout=30)
    assert (process.returncode, err) == (3, "")
    assert objects(out, "missed")[0]["indexes"] == [0, 1, 2]
    assert objects(out)[-1]["type"] == "summary"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "trigger.kind=sometimes"], "none of gate, every"),
        (["--set", "alerting.treshold=0.2"], "treshold: unknown key"),
        (["--set", "model.timeout=-1"], "model.timeout"),
        (["--set", "nothing"], "KEY=VALUE"),
        (["--model", "claude"], "openai:MODEL"),
        (["--model", "openai:gpt-4.1"], "OPENAI_API_KEY"),
        (["--config", "absent.toml"], "absent.toml"),
        (["absent.log"], "absent.log"),
    ],
)
def test_bad_input_names_its_cause(log, words, cause):
    done = run("watch", log, *words, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
