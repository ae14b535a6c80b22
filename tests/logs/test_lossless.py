"""Every word of a log reaches a reading, or is reported."""

import itertools
import random
import re
from contextlib import suppress
from pathlib import Path
from threading import Event

import pytest

from monitor.core.errors import InputError
from monitor.core.readings import BadInput
from monitor.sources.logs import LogFile, LogSettings, parse_text
from monitor.sources.logs.parser import Parser

SAMPLES = Path(__file__).parent / "samples"
# Each @ becomes a word that occurs once.
STARTS = [
    "",
    "time,text",
    "@,@",
    "time;event;value",
    "entity,state,time",
    "time,text,text,",
    "[",
    "[LOG START]",
    "text",
]
LINES = [
    *(
        "@",
        "@ @.",
        "@, @",
        "@, 12:30",
        "# @",
        "#@",
        "// @",
        "",
        "---",
        "@: @",
        "@,@,@,@",
        '"@',
        '@"',
        '"@","@"',
    ),
    *(
        "07:15 @",
        "07:15,@",
        "07:15,@,@",
        "07:15;@;@",
        "07:15,@,@,@",
        "@,on,07:15",
        "07:15 switch.@ on",
        "07:15",
    ),
    *(
        '{"text": "@"}',
        '{"text": "@", "@": {"@": ["@"]}},',
        '{"@": "@"}',
        '{"time": "@", "text": "@"}',
        "{",
        "}",
    ),
    *('"text": "@",', '{"entity": "@", "state": "@", "note": "@"}', '{"message": "@", "event": "@"} @', "]"),
    *("[Time] 07:15", "[Time] @", "Time: @ at 07:15", "Time:", "Location:", "Location: @", "**07:15 - @**"),
    *("[Environment] @.", "[Behavior] @", "@ - 07:15", "07:15 - @ | Location: @", "[LOG END]", "[LOG END] @"),
]


def test_no_word_is_lost(tmp_path, caplog):
    path = tmp_path / "log"
    for seed in range(1500):
        chance, count = random.Random(seed), itertools.count()
        shapes = [chance.choice(STARTS), *chance.choices(chance.sample(LINES, 5), k=chance.randint(1, 8))]
        shapes.insert(0, chance.choice(["", "", chance.choice(LINES)]))
        text = re.sub(
            "@", lambda _, count=count: f"word{chr(97 + next(count) % 26)}{next(count)}x", "\n".join(shapes)
        )
        path.write_text(text)
        caplog.clear()
        items = []
        with suppress(InputError):
            items.extend(LogFile(path, LogSettings()).read(Event()))
        blamed = {n for item in items if isinstance(item, BadInput) for n in lines_of(item)}
        told = repr(items) + caplog.text
        for number, line in enumerate(text.split("\n"), 1):
            lost = [word for word in re.findall(r"word\w+?x\b", line) if word not in told]
            assert number in blamed or not lost or not items, (text, lost, items)


def lines_of(bad):
    numbers = [int(number) for number in re.findall(r"\d+", bad.place)]
    return range(numbers[0], numbers[-1] + 1)


def texts(text):
    return [item.text for item in parse_text(text)]


@pytest.mark.parametrize("name", ["comma-in-a-line.log", "location-line.log"])
def test_plain_lines_are_not_taken_for_a_table_or_a_diary(name):
    text = (SAMPLES / name).read_text()
    assert texts(text) == text.splitlines()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("hash.csv", ["calm", "#3 burner left on", "calm"]),
        ("event-message.csv", ["Smoke detected\nSensor 4", "Gas leak"]),
        ("event-value.csv", ["CO ppm\nvalue: 950"]),
    ],
)
def test_a_table_keeps_all_its_cells(name, start):
    assert texts((SAMPLES / name).read_text())[: len(start)] == start


def test_care_notes_keep_their_resident():
    assert texts((SAMPLES / "care-notes-hazards.csv").read_text())[3] == (
        "Smoking in bed with oxygen running.\nResident: Resident D; Staff: Carer B"
    )


def test_json_with_no_text_reads_like_a_table():
    assert texts('{"time": 0, "gas ppm": 410, "door": "open"}') == texts("time,gas ppm,door\n0,410,open")


def test_a_large_quoted_cell_is_read():
    assert texts(f'time,text\n0,"{"a, " * 70_000}a"') == ["a, " * 70_000 + "a"]


@pytest.mark.parametrize(
    ("stamps", "order"),
    [
        pytest.param(["2026-03-02 09:00", "2026-03-02 08:00", "2026-03-02 07:00"], "210", id="newest first"),
        pytest.param(
            ["2026-10-25 02:50", "2026-10-25 02:10", "2026-10-25 03:00"], "012", id="summer time ends"
        ),
        pytest.param(
            ["2026-03-02 07:00", "2006-03-02 07:01", "2026-03-02 07:02"], "012", id="a slip in the year"
        ),
    ],
)
def test_a_file_that_is_plainly_out_of_order_is_sorted(stamps, order):
    assert (
        "".join(texts("\n".join(f"{stamp} n{n}" for n, stamp in enumerate(stamps)))).replace("n", "") == order
    )


def test_a_large_file_that_is_grouped_by_device_is_sorted():
    rows = [f"{time},{entity},{'on' * 99}" for entity in "ab" for time in range(2000)]
    times = [item.time for item in parse_text("\n".join(["time,entity,state", *rows]))]
    assert times == sorted([*range(2000)] * 2)


def test_a_live_table_is_read_when_only_its_first_row_shows_the_header():
    parser = Parser(LogSettings())
    items = [item for line in (b"Quando,Cosa\n", b"07:15,Fumo\n") for item in parser.feed(line)]
    assert [(item.clock, item.text) for item in items] == [(None, "Quando,Cosa"), ("07:15", "Cosa: Fumo")]
