"""Finds a log's form from its first lines."""

import re
from itertools import pairwise

from monitor.sources.logs import diary_marks as marks
from monitor.sources.logs.diary import Diary
from monitor.sources.logs.json_events import Json
from monitor.sources.logs.lines import is_event, split_stamp
from monitor.sources.logs.settings import MAX_TITLE_LINES
from monitor.sources.logs.table import TableForm, match_header
from monitor.sources.logs.times import Calendar

_PROSE = ("environment", "behaviour")
_OBJECT = re.compile(r"\s*+\{\s*+(?:[\"'}]|\w++\s*+:|$)")
_ARRAY = re.compile(r"\[[\[\s]*+(?:\{|\]?\s*+$)")


def detect(head: list[str], calendar: Calendar) -> TableForm | Json | Diary | None:
    """The reader for a log that starts so, or None while it looks like plain lines."""
    texts = [text.strip() for text in head]
    if any(map(calendar.settings.match, texts)):
        return None
    first = next((text for text in texts if not text.startswith(("#", "//"))), "")
    if _ARRAY.match(first) or first == "{":
        return Json(calendar, one_a_line=False)
    if _OBJECT.match(first) or sum(bool(_OBJECT.match(text)) for text in texts) >= len(texts) / 2:
        return Json(calendar, one_a_line=True)
    if texts[0].strip('"').lower() in ("text", "message"):
        return TableForm(calendar, ",", [texts[0].strip('"')])
    for at, (text, under) in enumerate(pairwise([*head, None])):
        label = marks.match_label(texts[at])
        if at > MAX_TITLE_LINES or marks.is_marker(texts[at]) or (label and label[0] in _PROSE):
            break  # A diary's prose is full of commas.
        if not split_stamp(texts[at]):
            if header := match_header(text or "", under, in_prose=any(map(is_event, texts[:at]))):
                return TableForm(calendar, *header)
        elif at and split_stamp(texts[at - 1]):
            break  # A title may hold a date, but two such lines are the log itself.
    return Diary(calendar) if _is_diary(texts) else None


def _is_diary(texts: list[str]) -> bool:
    pieces = [piece for text in texts for piece in marks.pieces(text)]
    headings = [marks.match_heading(piece) for piece in pieces]
    if len(texts) > 1 and marks.is_marker(texts[0]) and marks.is_numbered_heading(texts[-1]):
        return True
    times = 0
    for piece, heading in zip(pieces[: MAX_TITLE_LINES + 4], headings, strict=False):
        if label := marks.match_label(piece):
            name, value = label
            if name in _PROSE or not (value or (name == "location" and is_event(pieces[0]) and not times)):
                return True
            if name == "time" and (timed := marks.match_heading(value)) and not timed.is_prose:
                return True
            if name == "location" and (times or marks.is_marker(pieces[0])):
                return True
        elif heading:
            times += 1
            if times > 1:
                break
            if heading.stands_out:
                return True
    # With no labels and no markup, a diary is short clock lines that each have prose under them.
    # After a start marker one such line is enough, even if its prose has yet to arrive.
    marked = bool(pieces) and marks.is_marker(pieces[0])
    pairs = [(one, under) for one, under in pairwise([*headings, None] if marked else headings) if one]
    enough = len(pairs) >= (1 if marked else 2)
    return enough and all(
        under is None and heading.parted and not heading.is_prose and not heading.stamp.date
        for heading, under in pairs
    )
