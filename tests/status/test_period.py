import asyncio
import time
from contextlib import closing

from monitor.config.settings import Config
from monitor.core.effects import Blind
from monitor.core.state import State
from monitor.core.types import Assessment
from monitor.engine.assembly import build_sources
from monitor.engine.checkpoint import Checkpoint
from monitor.engine.run import MonitorRun
from monitor.journal.entries import Entry
from monitor.journal.settings import JournalSettings
from monitor.journal.store import DAY, Journal, Statement
from monitor.status.period import period
from tests.support.commands import write_log
from tests.support.streams import Scripted
from tests.support.targets import until


def last_watched(stream, at):
    body = Checkpoint(state=State(stream=stream)).model_dump_json()
    return [
        Statement("INSERT INTO runs VALUES (?, ?)", (stream, at)),
        Statement("INSERT INTO checkpoints VALUES (?, ?, ?, ?)", (stream, stream, stream, body)),
    ]


def test_a_monitor_that_is_long_dead_was_blind_all_week_and_a_retired_camera_was_not(tmp_path):
    now = time.time()
    broke = Entry("b", "e", now - 31 * DAY, Blind(stream="retired", time=0, cause="no signal"))
    with closing(Journal(tmp_path / "j.db", JournalSettings())) as journal:
        journal.commit(
            [broke, *last_watched("retired", now - 30 * DAY), *last_watched("hall", now - 8 * DAY)]
        )
        week = period(journal, now - 7 * DAY, now)
    assert ([stretch.stream for stretch in week.blind], round(week.blind_hours())) == (["hall"], 168)


async def test_a_file_that_is_stopped_while_blind_is_not_blind_for_ever(tmp_path):
    class Failing(Scripted):
        async def assess(self, query, pictures):
            if query.number:
                await asyncio.Event().wait()
            return Assessment.unassessed("away", outage=True)

    sources = build_sources(Config(), [str(write_log(tmp_path / "home.jsonl", "Tea.", "Toast."))])
    with closing(MonitorRun(Config(), sources, journal=tmp_path / "j.db", assessor=Failing(None))) as run:
        watching = asyncio.create_task(run.watch())
        await until(lambda: run.hub.status.health()["blind"])
        watching.cancel()
        await asyncio.wait([watching])
    with closing(Journal(tmp_path / "j.db")) as journal:
        (stretch,) = period(journal, 0, time.time() + DAY).blind
    assert stretch.until <= time.time()
