import asyncio
import json
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from benchmark.cli import main as bench
from benchmark.datasets import load_dataset
from monitor.config.settings import Config, load_config
from monitor.core.errors import InputError
from monitor.core.inputs import Lost, Observed, Replied, Silence, Tick, Tune
from monitor.core.state import State
from monitor.core.types import Assessment, Hazard, Observation
from monitor.engine.assembly import build_watcher
from monitor.engine.executor import Executor
from monitor.engine.retracing import window_settings_digest
from monitor.engine.run import MonitorRun
from monitor.recording.scenario import Label, Scenario
from monitor.tomlfile import read_toml
from tests.support.model_server import ModelServer, hazard
from tests.support.streams import Scripted
from tests.support.targets import Told

CONFIG = Config(trigger={"kind": "every"})


@contextmanager
def recording(folder, config=CONFIG):
    """The hub of a run that records, with what the user was told as `hub.told`."""
    with closing(MonitorRun(config, [], record=folder, assessor=Scripted(None))) as run:
        run.hub.told = Told()
        run.hub.listeners.append(run.hub.told)
        yield run.hub


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "recording"


class Stream:
    """A real Watcher, whose replies the test gives."""

    def __init__(self, hub, name="kitchen", **state):
        self._executor = Executor(build_watcher(CONFIG), None, State(stream=name, **state), hub.publish)
        self.feed, self._name, self._count = self._executor.feed, name, 0

    def see(self, text, *hazards):
        index, self._count = self._count, self._count + 1
        self.feed(
            Observed(observation=Observation(stream=self._name, index=index, time=10 * index, text=text))
        )
        self.feed(Replied(time=10 * index + 2, number=index, assessment=Assessment(hazards=hazards)))


def lines(folder):
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def test_marks_become_labels_at_once(folder):
    oil = Hazard(hazard="Oil is smoking", reason="It may ignite.", severity="critical", evidence=(0, 1))

    def labels():
        scenario = Scenario.model_validate(read_toml(folder / "kitchen" / "scenario.toml"))
        return scenario.hazards, scenario.other_hazards

    with recording(folder) as hub:
        stream = Stream(hub)
        stream.see("The pan is put on.")
        stream.see("It smokes.", oil)
        stream.see("It still smokes.", oil.model_copy(update={"repeats": 0}))
        stream.see("A toy knife.", Hazard(hazard="A child holds a blade"))
        stream.see("A puddle.", Hazard(hazard="Wet floor by the door"))
        real, false, _ = hub.status.cards
        assert labels() == ((), (1, 2, 3, 4))
        hub.mark(real, "acknowledged")
        hub.mark(false, "false_alarm")
        words = {"act": oil.hazard, "reason": oil.reason, "severity": "critical"}
        assert labels() == ((Label(onset=1, until=2, within=7, needs=(0,), **words),), (4,))
        hub.mark(false, None)
    [sample] = load_dataset(folder).samples
    assert ([target.onset for target in sample.targets], sample.other_hazards) == ([1], (3, 4))


def test_all_that_steers_a_stream_is_kept_in_order(folder):
    steering = [Silence(time=3, seconds=60), Tune(time=4, threshold=None), Tick(time=9)]
    with recording(folder) as hub:
        stream = Stream(hub, patience=5)
        stream.feed(Lost(time=0, cause="not yet there"))
        stream.see("Hello.")
        for happened in steering:
            stream.feed(happened)
    kept = lines(folder / "kitchen")
    assert [line["type"] for line in kept[:3]] == ["lost", "event", "latency"]
    assert kept[3:] == [happened.model_dump() for happened in steering]
    assert load_dataset(folder).samples[0].patience == 5


def test_no_recording_is_overwritten_and_no_name_leads_out_of_the_folder(folder):
    for name, text in [("kitchen", "First."), ("kitchen", "Second."), ("../kitchen", "Third.")]:
        with recording(folder) as hub:
            Stream(hub, name).see(text)
            Stream(hub, "never seen").feed(Lost(time=0, cause="no camera"))
    first_lines = {path.name: lines(path)[0]["text"] for path in folder.iterdir()}
    assert first_lines == {"kitchen": "First.", "kitchen-2": "Second.", "___kitchen": "Third."}


def test_the_saved_config_cuts_alike_and_holds_no_secret(folder):
    config = Config(
        model={"name": "openai:m", "base_url": "http://ann:hunter2@localhost:1/v1?key=hunter2"},
        assessor={"rules_file": "rules.jsonl"},
        notify=[{"kind": "webhook", "url": "http://localhost:1/hunter2", "secret": "hunter2"}],
        web={"token": "hunter2" * 5},
    )
    with recording(folder, config) as hub:
        Stream(hub).see("Hello.")
    assert not any(b"hunter2" in path.read_bytes() for path in folder.glob("*/*"))
    saved = load_config(folder / "kitchen" / "config.toml")
    assert saved.model.base_url == "http://localhost:1/v1"
    assert saved.assessor.rules_file == Path("rules.jsonl").absolute()
    assert window_settings_digest(build_watcher(saved)) == load_dataset(folder).samples[0].window_settings
    assert window_settings_digest(build_watcher(saved)) != window_settings_digest(build_watcher(CONFIG))


def test_a_full_disk_is_reported_once_and_the_watch_goes_on(folder):
    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full to stand for a full disk")
    with recording(folder) as hub:
        stream = Stream(hub)
        stream.see("Recorded.")
        (events := folder / "kitchen" / "events.jsonl").unlink()
        events.symlink_to("/dev/full")
        stream.see("Not recorded.")
        stream.see("It smokes.", Hazard(hazard="Oil is smoking"))
    assert hub.told == [
        f"recording {folder}: kitchen is watched but no longer recorded: No space left on device"
    ]
    assert (hub.status.summary().alerts, hub.status.problem_count) == (1, 1)


def test_a_folder_that_cannot_be_written_is_refused_at_once(folder):
    folder.write_text("a file")
    with pytest.raises(InputError, match="can't record to"), recording(folder):
        pytest.fail("it started")


async def test_sweep_scores_other_policies_on_the_marks(folder, tmp_path):
    with recording(folder) as hub:
        stream = Stream(hub)
        stream.see("The pan is put on.")
        stream.see("It smokes.", Hazard(hazard="Oil is smoking"))
        hub.mark(next(iter(hub.status.cards)), "acknowledged")
    study = tmp_path / "study.toml"
    study.write_text('[[grid]]\nname = "gap"\ntrigger.kind = "interval"\ntrigger.seconds = [5, 600]\n')
    with ModelServer(lambda request: [hazard()] if "It smokes." in request.text else []) as model:
        words = ["sweep", study, folder, "--out", tmp_path / "out", "--judge", "none", *model.options()]
        assert await asyncio.to_thread(bench, list(map(str, words))) == 0
    points = json.loads((tmp_path / "out" / "summary.json").read_text())["points"]
    assert [point["timely_rate"] for point in points] == [1, 0]
