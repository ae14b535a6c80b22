"""Files, followed files and pipes."""

import os
import random
import sys
import tracemalloc
from contextlib import contextmanager
from queue import Queue
from threading import Event, Thread

import pytest

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, CaughtUp, Outage, Reading
from monitor.sources.logs import LogFile, LogSettings, StandardInput

SETTINGS = LogSettings()
ENDED = object()


@contextmanager
def reading(source):
    """Read a source in a thread, and give a function that waits for its next item."""
    items, stop = Queue(), Event()

    def run():
        for item in source.read(stop):
            if not isinstance(item, CaughtUp):
                items.put(item)
        items.put(ENDED)

    thread = Thread(target=run, daemon=True)
    thread.start()
    try:
        yield lambda: items.get(timeout=20)
    finally:
        stop.set()
        thread.join(20)
    assert not thread.is_alive()
    assert list(items.queue) in ([], [ENDED])


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "kitchen.log"


@pytest.fixture
def stdin(monkeypatch):
    """The writing end of a real pipe into standard input."""
    read_end, write_end = os.pipe()
    with os.fdopen(read_end) as reader, os.fdopen(write_end, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", reader)
        yield writer


def test_a_file_is_known_by_its_stem_and_content(path):
    epochs = []
    for text in ("a", "b", "a"):
        path.write_text(text)
        source = LogFile(path, SETTINGS)
        epochs.append(source.epoch)
    assert (source.name, source.live) == ("kitchen", False)
    assert epochs[0] == epochs[2] != epochs[1]


def test_a_missing_file_and_a_folder_are_refused_at_once(path):
    for wrong in (path, path.parent):
        with pytest.raises(InputError, match="can't read"):
            LogFile(wrong, SETTINGS)


@pytest.mark.parametrize("data", [random.Random(0).randbytes(5000), b"PK\x03\x04sheet", bytes(range(9)) * 99])
def test_a_binary_file_is_refused_at_once(path, data):
    path.write_bytes(data)
    with pytest.raises(InputError, match="binary"):
        LogFile(path, SETTINGS)


@pytest.mark.parametrize(
    ("header", "event"),
    [
        ("", "07:15 {}\n"),
        ("time,text\n", "1,{}\n"),
        ("[\n", '{{"text": "{}"}},\n'),
        ("", "[Time] 7:15\n{}.\n"),
    ],
)
def test_memory_does_not_grow_with_the_file(path, header, event):
    peaks = []
    for count in (400, 4000):
        path.write_text(header + event.format("word " * 200) * count)
        source = LogFile(path, SETTINGS)
        tracemalloc.start()
        read = sum(isinstance(item, Reading) for item in source.read(Event()))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert read == count
    assert peaks[1] < 1.2 * peaks[0]


def test_field_report_14_each_whole_line_is_read_once(path):
    path.write_bytes(b"one\ntw")
    with reading(LogFile(path, SETTINGS, follow=True)) as take:
        assert take().text == "one"
        append(path, "o\ncafé".encode()[:-1])
        assert take().text == "two"
        append(path, "é\n".encode()[1:])
        assert take().text == "café"

        path.write_bytes(b"short\n")
        assert take().text == "short"
        path.write_bytes(b"truncated, and longer than before\n")
        assert take().text == "truncated, and longer than before"

        old = path.rename(path.with_suffix(".1"))
        path.touch()
        append(old, b"late, to the old file\nhalf")
        assert take().text == "late, to the old file"
        append(path, b"new\n")
        assert take() == BadInput("line 3", "the log was replaced before this line was finished: 'half'")
        assert take().text == "new"


def test_a_followed_file_may_be_absent_at_first_and_later(path):
    with reading(LogFile(path, SETTINGS, follow=True)) as take:
        for text in ("first", "second"):
            assert isinstance(take(), Outage)
            path.write_text(text + "\n")
            assert take().text == text
            path.unlink()


def test_a_rotated_table_may_repeat_its_header_or_not(path):
    path.write_text("time,text\n1,a\n")
    with reading(LogFile(path, SETTINGS, follow=True)) as take:
        assert take() == Reading(time=1, text="a")
        path.write_text("2,b\n")
        assert take() == Reading(time=2, text="b")
        path.write_text("text,time\nc,3\n")
        assert take() == Reading(time=3, text="c")


def test_a_followed_diary_gives_its_last_entry_when_it_goes_quiet(path):
    path.write_text("[Time] 00:01\n[Location] Hall\n[Environment] Wet tiles.\n[Behavior] Ana runs.\n")
    with reading(LogFile(path, SETTINGS, follow=True)) as take:
        assert take() == Reading(time=60, text="Wet tiles.\nAna runs.", location="Hall", clock="00:01")
        append(path, b"She slips.\n[LOG END]\n")
        assert take() == Reading(time=60, text="She slips.", location="Hall", clock="00:01")


@pytest.mark.parametrize(
    ("header", "line"),
    [("", "{}\n"), ("", "07:15 {}\r"), ("", '{{"text": "{}"}}\n'), ("time,text\n", "1,{}\n")],
)
def test_standard_input_gives_each_event_before_the_next_is_written(stdin, header, line):
    with reading(StandardInput(SETTINGS)) as take:
        stdin.write(header.encode())
        for text in ("a", "b"):
            stdin.write(line.format(text).encode())
            assert take().text == text
        stdin.close()
        assert take() is ENDED


def test_a_silent_pipe_can_be_stopped(stdin):
    with reading(StandardInput(SETTINGS)) as take:
        stdin.write(b"a\n")
        assert take().text == "a"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_named_pipe_is_read_as_it_is_written(path):
    os.mkfifo(path)
    with reading(LogFile(path, SETTINGS)) as take:
        with path.open("wb", buffering=0) as writer:
            writer.write(b"a\nb")
            assert take().text == "a"
        assert take().text == "b"
        assert take() is ENDED
