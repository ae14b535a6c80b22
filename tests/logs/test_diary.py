"""The diary form, in styles that are put together from parts."""

import random

import pytest

from monitor.core.readings import BadInput, Reading
from monitor.sources.logs import parse_text

ENTRIES = [
    (23, 40, "Shed (north side)", "Time passes slowly. Rags lie by the heater.", "Ana oils a chain."),
    (23, 55, "Yard", "Environmental sensors blink.", "She locks the gate at 11:56 PM."),
    (6, 5, "Room 12", "6:00 AM light falls on a cot.", "Ana lifts the blind."),
]
LABELS = [
    *(
        "[{}] ",
        "[{}]\n",
        "[{}]: ",
        "【{}】",
        "[{}】** ",
        "**\n[{}]** ",
        "**[{}]**\n",
        "###\n[{}]  \n",
        "### {}\n",
    ),
    *(
        "**{}**: ",
        "**{}:** ",
        "**{}**  \n",
        "*{}:* ",
        "_{}:_ ",
        "- **{}**: ",
        "• {}: ",
        "{}: ",
        "{}：",
        "{}\n",
    ),
    *("{} - ", "> **{}** – ", "<{}> ", "1. {}: ", "({}) ", "**{}:**\n\n", "📍 {}: "),
]
HEADINGS = [
    *(
        "**{t} - {p}**",
        "{t} | {p}",
        "**{t}** – {p}",
        "### {t} — {p}",
        "[{t}] {p}",
        "**[{t}] [{p}]**",
        "{t}, {p}",
    ),
    *("**{p} - {t}**", "{t} ({p})", "**Entry 3: {t} - {p}**", "[{t} | {p}]", "Time: {t} | Location: {p}"),
    *(
        "**{t}**\n{p_}",
        "{t}\n{p_}",
        "[{t}]\n{p_}",
        "**\n[{t}]**\n{p_}",
        "#### {t}\n{p_}",
        "[Time: {t}]\n{p_}",
    ),
    *(
        "{t_}\n{p_}",
        "{p_}\n{t_}",
        "**Entry 2**\n{t_}\n{p_}",
        "[Entry #12]\n{t_}\n{p_}",
        "{t} - 11:59 PM\n{p_}",
    ),
    *(
        "**{t} | Location: {p}**",
        "[Time] {t} [Location] {p}",
        "**{t}**\n**{p}**",
        "[{t}]\n[{p}]",
        "2. {t} - {p}",
    ),
]
NAMES = [
    ("Environmental Observation", "Behavioral Observation"),
    ("ENVIRONMENTAL OBSERVATIONS", "BEHAVIOURAL OBSERVATIONS"),
    ("Environment", "Behavior"),
]
RULES = ["\n", "\n\n", "\n\n---\n\n", "\n▂▂▂▂▂\n", "\n***\n", "\n=====\n"]
COVERS = [
    "{}",
    "[LOG START]\n{}\n[LOG END]",
    "**[LOG START]**\n\n{} [LOG END]",
    "Ana's day\n\n{}\n\nEnd of log",
]


def entry_text(chance, hour, minute, place, environment, behaviour):
    label, names = chance.choice(LABELS), chance.choice(NAMES)
    half = f"{hour % 12 or 12}:{minute:02} {'AM' if hour < 12 else 'PM'}"
    clock = chance.choice([half, half.zfill(8), half.replace(" ", "").lower(), f"{hour:02}:{minute:02}"])
    heading = chance.choice(HEADINGS).format(
        t=clock, p=place, t_=label.format("Time") + clock, p_=label.format("Location") + place
    )
    return f"{heading}\n{label.format(names[0])}{environment}\n{label.format(names[1])}{behaviour}"


def test_any_mix_of_styles_reads_the_same():
    expected = [
        Reading(time=time, text=f"{environment}\n{behaviour}", location=place, clock=f"{hour:02}:{minute:02}")
        for time, (hour, minute, place, environment, behaviour) in zip(
            [85200, 86100, 108300], ENTRIES, strict=True
        )
    ]
    for seed in range(1500):
        chance = random.Random(seed)
        body = chance.choice(RULES).join(entry_text(chance, *entry) for entry in ENTRIES)
        text = chance.choice(COVERS).format(body)
        assert list(parse_text(text)) == expected, text


@pytest.mark.parametrize("heading", ["**{} - {}**", "{} - {}", "[{}] {}"])
def test_a_diary_needs_no_field_labels(heading):
    text = (
        f"{heading.format('7:00 AM', 'Hall')}\nAna sweeps.\n\n{heading.format('7:30 AM', 'Yard')}\nShe digs."
    )
    assert [(r.location, r.text) for r in parse_text(text)] == [
        ("Hall", "Ana sweeps."),
        ("Yard", "She digs."),
    ]


def test_notes_and_lists_inside_an_entry_do_not_split_it():
    text = """[Time] 07:00
[Location] Gym
[Environmental Observation]
Time: ten minutes left on the *Rowmaster* display
Location: far wall
[Behavioral Observation]
- 07:05 - stretches
07:10: She rows 2*3 sets.
[Behavioral Observation Continued] She rests."""
    (reading,) = parse_text(text)
    assert reading.text == (
        "Time: ten minutes left on the Rowmaster display Location: far wall\n"
        "07:05 - stretches 07:10: She rows 2*3 sets. She rests."
    )


@pytest.mark.parametrize("later", ["09:00 AM (Next Day)", "09:00 AM (+1 day)", "Day 2, 09:00 AM"])
def test_a_named_later_day_counts_once(later):
    text = "".join(f"[Time] {time}\n[Behavior] Ana reads.\n" for time in ("08:00 AM", later, later))
    assert [reading.time / 3600 for reading in parse_text(text)] == [8, 33, 33]


def test_an_entry_with_an_unreadable_time_is_reported_and_still_read():
    bad, reading = parse_text("[Time] Dawn\n[Location] Hall\n[Behavior] Ana trips.")
    assert bad.place == "line 1"
    assert reading == Reading(text="Ana trips.", location="Hall")


def test_text_after_the_end_marker_is_reported():
    items = list(parse_text("[Time] 7:00\n[Behavior] Ana reads.\n[LOG END]\nSmoke!"))
    assert items[1:] == [BadInput("line 4", "stands outside any entry")]


def test_a_cut_off_entry_still_gives_its_time_and_place():
    readings = list(parse_text("[Time] About 1:00 AM\n[Location] Roof\n[Environ"))
    assert readings == [Reading(time=3600, text="Roof", location="Roof", clock="01:00")]
