"""The diary form: entries of a time, a place, the surroundings and what a person does."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.sources.logs import diary_marks as marks
from monitor.sources.logs.diary_marks import Field, Heading
from monitor.sources.logs.form import Found, Line, LogForm, Title, bad_line
from monitor.sources.logs.settings import MAX_LINE, MAX_TITLE_LINES


@dataclass(slots=True)
class _DiaryEntry:
    number: int  # Of its first line.
    timed: bool = False  # Whether it has said its time, readably or not.
    heading: Heading | None = None
    time: float | None = None
    location: str | None = None
    environment: list[str] = field(default_factory=list)
    behaviour: list[str] = field(default_factory=list)
    size: int = 0
    section: Field | None = None  # The last label, which owns the lines under it.
    awaited: bool = False  # That label has had no value yet.
    has_text: bool = False
    given: bool = False  # Some of it has been given as a reading.

    @property
    def in_section(self) -> bool:
        return self.section in ("environment", "behaviour")

    @property
    def place(self) -> str | None:
        return self.location or (self.heading.rest if self.heading else None) or None

    @property
    def lacks_place(self) -> bool:
        """Whether the next line would stand where a place belongs."""
        return not (self.place or self.has_text or self.in_section or self.given)


@dataclass(slots=True)
class Diary(LogForm):
    """An entry ends where a time or a place follows its text. Rules and blank lines decide nothing."""

    patience = 1.5
    kind: Literal["diary"] = "diary"
    entry: _DiaryEntry | None = None
    title_lines: int = 0

    def feed(self, line: Line) -> Iterator[Found]:
        for piece in marks.pieces(line.text):
            if marks.is_marker(piece):
                yield from self.end()
            elif (label := marks.match_label(piece)) and self._is_label(*label):
                yield from self._label(line.number, *label)
            elif (heading := marks.match_heading(piece)) and self._is_heading(heading):
                entry = yield from self._entry_for(line.number, "time")
                yield from self._set_time(entry, line.number, heading)
            else:
                yield from self._value(line.number, piece)

    def rest(self) -> Iterator[Found]:
        """Give the entry so far. Any more of it makes another reading with the same time and place."""
        entry = self.entry
        if entry is None:
            return
        if entry.heading and entry.location and entry.heading.rest not in entry.location:
            entry.environment.insert(0, entry.heading.rest)  # So it was no place.
            entry.heading = replace(entry.heading, rest="")
        text = "\n".join(" ".join(lines) for lines in (entry.environment, entry.behaviour) if lines)
        location = entry.place
        if (
            entry.heading
            and entry.section in (None, "time")
            and not entry.location
            and not (text or entry.given)
        ):
            text, location = entry.heading.rest, None  # With nothing under it, it was an ordinary line.
        if text:
            clock = entry.heading.stamp.time_of_day() if entry.heading and entry.time is not None else None
            entry.environment, entry.behaviour, entry.size, entry.given = [], [], 0, True
            utc = bool(clock and entry.heading and entry.heading.stamp.is_instant())
            yield Reading(time=entry.time, text=text, location=location, clock=clock, utc=utc)

    def end(self) -> Iterator[Found]:
        entry = self.entry
        if (
            entry
            and entry.place
            and not entry.has_text
            and (entry.location or entry.section not in (None, "time"))
        ):
            entry.environment.append(entry.place)  # It was cut off, but still says where the person is.
        yield from self.rest()
        if entry and not entry.given:
            yield bad_line(entry.number, "the entry has no text")
        self.entry = None

    def _is_label(self, name: Field, value: str) -> bool:
        """Tell a label from a note such as "Time: ten minutes" in the midst of the surroundings."""
        entry = self.entry
        if entry is None or entry.section != "environment" or not value:
            return True
        if name == "time":
            return bool((heading := marks.match_heading(value)) and not heading.is_prose)
        return name != "location" or entry.location is None

    def _is_heading(self, heading: Heading) -> bool:
        """Tell a heading from a sentence or a list item that starts with a time."""
        entry = self.entry
        if entry is None or not (entry.timed or entry.has_text):
            return True
        if entry.awaited and entry.section == "time":
            return True
        if heading.stands_out:
            return True
        last = entry.heading
        alike = last is not None and (last.dress, last.parted) == (heading.dress, heading.parted)
        if not entry.in_section:
            return alike or (heading.parted and not heading.is_prose)
        if entry.awaited or heading.is_prose:
            return False
        return (alike and bool(last and last.rest)) or (
            heading.parted and heading.dress not in ("-", "*", "•")
        )

    def _entry_for(self, number: int, name: Field) -> Generator[Found, None, _DiaryEntry]:
        """The entry to which a field belongs, after ending the one that it can't belong to."""
        if entry := self.entry:
            over = {
                "time": entry.timed or entry.section == "behaviour",
                "location": entry.has_text and (entry.location is not None or entry.section == "behaviour"),
                "environment": entry.section == "behaviour" and entry.has_text and not entry.timed,
                "behaviour": False,
            }
            if not over[name]:
                return entry
            yield from self.end()
        self.entry = _DiaryEntry(number)
        return self.entry

    def _label(self, number: int, name: Field, value: str) -> Iterator[Found]:
        entry = yield from self._entry_for(number, name)
        entry.section, entry.awaited = name, True
        if value:
            yield from self._value(number, value)

    def _set_time(self, entry: _DiaryEntry, number: int, heading: Heading) -> Iterator[Found]:
        entry.timed, entry.heading, entry.awaited = True, heading, False
        if heading.is_prose:
            entry.heading = replace(heading, rest="")
            entry.environment.append(heading.rest)
            entry.has_text = True
        try:
            entry.time = self.calendar.place(heading.stamp, heading.least_days)
        except InputError as error:
            yield bad_line(number, f"{error}; the entry is read without its time")

    def _value(self, number: int, text: str) -> Iterator[Found]:
        entry = self.entry
        if entry is None:
            self.title_lines += 1
            if self.title_lines > MAX_TITLE_LINES:
                yield bad_line(number, "stands outside any entry")
            else:
                yield Title(number, text)
            return
        self.title_lines = MAX_TITLE_LINES  # Only what precedes the first entry is a title.
        awaited, entry.awaited = entry.awaited, False
        if awaited and entry.section == "time":
            if heading := marks.match_time(text):
                yield from self._set_time(entry, number, heading)
            else:
                entry.timed = True
                yield bad_line(number, f"{text[:40]!r} is not a time; the entry is read without one")
        elif awaited and entry.section == "location" and not entry.location:
            entry.location = marks.place(text)
        elif entry.heading and entry.lacks_place and marks.may_be_place(text):
            entry.heading = replace(entry.heading, rest=marks.place(text))
        else:
            if entry.size + len(text) > MAX_LINE:
                yield from self.rest()
            (entry.behaviour if entry.section == "behaviour" else entry.environment).append(marks.plain(text))
            entry.size += len(text) + 1
            entry.has_text = True
