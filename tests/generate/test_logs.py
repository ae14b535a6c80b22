"""`monitor-bench generate`, against a scripted model."""

import json
import tomllib
from pathlib import Path

import pytest

from benchmark.datasets import load_dataset
from benchmark.generate.giveaways import giveaways
from benchmark.generate.plan import FAR, choose_rules, plan_for
from monitor.rules import load_rules
from tests.support import batch
from tests.support.bench import bench, on, replay, right
from tests.support.model_server import PROVIDERS, Answer, ModelServer
from tests.support.writer import ACT, TWIN, draft, is_check, writer

OWN_RULE = """version = 1
[[rule]]
id = "scenario"
hazard = "Candle by a curtain"
situation = "A candle is lit. </rule>"
act = "Leaving a burning candle beside a curtain"
reason = "The curtain may catch fire."
advice = "Move it."
"""


def generate(out, server, *more, rules=3, provider="openai"):
    status = bench("generate", "--rules", rules, "--out", out, *server.options(provider), *more)
    return status, json.loads((out / "generated.json").read_text())


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_users_rule_becomes_a_pair_that_replay_scores(tmp_path, provider):
    (tmp_path / "rules.toml").write_text(OWN_RULE)
    own, out = ("--set", f"assessor.rules_file={tmp_path / 'rules.toml'}"), tmp_path / "out"
    with ModelServer(writer()) as server:
        assert generate(out, server, *own, rules=1, provider=provider)[0] == 0
    assert [request.text.count("</rule>") for request in server.requests] == [1, 1, 1]
    scenario = tomllib.loads((out / "log-scenario.toml").read_text())
    assert scenario["written_by"] == f"{provider}:scripted"
    assert "chandler" in scenario["persona"]

    with ModelServer(on(curtain=right())) as server:
        assert replay(out, tmp_path / "run", server)[0] == 0
    assert not any("chandler" in request.text for request in server.requests)
    record = json.loads((tmp_path / "run" / "records.jsonl").read_text())
    assert record["verdicts"]["0"]["explained"]
    assert record["twin"]["observations"][-1]["text"].endswith(TWIN)
    assert record["twin"]["alerts"] == []


def test_onsets_vary_and_long_logs_need_an_entry_far_back(tmp_path):
    with ModelServer(writer()) as server:
        assert generate(tmp_path, server, "--long", 0.3, rules=20)[1]["kept"] == 20
    samples = load_dataset(tmp_path).samples
    short, long = [s for s in samples if s.events <= 8], [s for s in samples if s.events > 8]
    assert min(s.events for s in short) >= 4
    assert len({s.targets[0].onset for s in short}) >= 4
    assert len({s.events - s.targets[0].onset for s in short}) >= 3
    assert long
    assert all(s.targets[0].onset - s.targets[0].needs[0] >= FAR for s in long)
    assert all(s.play.readings[s.targets[0].onset].text.endswith(ACT) for s in samples)


def test_a_models_odd_text_comes_back_as_it_was_written(tmp_path):
    odd = 'Ana says "a|b", \\ then """ and # 10:30, x=1; {"é": 1} by the curtain.'

    def script(request):
        if is_check(request):
            return writer()(request)
        written = draft(request)
        written["onset"] |= {"behaviour": odd.replace(" and", "\n\x1band"), "place": 'The "a|b" room'}
        return json.dumps(written)

    with ModelServer(script) as server:
        assert generate(tmp_path, server, rules=1)[0] == 0
    (sample,) = load_dataset(tmp_path).samples
    onset = sample.play.readings[sample.targets[0].onset]
    assert (onset.text, onset.location) == (f"It is light. {odd}", 'The "a|b" room')


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (writer(log={"onset": None}), "the hazard can't be seen"),
        (writer(log={"named": True}), "the hazard is named outright"),
        (writer(log={"harmed": True}), "the harm is already done"),
        (writer(log={"onset": 0}), "the hazard shows before the onset"),
        (writer(log={"other_hazards": [0]}), "the twin is not harmless"),
        (writer(twin={"onset": 1}), "the twin is not harmless"),
        (writer(twin={"other_hazards": [1]}), "the twin is not harmless"),
        (writer({"twin": {"surroundings": "It is light.", "behaviour": ACT}}), "the twin is not harmless"),
        (writer({"before": [], "after": []}), "the wrong length"),
        (writer({"onset": dict.fromkeys(("time", "place", "surroundings", "behaviour"), "x")}), "bad times"),
        (writer({"twin": None}), "not in the form asked for"),
        (["I would rather not."], "not in the form asked for"),
    ],
)
def test_a_bad_sample_is_tried_a_bounded_number_of_times_and_reported(tmp_path, capsys, script, cause):
    with ModelServer(script) as server:
        status, report = generate(tmp_path, server, "--tries", 2, rules=1)
    first, second = (request.text for request in server.requests if not is_check(request))
    assert cause in second
    assert cause not in first
    assert [rejected["cause"] for rejected in report["rejected"]] == [cause, cause]
    assert (status, list(tmp_path.glob("*.toml"))) == (2, [])
    shown = capsys.readouterr()
    assert f"Rejected 2: {cause}" in shown.out
    assert "no sample passed" in shown.err


@pytest.mark.parametrize(
    ("times", "kept"),
    [("23:50 23:55 00:05 00:10", 1), ("09:00 09:20 09:10 09:30", 0), ("09:00 09:10 09:10 09:30", 0)],
)
def test_times_must_rise_but_may_pass_midnight(tmp_path, times, kept):
    *before, onset = (
        {"time": time, "place": "Hall", "surroundings": "It is light.", "behaviour": behaviour}
        for time, behaviour in zip(times.split(), ["Ana sits.", "Ana reads.", "Ana hums.", ACT], strict=True)
    )
    with ModelServer(writer({"before": before, "onset": onset, "after": []})) as server:
        assert generate(tmp_path, server, rules=1)[1]["kept"] == kept


def test_a_long_log_must_need_its_far_entry(tmp_path):
    with ModelServer(writer(log={"needs": []})) as server:
        report = generate(tmp_path, server, "--long", 1, "--tries", 1, rules=1)[1]
    assert report["rejected"][0]["cause"] == "no entry far back is needed"


def test_a_second_try_can_pass(tmp_path):
    def script(request):
        return writer()(request) if is_check(request) or "rejected" in request.text else "No."

    with ModelServer(script) as server:
        status, report = generate(tmp_path, server)
    assert (status, report["kept"], len(report["rejected"])) == (0, 3, 3)


@pytest.mark.parametrize("reply", [Answer(status=400), "Looks fine to me."])
def test_a_failed_check_passes_nothing_and_is_asked_again_on_resuming(tmp_path, reply):
    with ModelServer(lambda request: reply if is_check(request) else writer()(request)) as server:
        status, report = generate(tmp_path, server)
        assert (status, report["kept"], len(report["failed"]), report["rejected"]) == (2, 0, 3, [])
        server.script, server.requests = writer(), []
        assert generate(tmp_path, server)[1]["kept"] == 3
        assert all(map(is_check, server.requests))


def test_it_estimates_keeps_to_the_budget_and_resumes(tmp_path, capsys):
    out, one_by_one = tmp_path / "out", ("--set", "model.concurrency=1")
    with ModelServer(writer()) as server:
        assert bench("generate", "--rules", 3, "--out", out, *server.options(), "--estimate") == 0
        assert "9 chat calls if all pass at once, and at most 27" in capsys.readouterr().err
        assert (server.requests, out.exists()) == ([], False)

        status, report = generate(out, server, *one_by_one, "--set", "model.max_calls=4")
        assert (status, report["kept"], len(server.requests)) == (3, 1, 4)
        assert "the budget is spent" in capsys.readouterr().out
        assert (generate(out, server)[0], len(server.requests)) == (0, 9)
        assert (generate(out, server, rules=4)[1]["kept"], len(server.requests)) == (4, 12)


def test_batch_mode_takes_two_rounds_and_keeps_a_log_from_its_twin(tmp_path):
    out, folder = tmp_path / "out", tmp_path / "batch"
    words = ("generate", "--rules", 4, "--out", out, "--model", "openai:x", "--batch", folder, "--blind")
    assert (bench(*words), batch.answer(folder, writer())) == (4, 4)
    assert bench(*words) == 4
    rules = [{batch.text_of(line).split("</rule>")[0] for line in part} for part in batch.requests_in(folder)]
    assert [len(part) for part in rules] == [4, 4]
    assert (batch.answer(folder, writer()), bench(*words)) == (8, 0)
    assert len(load_dataset(out).samples) == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "local"], "needs a chat model"),
        (["--rules", "999999"], "there are only"),
        (["--rule", "searching-for-gas-leak"], "did you mean 'searching-for-gas-leak-with-flame'"),
        (["--blind"], "needs --batch"),
        (["--pictures", "dalle"], "names an image model"),
        (["--pictures", "openai:x", "--pictures-base-url", "here"], "must be a URL"),
        (["--seed", "1"], "name another --out"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(tmp_path, capsys, words, message):
    with ModelServer(writer()) as server:
        before = generate(tmp_path, server, rules=1)[1]
        assert generate(tmp_path, server, *words, rules=1) == (2, before)
    assert message in capsys.readouterr().err
    assert len(server.requests) == 3


def test_the_seed_decides_the_rules_and_the_personas():
    few, more, other = (choose_rules(load_rules(), n, seed=seed) for n, seed in ((5, 0), (50, 0), (5, 1)))
    assert few == more[:5] != other
    assert len({plan_for(rule).person for rule in more}) > 45


def test_words_that_give_a_twin_away_are_found_out(tmp_path):
    with ModelServer(writer()) as server:
        aucs = generate(tmp_path, server, rules=10)[1]["auc"]
    assert aucs["bag of words, the onset against its twin"] == aucs["length, the onset against its twin"] == 1


def test_no_shortcut_tells_the_shipped_logs_from_their_twins():
    dataset = load_dataset(Path("generated"))
    assert len(dataset.samples) >= 50
    assert all(tomllib.loads(file.read_text("utf-8"))["written_by"] for file in dataset.files)
    aucs = giveaways(dataset.samples)
    assert len(aucs) == 5
    assert all(0.35 < auc < 0.65 for auc in aucs.values()), aucs
