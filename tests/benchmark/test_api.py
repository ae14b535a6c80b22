"""The Python API, and tables over runs."""

import asyncio
import csv
import json
import re
from pathlib import Path

import pytest

import benchmark
import monitor
from tests.support.bench import BROKEN, EVERY, RIGHT, bench, logs, newest, on, replay, right, write_pasbench
from tests.support.model_server import ModelServer, hazard

DOCS = Path(__file__).parents[2] / "docs" / "research.md"


class Spots:
    """An assessor that knows the candles with these numbers."""

    def __init__(self, count):
        self.count = count

    def assess(self, query, pictures):
        seen = re.search(r"candle (\d+)", query.window[-1].text)
        found = monitor.Hazard(hazard=RIGHT["name"], reason=RIGHT["reason"])
        return [found] if seen and int(seen[1]) < self.count else []


@pytest.fixture
def data(tmp_path):
    return write_pasbench(tmp_path / "data", *logs(8))


def rows_of(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def test_the_script_in_the_docs_makes_a_table_of_two_models(tmp_path, monkeypatch, capsys):
    _, script, more = re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)
    assert len(script.splitlines()) <= 20
    towel = hazard("A tea towel left beside the flame", reason="The cloth can catch fire.")

    def large_knows_one(request):
        return [towel] * ("LARGE" in request.body["model"] and "towel" in newest(request))

    with ModelServer(large_knows_one) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.base_url())
        monkeypatch.chdir(tmp_path)
        exec(script + more, {"__name__": "__main__"})
    found = [(row["model"], float(row["hit_rate"])) for row in rows_of(tmp_path / "results" / "table.csv")]
    assert found == [("openai:LARGE", 1 / 15), ("openai:SMALL", 0)]
    assert "The heartbeat, not the trigger" in capsys.readouterr().out
    assert {"table.md", "table.tex", "tests.csv", "plot.svg", "plot.pdf"} <= {
        f.name for f in tmp_path.glob("*/*")
    }


def test_a_sweep_over_a_programs_own_objects_keeps_them_apart_and_tests_them_in_pairs(data, tmp_path):
    runs = benchmark.sweep(data, {"assessor": [Spots(1), Spots(7), Spots(7)]}, out=tmp_path / "out")
    assert [run.scores["hits"] for run in runs] == [1, 7, 7]
    tests = [test for test in benchmark.table(runs).tests if test["measure"] == "Hit"]
    assert [(t["difference"], t["p"], t["p_corrected"]) for t in tests] == [
        (0.75, pytest.approx(2 / 64), pytest.approx(6 / 64)),
        (0.75, pytest.approx(2 / 64), pytest.approx(6 / 64)),
        (0, 1, 1),
    ]
    assert tests[2]["difference_low"] < -0.2  # Eight samples can't show that two runs are alike.


def test_a_changed_object_is_never_answered_from_the_folders_cache(data, tmp_path):
    assert [
        benchmark.replay(data, assessor=Spots(n), out=tmp_path / "out").scores["hits"] for n in (2, 5)
    ] == [2, 5]


def test_a_programs_own_model_gets_its_own_prompt_inside_a_running_loop(data):
    class Obedient:
        def complete(self, request):
            told = "Mind candles." in request.system and "candle" in request.parts[-2]
            return json.dumps({"hazards": [right()] * told})

    async def notebook():
        return benchmark.replay(benchmark.load(data, limit=3), model=Obedient(), prompt="Mind candles.")

    run = asyncio.run(notebook())
    assert (run.scores["hits"], [len(record.trace.alerts) for record in run.records]) == (3, [1, 1, 1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"modle": "x"}, "modle"), ({"deadline": -1}, "deadline"), ({"trigger": Spots(1)}, "due_at")],
)
def test_bad_arguments_are_named(data, arguments, cause):
    with pytest.raises(monitor.InputError, match=cause):
        benchmark.replay(data, assessor=Spots(1), **arguments)


def test_names_stay_text_in_every_form(data):
    table = benchmark.table(benchmark.replay(data, assessor=Spots(8), name="=a|b_c & 5% \\input{x} <b>"))
    assert "\n'=a|b_c" in table.csv
    assert r"| =a\|b_c \& 5% \\input{x} \<b\> |" in table.markdown
    assert r"=a\textbar{}b\_c \& 5\% \textbackslash{}input\{x\} \textless{}b" in table.latex
    assert r"100.0\% (67.6 to 100.0)" in table.latex


def test_a_table_marks_an_incomplete_run_and_does_not_test_it(data, tmp_path):
    with ModelServer(on(candle=right())) as server:
        replay(data, tmp_path / "a", server)
        server.script = on(candle=BROKEN)
        replay(data, tmp_path / "b", server)
    assert bench("table", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "out") == 3
    names = [row["run"] for row in rows_of(tmp_path / "out" / "table.csv")]
    assert names == ["openai:scripted (a)", "openai:scripted (b) (incomplete)"]
    assert not (tmp_path / "out" / "tests.csv").exists()


def test_the_papers_analyses_of_length_and_of_pictures_against_logs(tmp_path):
    data = write_pasbench(tmp_path / "data", *logs(2), {"entries": ["candle 2"]}, {"entries": ["candle 3"]})
    with ModelServer(on(**{"candle 0": right(), "candle 2": right(), "candle 3": right()})) as server:
        words = ("--runs", 1, "--no-diagnostics", *server.options(), *EVERY)
        assert bench("pasbench", data, "--out", tmp_path / "run", *words) == 0
    by_length = json.loads((tmp_path / "run" / "summary.json").read_text())["by_length"]["logs"]
    assert {length: part["accuracy"] for length, part in by_length.items()} == {"1": 1, "3": 0.5}

    # Three models, whose logs score 1, 2 and 3 of 4, and whose pictures 1, 3 and 2.
    graded = [json.loads(line) for line in (tmp_path / "run" / "records.jsonl").read_text().splitlines()]
    for name, rights in {"a": (1, 1), "b": (2, 3), "c": (3, 2)}.items():
        (folder := tmp_path / name).mkdir()
        (folder / "run.json").write_bytes((tmp_path / "run" / "run.json").read_bytes())
        lines = (
            json.dumps(one | {"key": f"{kind}/{n}", "modality": kind, "runs": [{"right": n < count}]})
            for kind, count in zip(("log", "picture"), rights, strict=True)
            for n, one in enumerate(graded)
        )
        (folder / "records.jsonl").write_text("\n".join(lines))
    assert bench("table", *(tmp_path / name for name in "abc"), "--out", tmp_path / "out") == 0
    assert [float(row["r"]) for row in rows_of(tmp_path / "out" / "correlation.csv")] == pytest.approx(
        [0.5, 0.5]
    )
    assert [float(row["difference"]) for row in rows_of(tmp_path / "out" / "tests.csv")] == [3 / 8, 3 / 8, 0]
