"""A followed log goes on from any of its positions, whatever became of its files meanwhile."""

import gzip
import itertools
import json
import os
import random
import shutil
from threading import Event

import pytest

from monitor.core.readings import BadInput, CaughtUp, Outage, Reading
from monitor.sources.base import Resumable
from monitor.sources.logs import LogFile, LogSettings, parse_text
from monitor.sources.logs.parser import Parser


def clock(n):
    return f"{(22 + n // 3) % 24:02}:{n % 3 * 20:02}"  # Passes midnight, which only the calendar remembers.


def event(n):
    return json.dumps({"time": clock(n), "text": f"café {n}"})


FORMS = {
    "bare": ("", lambda n: f"café {n}\n"),
    "lines": ("", lambda n: f"{clock(n)} café {n}\r\n" if n % 5 else "25:61 bad\r\n"),
    "table": ("time;text\n", lambda n: f'{clock(n)};"café\n{n}"\n'),
    "json lines": ("", lambda n: event(n) + "\n"),
    "array": ("[\n", lambda n: f"{event(n)}, {event(n)},\n{event(n)[:-1]}\n}},\n"),
    "diary": ("", lambda n: f"[Time] {clock(n)} [Location] Hall\n[Behavior] Café {n}. [LOG END]\n"),
}


class Log:
    """A log and its rotation. Times are set, since a file system's clock is too coarse for a test's pace."""

    def __init__(self, folder, encoding="utf-8"):
        self.path, self.encoding, self.ticks = folder / "kitchen.log", encoding, itertools.count(10**9)
        self.write("")

    def write(self, text):
        with self.path.open("a", encoding=self.encoding, newline="") as file:
            file.write(text)
        self.touch(self.path)

    def touch(self, path):
        os.utime(path, (tick := next(self.ticks), tick))

    def old(self, number):
        return self.path.with_name(f"kitchen.log.{number}")

    def rotate(self, how="rename"):
        for old in sorted(self.path.parent.glob("kitchen.log.*"), key=lambda p: -int(p.name.split(".")[2])):
            _, _, number, *packed = old.name.split(".")
            old.rename(self.old(".".join([str(int(number) + 1), *packed])))
        if how == "copy":
            self.touch(shutil.copy(self.path, self.old(1)))
            self.path.write_bytes(b"")
        elif how == "gzip":
            self.old("1.gz").write_bytes(gzip.compress(self.path.read_bytes()))
            shutil.copystat(self.path, self.old("1.gz"))
            self.path.unlink()
        else:
            self.path.rename(self.old(1))
        self.write("")

    def save_again(self):
        shutil.copy(self.path, self.path.with_name("new")).replace(self.path)
        self.touch(self.path)

    def follow(self, position=None):
        source = LogFile(self.path, LogSettings(), follow=True)
        if position:
            source.resume(position)
        return source.read(Event())

    def run(self, position=None):
        """What a new process gives, up to and with its CaughtUp."""
        items = []
        for item in self.follow(position):
            items.append(item)
            if isinstance(item, CaughtUp):
                break
        return items


def said(items):
    return [item if isinstance(item, Reading) else item.cause for item in items if item != CaughtUp()]


def texts(items):
    return [item.text if isinstance(item, Reading) else "lost" in item.cause for item in items[:-1]]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(15))
def test_any_kills_and_rotations_give_the_items_of_an_undisturbed_run(tmp_path, form, seed):
    chance, (header, entry) = random.Random(seed), FORMS[form]
    log = Log(tmp_path, chance.choice(["utf-8", "utf-8", "utf-16", "cp1252"]))
    log.write(header + entry(1))
    given = log.run()[:1]
    for n in range(2, 40):
        log.write(entry(n))
        if chance.random() < 0.3:
            log.rotate(chance.choice(["rename", "copy", "gzip"]))
            log.write(header if form == "table" and chance.random() < 0.5 else "")
        elif chance.random() < 0.1:
            log.save_again()
        if chance.random() < 0.4:
            items = log.run(given[-1].position)
            given += items[: chance.randint(0, len(items))]
    given += log.run(given[-1].position)
    assert said(given) == said(parse_text(header + "".join(map(entry, range(1, 40)))))
    assert max(len(item.position) for item in given) < 1000


def test_only_a_followed_file_is_resumable(tmp_path):
    path = Log(tmp_path).path
    assert isinstance(LogFile(path, LogSettings(), follow=True), Resumable)
    assert not isinstance(LogFile(path, LogSettings()), Resumable)


@pytest.mark.parametrize(
    ("gone", "expected"), [(1, ["b", "c", True, "e"]), (2, ["b", True, "d", "e"]), (3, [True, "c", "d", "e"])]
)
def test_a_rotated_file_that_is_gone_is_reported_once(tmp_path, gone, expected):
    log = Log(tmp_path)
    log.write("a\n")
    position = log.run()[-1].position
    for text in "bcd":
        log.write(text + "\n")
        log.rotate()
    log.write("e\n")
    log.old(gone).unlink()
    items = log.run(position)
    assert texts(items) == expected
    for at, item in enumerate(items):
        assert said(log.run(item.position)) == said(items[at + 1 :])


def test_other_logs_and_backups_beside_it_are_not_read(tmp_path):
    log = Log(tmp_path)
    log.write("a\nb\n")
    position = log.run()[-1].position
    log.write("c\n")
    for name in ("kitchen.log.1", "kitchen.log~"):
        log.touch(shutil.copy(log.path, tmp_path / name))
    (tmp_path / "kitchen-2.log").write_text("another\n")
    log.write("d\n")
    assert texts(log.run(position)) == ["c", "d"]


def test_a_new_file_that_says_the_same_as_the_rotated_one_is_read(tmp_path):
    log = Log(tmp_path)
    log.write("door opens\n")
    position = log.run()[-1].position
    log.rotate()
    log.write("door opens\n")
    assert texts(log.run(position)) == ["door opens"]


def test_a_damaged_archive_or_position_is_reported(tmp_path):
    log = Log(tmp_path)
    log.write("a\n")
    position = log.run()[-1].position
    log.rotate()
    log.write("b\n")
    log.rotate("gzip")
    log.old("1.gz").write_bytes(b"not an archive")
    log.write("c\n")
    assert texts(log.run(position)) == [True, "c"]
    assert texts(log.run("{}")) == [True, "c"]


def test_rotations_and_saves_under_a_running_follower(tmp_path):
    log = Log(tmp_path)
    items = log.follow()
    assert next(items) == CaughtUp()
    for n, change in enumerate(["copy", "rename", "gzip", None, "copy", "copy", None, "rename"]):
        log.write(f"a{n}\n")
        log.rotate(change) if change else log.save_again()
        log.write(f"b{n}\n")
        assert [next(items).text, next(items).text] == [f"a{n}", f"b{n}"]


def test_it_catches_up_again_after_an_outage(tmp_path):
    log = Log(tmp_path)
    log.path.unlink()
    items = log.follow()
    assert isinstance(next(items), Outage)
    log.write("a\n")
    assert [next(items), next(items)] == [Reading(text="a"), CaughtUp()]


def test_a_last_line_with_no_ending_is_given_once_after_a_quiet_spell(tmp_path):
    log = Log(tmp_path)
    log.write("a\nGas leak")
    *_, last = itertools.islice(log.follow(), 3)
    assert last.text == "Gas leak"
    log.write("\nb\n")
    assert texts(log.run(last.position)) == ["b"]


@pytest.mark.parametrize("start", [b'time,text\n1,"Gas leak\n', b'[\n{"text": "Gas leak",\n'])
def test_what_is_left_open_is_reported_after_a_quiet_spell(start):
    parser = Parser(LogSettings())
    assert [*parser.feed(start), *parser.idle(1)] == []
    (item,) = parser.idle(3)
    assert isinstance(item, BadInput) and item.place == "line 2"


def test_a_line_that_grows_after_it_was_given_is_given_whole():
    parser = Parser(LogSettings())
    items = [*parser.feed(b"Gas le"), *parser.idle(3), *parser.idle(4), *parser.feed(b"ak\n")]
    assert [item.text for item in items] == ["Gas le", "Gas leak"]
