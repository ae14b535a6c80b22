"""JSON, tables and plain lines, as people save them."""

import json
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, Reading
from monitor.sources.logs import LogFile, LogSettings, parse_event, parse_text
from monitor.sources.logs.settings import MAX_LINE, MAX_NESTING

EVENTS = [{"time": "2026-03-01T07:15:00", "text": "Pan on"}, {"time": "2026-03-01T19:15:30", "text": "Smoke"}]


def summary(items):
    """Each reading's text and seconds since the first, and each bad input's place."""
    items = list(items)
    start = next(item.time for item in items if isinstance(item, Reading))
    return [item.place if isinstance(item, BadInput) else (item.time - start, item.text) for item in items]


def read_bytes(tmp_path, data, **options):
    (tmp_path / "log.dat").write_bytes(data)
    return list(LogFile(tmp_path / "log.dat", LogSettings(**options)).read(Event()))


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(json.dumps, EVENTS)),
        json.dumps(EVENTS),
        f"```json\n{json.dumps(EVENTS)}\n```",
        "\x1b[32m07:15:00\x1b[0m Pan on\n19:15:30 Smoke",
        json.dumps(EVENTS, indent=2),
        "\n".join(json.dumps(event, indent=1) for event in EVENTS),
        '{"ts": 1772349300000, "msg": "Pan on"}\n{"ts": 1772392530000, "msg": "Smoke"}',
        "time,text\n2026-03-01T07:15:00,Pan on\n2026-03-01T19:15:30,Smoke",
        "Message\tEvent Time (UTC)\nPan on\t1 Mar 2026 7:15 AM\nSmoke\tMarch 1st, 2026 7:15:30 p.m.",
        "Hob, May;;\n;;\nDatum;Uhrzeit;Meldung\n01.03.2026;07:15;Pan on\n\n;;\n01.03.2026;19:15:30;Smoke",
        "sep=;\nseconds;text\n0,5;Pan on\n43.230,5;Smoke",
        "Wann,Was\n2026-03-01 07:15,Pan on\n2026-03-01 19:15:30,Smoke",
        "elapsed_ms,text\n0,Pan on\n43230000,Smoke",
        "| time | text |\n|---|---|\n| 07:15 | Pan on |\n| 19:15:30 | Smoke |",
        "time,text\r07:15,Pan on\rtime,text\r19:15:30,Smoke\r",
        '2026-03-01 07:15:00,"Pan on"\n2026-03-01 19:15:30,Smoke',
        "2026-03-01T07:15:00Z Pan on\n2026-03-01T21:15:30+02:00 Smoke",
        "2026-03-01 07:15:00,250 - Pan on\n2026-03-01 19:15:30,250 - Smoke",
        "<13>Mar  1 07:15:00 Pan on\nMar  1 19:15:30 Smoke",
        "[Sun Mar  1 07:15:00 2026] Pan on\n[01/Mar/2026:19:15:30 +0000] Smoke",
        "[LOG START]\n7:15 AM: Pan on\n7:15:30 PM: Smoke\n[LOG END]",
        "[    1.000] Pan on\n[43231.000] Smoke",
        "2026年3月1日 上午7:15 Pan on\n20260301T191530 Smoke",
    ],
)
def test_every_form_gives_the_same_events(text):
    assert summary(parse_text(text)) == [(0, "Pan on"), (43230, "Smoke")]


def test_an_event_keeps_its_stream_location_and_clock():
    raw = b'{"time": "1970-01-02T07:15:00+01:00", "text": "Smoke", "stream": "flat", "location": "hall"}'
    assert parse_event(raw) == Reading(
        time=108900, text="Smoke", stream="flat", location="hall", clock="07:15", utc=True
    )


@pytest.mark.parametrize(
    "lines",
    [
        ["3 children play", "Time to eat, text me", "May 2 cups be enough?", "Location: unknown"],
        ["Ana logs the time, then the room", "She leaves, at last"],
        ["Dinner time, living room", "She leaves, at last"],
        ["The door opens", '{"odd": 1}', "It shuts"],
    ],
)
def test_bare_lines_are_kept_whole_and_have_no_time(lines):
    assert list(parse_text("\n".join(lines))) == [Reading(text=line) for line in lines]


def test_a_line_above_the_first_time_is_kept_and_does_not_move_the_start():
    assert summary(parse_text("Gas smell\n2026-03-01 07:15 Pan on")) == [(0, "Gas smell"), (0, "Pan on")]


@pytest.mark.parametrize(
    ("stamps", "seconds"),
    [
        pytest.param(["23:59", "00:01"], [0, 120], id="midnight"),
        pytest.param(["10:00:05", "10:00:01", "10:01"], [0, -4, 55], id="a late line"),
        pytest.param(["23:59", "00:01", "23:59:30", "00:02"], [0, 120, 30, 180], id="late over midnight"),
        pytest.param(["Dec 31 23:59", "Jan 1 00:01"], [0, 120], id="new year"),
        pytest.param(["Feb 28 23:59", "Mar 1 00:01"], [0, 120], id="no leap day"),
        pytest.param(["Feb 28 23:59", "Feb 29 00:01", "Mar 1 00:01"], [0, 120, 86520], id="leap day"),
        pytest.param(["01/02/2026 07:00", "01/02/2026 07:01"], [0, 60], id="one day needs no order"),
        pytest.param(["12/02/2026 07:00", "13/02/2026 07:00"], [0, 86400], id="day first"),
        pytest.param(
            ["2/11/2026 7:00", "2/12/2026 7:00", "2/13/2026 7:00"], [0, 86400, 172800], id="month first"
        ),
    ],
)
def test_times(stamps, seconds):
    assert summary(parse_text("\n".join(f"{stamp} x" for stamp in stamps))) == [(s, "x") for s in seconds]


def test_an_ambiguous_date_is_reported_until_the_order_is_set():
    text = "01/02/2026 07:00 a\n02/02/2026 07:00 b"
    _, bad = parse_text(text)
    assert bad.place == "line 2" and "02/02/2026" in bad.cause and "logs.date_order" in bad.cause
    assert summary(parse_text(text, LogSettings(date_order="dmy")))[1] == (86400, "b")
    assert summary(parse_text(text, LogSettings(date_order="mdy")))[1] == (31 * 86400, "b")


def test_spreadsheet_day_numbers_are_refused_until_the_unit_is_set():
    text = "time,text\n46082.30208333,a\n46082.5,b"
    with pytest.raises(InputError, match=r"logs\.time_unit"):
        list(parse_text(text))
    readings = list(parse_text(text, LogSettings(time_unit="days")))
    assert [(r.time, r.clock) for r in readings] == [(1772349300, "07:15"), (1772366400, "12:00")]


@pytest.mark.parametrize(
    "text",
    [
        "date,time,text\n46083,07:00,a\n46086,08:00,b",
        "date,time,text\n20260302,07:00,a\n20260305,08:00,b",
        '{"date": 46083, "time": "07:00", "text": "a"}\n{"date": 46086.0, "time": "08:00", "text": "b"}',
    ],
)
def test_a_numbered_date_beside_a_clock_keeps_the_days_apart(text):
    assert [(r.time, r.text) for r in parse_text(text)] == [(1772434800, "a"), (1772697600, "b")]


BAD_EVENTS = {
    "cut off": ('{"time": 1, "te', "not valid JSON"),
    "no object": ("[1]", "not a JSON object"),
    "no text": ('{"time": 1}', "no text"),
    "text is a list": ('{"text": ["a"]}', "string"),
    "nan": ('{"time": NaN, "text": "a"}', "finite"),
    "inf": ('{"time": 1e999, "text": "a"}', "finite"),
    "nan as text": ('{"time": "nan", "text": "a"}', "finite"),
    "true": ('{"time": true, "text": "a"}', "finite"),
    "no such day": ('{"time": "2026-02-30T07:00", "text": "a"}', "not a date"),
    "no such hour": ('{"time": "25:00", "text": "a"}', "not a time"),
    "surrogate": ('{"text": "\\ud800"}', "surrogate"),
    "surrogate in stream": ('{"text": "a", "stream": "\\ud800"}', "surrogate"),
    "digits": ('{"time": ' + "9" * 5000 + "}", "digits"),
    "huge": ('{"text": "' + "a" * MAX_LINE + '"}', "limit"),
    "deep": ('{"text": "a", "x": ' + "[" * MAX_NESTING + "]" * MAX_NESTING + "}", "nested"),
    "very deep": ('{"x": ' + "[" * 200_000, "nested"),
}


@pytest.mark.parametrize(("raw", "cause"), BAD_EVENTS.values(), ids=BAD_EVENTS)
def test_a_bad_event_names_its_cause_and_spoils_no_other(raw, cause):
    with pytest.raises(InputError, match=cause):
        parse_event(raw)
    items = list(parse_text(f'{{"time": 0, "text": "a"}}\n\n{raw}\n{{"time": 2, "text": "b"}}'))
    assert summary(items) == [(0, "a"), "line 3", (2, "b")]
    assert cause in items[1].cause


def test_an_array_goes_on_after_an_unclosed_event():
    text = '[\n {"time": 0, "text": "a"},\n {"time": 1, "text": "b",\n {"time": 2, "text": "c}"}\n]'
    assert summary(parse_text(text)) == [(0, "a"), "line 3", (2, "c}")]


def test_quoted_cells_span_lines_but_an_unclosed_one_swallows_nothing():
    text = 'time,text\n0,"a,\n\n""b"""\n1,"open\n2,c, d\n3,"e"\ninf,f'
    assert summary(parse_text(text)) == [(0, 'a,\n\n"b"'), "line 5", (2, "c, d"), (3, "e"), "line 8"]


def test_a_table_with_no_text_column_gives_its_cells_by_name():
    assert summary(parse_text("time,gas ppm,door\n0,410,open")) == [(0, "gas ppm: 410; door: open")]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((name, "Zoë 在厨房") for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        ("cp1252", "Zoë’s café is at 40°C"),
        ("cp1252", "Die größte Pfanne"),
        ("gbk", "王芳 lights the stove at 21°C"),
        ("gbk", "厨房里有烟"),
        ("cp1251", "На кухне пахнет газом, а плита всё ещё включена"),
    ],
)
def test_the_encoding_is_found(tmp_path, encoding, text):
    assert summary(read_bytes(tmp_path, f"time,text\r\n0,{text}\r\n".encode(encoding))) == [(0, text)]


def test_the_encoding_can_be_set(tmp_path):
    assert read_bytes(tmp_path, "부엌".encode("euc-kr"), encoding="euc-kr") == [Reading(text="부엌")]
    with pytest.raises(ValidationError, match="encoding"):
        LogSettings(encoding="base64")


def test_damaged_and_huge_lines_spoil_no_other(tmp_path):
    data = "07:00 café\n07:01 thé\n".encode() + b"\xff\xfe\n\0a\0b\n" + b"x" * 3 * MAX_LINE + b"\n07:02 end"
    expected = [(0, "café"), (60, "thé"), "line 3", "line 4", "line 5", (120, "end")]
    assert summary(read_bytes(tmp_path, data)) == expected


@pytest.mark.parametrize("data", [b"", b"\n \n", b"time,text\n", b"[]", b'{"time": 1}\n'])
def test_a_file_with_no_events_is_an_error(tmp_path, data):
    with pytest.raises(InputError, match="no events"):
        read_bytes(tmp_path, data)


@pytest.mark.parametrize("piece", ["*", "[", " ", '"', "1", "*a ", "[Time]", "\\", ",", "{", "_", "1:11 "])
@pytest.mark.parametrize("start", ["", "[Time] 7:00\n", "time,text\n", "[\n"])
def test_a_long_run_of_one_mark_does_not_hang(start, piece):
    # Quadratic work on a line this long would pass the suite's time limit.
    try:
        assert list(parse_text(start + "a" + piece * (200_000 // len(piece)) + "a"))
    except InputError as error:
        assert "no events" in str(error)


PARTS = [
    *'{}[]",;\t\n\n\r*|:-/ 0\\\0\ud800ſİ²٣',
    "time",
    "text",
    "[Time]",
    "Location:",
    "Behavior",
    "07:15",
    "PM",
]
PARTS += [
    "2026-03-01",
    "1/2/26",
    "Mar 1",
    "[LOG END]",
    "time,text\n",
    '{"time":',
    '"text":"a"',
    "1e9",
    "Day 2",
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
def test_any_text_gives_sound_items_or_an_input_error(text):
    try:
        items = list(parse_text(text))
    except InputError:
        return
    for item in items:
        assert (item.text if isinstance(item, Reading) else item.cause).encode()
