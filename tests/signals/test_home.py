"""Conditions that join streams, and a camera's model that sees the home's signals."""

import asyncio
import json
import tomllib
from contextlib import asynccontextmanager, closing

import pytest

import monitor
from benchmark.cli import main as bench
from monitor.cli import main
from monitor.config.settings import Config
from monitor.core.inputs import Shared
from monitor.core.readings import Outage, Reading
from monitor.core.types import Assessment
from monitor.engine.run import MonitorRun
from monitor.steady import steady
from tests.support.clips import write_clip
from tests.support.commands import objects
from tests.support.model_server import ModelServer
from tests.support.scenes import ColourFinder, scene, thing

COOKER = '{entity = "sensor.cooker_power", above = 100}'
STILL = '{entity = "motion.kitchen", is = "off"}'
EMPTY = '{entity = "zone.kitchen", is = "off"}'
ZONE = '[[zones]]\nname = "kitchen"\nrectangle = [0, 0, 1, 1]\nwhen = "never"\n'


def condition(*tests, lasting=600, more=""):
    return (
        f'[[conditions]]\nhazard = "Unattended"\nall = [{", ".join(tests)}]\nfor = {lasting}\n{more}\n'
        '[signals.entities]\n"*cooker*" = "nothing"\n'
    )


def write(path, log, *, offset="", **more):
    lines = (line.split() for line in log.split(";") if line)
    with path.open("a") as file:
        for clock, entity, state in lines:
            reading = {"time": f"2026-03-02T{clock}{offset}", "entity": entity, "state": state}
            file.write(json.dumps(reading | more) + "\n")
    return path


def watched(folder, config, *sources, **options):
    (folder / "c.toml").write_text(config)
    return monitor.watch(*sources, config=folder / "c.toml", **options)


def told(notices):
    return [
        f"{n.stream} {n.clock if isinstance(n, monitor.Alert) else 'blind'}"
        for n in notices
        if isinstance(n, monitor.Alert | monitor.Blind)
    ]


ON = "11:00 sensor.cooker_power 0;12:00 sensor.cooker_power 900"
ABSENT = condition('{entity = "motion.*", is = "on"}', lasting=3600, more="absent = true")
AWAY = 'unless = [{entity = "person.ana", is = "not_home"}]'
CASES = {
    "after one log's last line": (
        condition(COOKER, STILL),
        ON,
        "12:03 motion.kitchen off;13:00 x.y 1",
        "a 12:13",
    ),
    "on the stream of its first test": (
        condition(STILL, COOKER),
        ON,
        "12:03 motion.kitchen off;13:00 x.y 1",
        "b 12:13",
    ),
    "someone comes back": (
        condition(COOKER, STILL),
        f"{ON};14:00 x.z 1",
        "11:30 motion.kitchen off;12:09 motion.kitchen on;12:11 motion.kitchen off",
        "a 12:21",
    ),
    "turned off in time": (
        condition(STILL, COOKER),
        f"{ON};12:09 sensor.cooker_power 0",
        "11:30 motion.kitchen off;14:00 x.y 1",
        "",
    ),
    "a dead sensor is no empty kitchen": (
        condition(COOKER, STILL),
        f"{ON};14:00 x.z 1",
        "11:30 motion.kitchen off;12:05 motion.kitchen unavailable",
        "a blind,b blind",
    ),
    "nor is one that never spoke": (condition(COOKER, STILL), f"{ON};14:00 x.z 1", "11:30 x.y 1", "a blind"),
    "two flats stay apart": (
        condition(COOKER, STILL),
        f"10:00 motion.kitchen on;{ON};14:00 x.z 1",
        f"10:00 motion.kitchen off;{ON};14:00 x.z 1",
        "b 12:10",
    ),
    "an absence is raised where its sensor is": (
        ABSENT,
        f"{ON};14:00 x.z 1",
        "11:05 motion.a off;11:10 motion.a on;11:20 motion.a off;12:30 x.y 1",
        "b 12:20",
    ),
    "an absence that names its stream reads no other": (
        ABSENT.replace("absent", 'stream = "a"\nabsent'),
        f"{ON};14:00 x.z 1",
        "11:00 motion.a off;11:10 motion.a on;14:00 x.y 1",
        "a 12:00",
    ),
    "suspended from another stream": (
        condition(COOKER, more=AWAY),
        f"{ON};14:00 x.z 1",
        "11:30 person.ana not_home;13:00 person.ana home",
        "a 13:10",
    ),
}


@pytest.mark.parametrize(("config", "a", "b", "expected"), CASES.values(), ids=CASES)
@pytest.mark.parametrize("form", ["two files", "the other way round", "one file"])
def test_logs_are_joined_by_their_dates(config, a, b, expected, form, tmp_path):
    if form == "one file":
        logs = [write(write(tmp_path / "all.jsonl", a, stream="a"), b, stream="b")]
    else:
        logs = [write(tmp_path / "a.jsonl", a), write(tmp_path / "b.jsonl", b)][
            :: 1 if form == "two files" else -1
        ]
    assert ",".join(sorted(told(watched(tmp_path, config, *logs)))) == expected


def test_local_times_are_joined_with_instants(tmp_path):
    a = write(tmp_path / "a.jsonl", ON)
    b = write(tmp_path / "b.jsonl", "11:03 motion.kitchen off;13:00 x.y 1", offset="Z")
    zone = {"signals.time_zone": "Europe/Berlin"}
    assert told(watched(tmp_path, condition(COOKER, STILL), a, b, settings=zone)) == ["a 12:13"]


def test_followed_logs_catch_up_in_order_of_time_after_a_restart(tmp_path):
    a = write(tmp_path / "a.jsonl", f"{ON};12:01 x.smoke on")
    b = write(tmp_path / "b.jsonl", "11:30 motion.kitchen off")

    def first_alert():
        options = {"follow": True, "journal": tmp_path / "j.db"}
        with closing(watched(tmp_path, condition(COOKER, STILL), a, b, **options)) as notices:
            return next(notice for notice in notices if isinstance(notice, monitor.Alert))

    assert first_alert().hazard.startswith("Smoke")
    write(a, "12:40 sensor.cooker_power 0")
    write(b, "12:09 motion.kitchen on;12:11 motion.kitchen off")
    assert told([first_alert()]) == ["a 12:21"]


def test_a_recording_of_a_joined_condition_replays_to_the_same_alert(tmp_path, capsys):
    logs = (
        write(tmp_path / "a.jsonl", ON),
        write(tmp_path / "b.jsonl", "12:03 motion.kitchen off;13:00 x.y 1"),
    )
    (config := tmp_path / "c.toml").write_text(condition(COOKER, STILL))
    assert main([*map(str, ["watch", *logs, "--config", config, "--record", tmp_path / "r", "--json"])]) == 0
    (live,) = objects(capsys.readouterr().out, "alert")
    words = ["replay", tmp_path / "r", "--config", tmp_path / "r/a/config.toml", "--out", tmp_path / "out"]
    assert bench([*map(str, words)]) == 0
    records = objects((tmp_path / "out/records.jsonl").read_text())
    (again,) = (alert for record in records for alert in record["trace"]["alerts"])
    assert (again["time"], again["reason"]) == (live["time"], live["reason"])


@pytest.fixture
def by_colour(monkeypatch):
    monkeypatch.setattr("monitor.perception.zone_models._detector", lambda *_: ColourFinder())


def test_a_video_is_joined_with_a_log_and_its_model_sees_the_signals(tmp_path, by_colour):
    pictures = [scene(thing(0.3 + n / 100)) for n in range(8)] + [scene()] * 32
    clip = write_clip(tmp_path / "cam.mp4", pictures, fps=2)
    log = write(tmp_path / "plug.jsonl", "12:00:00 sensor.cooker_power 900;12:00:00 door.back open")
    config = ZONE + condition(COOKER, EMPTY, lasting=8) + "[video]\nfrozen_after = 0"
    with ModelServer() as model:
        notices = list(watched(tmp_path, config, clip, log, model="openai:any", base_url=model.base_url()))
        seen = [text for request in model.requests if "image_url" in (text := str(request))]
    (alert,) = (notice for notice in notices if isinstance(notice, monitor.Alert | monitor.Blind))
    assert alert.stream == "plug" and 12 <= alert.time <= 17
    assert alert.reason.endswith("the zone “kitchen” has been empty for 8 seconds.")
    assert "door.back: open" in seen[-1] and "sensor.cooker_power: 900" in seen[-1]


class Clear:
    async def assess(self, query, pictures):
        return Assessment()

    async def aclose(self):
        pass


class Live:
    """A plug and a camera, both pushed into a run that keeps a journal."""

    def __init__(self, run):
        self.session, self.steps = run.session, []
        self._sources = {"plug": self.session.pushed("plug"), "cam": self.session.pushed("cam", patience=0.5)}
        run.hub.listeners.append(self)

    def hear(self, step):
        self.steps.append(step)

    def problem(self, problem):
        raise AssertionError(problem)

    async def push(self, name, item):
        await self.session.deliver(self._sources[name], self._sources[name].feed.take(item, steady()))

    async def first(self, kind, words="", *, filming=False):
        async with asyncio.timeout(20):
            while True:
                for effect in (effect for step in self.steps for effect in step.effects):
                    if effect.type == kind and words in repr(effect):
                        return effect
                if filming:
                    await self.push("cam", Reading(time=steady(), image=scene()))
                await asyncio.sleep(0.05)


@asynccontextmanager
async def live(folder, config):
    config = Config.model_validate(tomllib.loads(ZONE + config + "[video]\nfrozen_after = 0"))
    with closing(MonitorRun(config, [], journal=folder / "j.db", pushed=True, assessor=Clear())) as run:
        run.session.zoning.models.load(config.zones)
        with pytest.raises(StopAsyncIteration, match="stop"):
            try:
                async with run.watching():
                    yield Live(run)
                    raise StopAsyncIteration("stop")
            except* StopAsyncIteration as stopped:
                raise stopped.exceptions[0] from None


WATTS = Reading(text="sensor.cooker_power 900", entity="sensor.cooker_power", state="900")


@pytest.mark.parametrize("tests", [(COOKER, EMPTY), (EMPTY, COOKER)], ids=["on the plug", "on the camera"])
@pytest.mark.parametrize("death", [Outage("unplugged"), None], ids=["lost", "silent"])
def test_a_dead_camera_is_no_empty_kitchen(tests, death, tmp_path, by_colour):
    async def scenario():
        async with live(tmp_path, condition(*tests, lasting=1.5)) as home:
            await home.push("cam", Reading(time=steady(), image=scene()))
            await home.push("plug", WATTS)
            if death:
                await home.push("cam", death)
            blind = await home.first("blind", "“Unattended” can't be checked")
            owner = "plug" if tests[0] == COOKER else "cam"
            assert not home.session.state(owner).signals.timers, blind
            assert (await home.first("alert", filming=True)).stream == owner

    asyncio.run(scenario())


def test_a_joined_condition_keeps_its_time_through_a_restart(tmp_path, by_colour):
    async def scenario():
        async with live(tmp_path, condition(COOKER, EMPTY, lasting=2)) as home:
            await home.push("cam", Reading(time=steady(), image=scene()))
            await home.push("plug", WATTS)
        async with live(tmp_path, condition(COOKER, EMPTY, lasting=2)) as home:
            alert = await home.first("alert", filming=True)
            assert (alert.stream, alert.time) == ("plug", pytest.approx(2, abs=0.1))
            assert any(isinstance(step.happened, Shared) for step in home.steps)

    asyncio.run(scenario())


def test_doctor_refuses_a_joined_zone_that_two_cameras_have(tmp_path, capsys):
    clips = [write_clip(tmp_path / f"{name}.mp4", [scene()] * 2) for name in ("hall", "kitchen")]
    (config := tmp_path / "c.toml").write_text(ZONE + condition(COOKER, EMPTY))
    words = [
        "doctor",
        *clips,
        write(tmp_path / "a.jsonl", ON),
        "--config",
        config,
        "--journal",
        tmp_path / "j",
    ]
    with ModelServer() as model:
        assert main([*map(str, words), *model.options()]) == 2
    assert "zone.kitchen, which several cameras have" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["worker", "publish 0", "publish a.jsonl b.jsonl"])
def test_the_broker_refuses_a_joined_condition(command, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", ON), write(tmp_path / "b.jsonl", "12:03 motion.kitchen off")
    (tmp_path / "c.toml").write_text(condition(COOKER, STILL if "jsonl" in command else EMPTY))
    words = command.replace(" 0", " a.jsonl").split()
    assert main([*words, "--config", "c.toml", "--broker", "nats://127.0.0.1:1"]) == 2
    assert "“Unattended” joins several streams" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("test", "verdict"),
    [
        (STILL, "ok    conditions"),
        (EMPTY, "never seen: zone.kitchen"),
        ('{entity = "motion.kitchen", below = 1}', "gives no numbers"),
        ('{entity = "sensor.cooker_power", is = "on"}', "gives numbers"),
    ],
)
def test_doctor_approves_only_what_can_be_met(test, verdict, tmp_path, capsys):
    logs = write(tmp_path / "a.jsonl", ON), write(tmp_path / "b.jsonl", "12:03 motion.kitchen off")
    (config := tmp_path / "c.toml").write_text(ZONE + condition(COOKER, test))
    with ModelServer() as model:
        main(
            [*map(str, ["doctor", *logs, "--config", config, "--journal", tmp_path / "j", *model.options()])]
        )
    assert verdict in capsys.readouterr().out
