import sqlite3
import time
from contextlib import closing

import pytest

from monitor.core.batch import Batch
from monitor.core.errors import InputError
from monitor.core.inputs import Tick
from monitor.core.watcher import Watcher
from monitor.journal.settings import JournalSettings
from monitor.journal.store import DAY, Journal
from tests.support.streams import CLEAR, event, found, frame, only, play


def batch(observations, answer):
    effects = play(Watcher(), observations, lambda query: answer)
    return Batch("s", "e", Tick(time=0), tuple(effects), {"f0": b"evidence picture"})


def types(journal):
    return [entry.type for entry in journal.entries(["alert", "assessed"])]


def test_an_alert_is_stored_once_with_its_evidence(tmp_path):
    fire = batch([frame(0)], found("Fire"))
    with closing(Journal(tmp_path / "j.db", JournalSettings())) as journal:
        assert len(journal.commit(fire)) == 2
        assert journal.commit(fire) == []
    with closing(Journal(tmp_path / "j.db")) as journal:
        assert types(journal) == ["assessed", "alert"]
        assert journal.picture(only("alert", fire.effects)[0].id, "f0") == b"evidence picture"


def test_what_raised_no_alert_is_not_kept(tmp_path):
    with closing(Journal(tmp_path / "j.db", JournalSettings())) as journal:
        journal.commit(batch([event(0, text="a private matter")], CLEAR))
        assert types(journal) == ["assessed"]
    assert b"private matter" not in (tmp_path / "j.db").read_bytes()


@pytest.mark.parametrize(("age", "left"), [(1, ["assessed", "alert"]), (5, ["alert"]), (11, [])])
def test_retention(tmp_path, age, left):
    settings = JournalSettings(retention_days=10)
    with closing(Journal(tmp_path / "j.db", settings)) as journal:
        journal.commit(batch([frame(0)], found("Fire")), now=time.time() - age * DAY)
    with closing(Journal(tmp_path / "j.db", settings)) as journal:
        assert types(journal) == left
    assert (b"evidence picture" in (tmp_path / "j.db").read_bytes()) == bool(left)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (None, "not a database"),
        ("CREATE TABLE t (a)", "other program"),
        ("PRAGMA user_version = 99", "newer"),
    ],
)
def test_any_other_file_is_refused_and_left_alone(tmp_path, statement, cause):
    path = tmp_path / "j.db"
    if statement is None:
        path.write_text("notes of mine\n" * 20)
    else:
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        Journal(path, JournalSettings())
    assert path.read_bytes() == before
