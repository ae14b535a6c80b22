import sqlite3
import time
from contextlib import closing

import pytest

from monitor.core.errors import InputError
from monitor.core.watcher import Watcher
from monitor.journal.entries import Entry, fact_of
from monitor.journal.settings import JournalSettings
from monitor.journal.store import DAY, Journal
from tests.support.commands import objects, run
from tests.support.streams import CLEAR, event, found, frame, play


def entries(observations, answer, age=0):
    facts = filter(None, map(fact_of, play(Watcher(), observations, lambda query: answer)))
    made = [Entry(getattr(fact, "id", fact.type), "e", time.time() - age * DAY, fact) for fact in facts]
    for entry in made:
        entry.pictures = {"f0": b"evidence picture"} if entry.type == "alert" else {}
    return made


def types(journal):
    return [entry.type for entry in journal.entries(["alert", "assessed"])]


def test_an_alert_is_stored_once_with_its_evidence(tmp_path):
    fire = entries([frame(0)], found("Fire"))
    with closing(Journal(tmp_path / "j.db", JournalSettings())) as journal:
        assert journal.commit(fire) == {}
        assert journal.commit(fire) == {entry.id: entry.id for entry in fire}
    with closing(Journal(tmp_path / "j.db")) as journal:
        assert types(journal) == ["assessed", "alert"]
        assert journal.picture(fire[1].id, "f0") == b"evidence picture"


def test_what_raised_no_alert_is_not_kept(tmp_path):
    with closing(Journal(tmp_path / "j.db", JournalSettings())) as journal:
        journal.commit(entries([event(0, text="a private matter")], CLEAR))
        assert types(journal) == ["assessed"]
    assert b"private matter" not in (tmp_path / "j.db").read_bytes()


@pytest.mark.parametrize(("age", "left"), [(1, ["assessed", "alert"]), (5, ["alert"]), (11, [])])
def test_retention(tmp_path, age, left):
    settings = JournalSettings(retention_days=10)
    with closing(Journal(tmp_path / "j.db", settings)) as journal:
        journal.commit(entries([frame(0)], found("Fire"), age))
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


@pytest.mark.parametrize("damage", ['\'{"type": "al\'', "'{}'", "x'fffe'", "7"])
def test_a_damaged_row_is_reported_and_the_others_are_read(tmp_path, damage):
    with closing(Journal(tmp_path / "j.db", JournalSettings())) as journal:
        journal.commit(entries([event(0)], found("Fire", "Gas leak")))
        with journal.transaction() as db:
            db.execute(f"UPDATE entries SET body = {damage} WHERE body LIKE '%Fire%'")
    done = run("alerts", "--journal", tmp_path / "j.db", "--json")
    assert [alert["hazard"] for alert in objects(done.stdout)] == ["Gas leak"]
    assert (done.returncode, "damaged" in done.stderr) == (2, True)
