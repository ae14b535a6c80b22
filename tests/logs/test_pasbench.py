"""PaSBench's real logs, saved as text files."""

import hashlib
import json
import re
from threading import Event

import pytest

from monitor.core.readings import Reading
from monitor.sources.logs import LogFile, LogSettings, parse_text
from monitor.sources.logs.parser import Parser
from tests.support.data import shared_data


@pytest.fixture(scope="module")
def logs():
    folder = shared_data("pasbench")
    labels = map(json.loads, (folder / "labels.jsonl").read_text("utf-8").splitlines())
    entries = {label["id"]: label["entries"] for label in labels}
    records = json.loads((folder / "text_eval_hugging.json").read_text("utf-8"))
    ids = [hashlib.sha256(record["safety_knowledge"].encode()).hexdigest()[:12] for record in records]
    return [(record["input"], entries[id_]) for record, id_ in zip(records, ids, strict=True)]


def test_every_log_has_its_labelled_number_of_clean_entries(logs):
    assert len(logs) == 192
    for text, entries in logs:
        readings = list(parse_text(text))
        assert [type(reading) for reading in readings] == [Reading] * entries
        times = [reading.time for reading in readings]
        assert times == sorted(times)
        for reading in readings:
            assert reading.location and reading.clock
            assert reading.text.count("\n") == ("Observation" in text)
            assert not re.search(r"\*|###|\[|\]|al Observation|LOG END", reading.text + reading.location)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_a_saved_log_reads_like_one_in_memory(logs, tmp_path, encoding):
    path = tmp_path / "log.txt"
    for text, _ in logs[::4]:
        path.write_text(text, encoding, newline="\r\n")
        assert list(LogFile(path, LogSettings()).read(Event())) == list(parse_text(text))


def test_the_start_and_end_markers_are_not_needed(logs):
    for text, entries in logs:
        assert len(list(parse_text(re.sub(r"\[LOG (START|END)\]", "", text)))) == entries


def test_a_log_that_arrives_line_by_line_reads_the_same(logs):
    for text, _ in logs:
        parser = Parser(LogSettings())
        items = [item for line in text.encode().splitlines(keepends=True) for item in parser.feed(line)]
        assert [*items, *parser.feed(b"", last=True)] == list(parse_text(text))
