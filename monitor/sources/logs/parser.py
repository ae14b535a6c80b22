"""Reads a log's bytes in whichever form they turn out to have, and knows where it stands."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated, Literal

from pydantic import Discriminator, TypeAdapter

from monitor.core.readings import Reading
from monitor.sources.logs.detection import detect
from monitor.sources.logs.diary import Diary
from monitor.sources.logs.form import PATIENCE, Found, Line, Parsed, Title, bad_line
from monitor.sources.logs.json_events import Json
from monitor.sources.logs.lines import Lines, is_sentence
from monitor.sources.logs.rotation import FileStatus
from monitor.sources.logs.settings import HEAD_LINES, HEAD_WIDTH, LogSettings
from monitor.sources.logs.splitting import FileProgress, Splitter
from monitor.sources.logs.table import TableForm
from monitor.sources.logs.times import Calendar

log = logging.getLogger(__name__)

_FENCE = re.compile(r"```\w*\s*")  # Around a log that was copied from a chat or a README.


@dataclass(slots=True)
class Position:
    """All that reading needs to go on. The form outlives each file, which may not have the header."""

    form: Annotated[Lines | TableForm | Json | Diary, Discriminator("kind")]
    settled: bool = False  # The form can change no more.
    first_time: tuple[float, bool] | None = None  # For events above it, lest the log start decades early.
    cursor: FileProgress = field(default_factory=FileProgress)
    file: FileStatus | None = None
    # A step that gives several items can't be entered halfway. It is taken again, without the first few.
    skip: int = 0
    flush: Literal["rest", "end"] | None = None  # That step, where it is not the reading of a line.


_POSITION = TypeAdapter(Position)


class Parser:
    """Judges the form by the lines at hand and never waits for more, so a live event is not delayed."""

    def __init__(self, settings: LogSettings, name: object = None, position: str | None = None) -> None:
        """Tells of the titles of a log that has a name. Raises ValueError for a position that is none."""
        self.at = _POSITION.validate_json(position) if position else Position(Lines(Calendar()))
        self.at.form.calendar.configure(settings)
        self.settings, self.name = settings, name
        self._splitter = Splitter(self.at.cursor, settings.encoding)
        self._head: list[str] = []
        self._skip, self._flush, self.at.skip, self.at.flush = self.at.skip, self.at.flush, 0, None
        self._anchor = ""

    def position(self) -> str:
        """Where reading stands. Only the items of a followed file carry it."""
        self._anchor = _POSITION.serializer.to_json(self.at, exclude_none=True).decode()
        return self._marked(self._skip, self._flush)

    def recall(self, start: bytes) -> Iterator[Parsed]:
        """Go on from a position, given the start of its file."""
        splitter = Splitter(FileProgress(), self.settings.encoding)
        lines = [] if self.at.settled else splitter.split(start, last=False)
        self._head = []
        self._add_to_head([splitter.text(line, lines) for line in lines])
        self.position()
        if self._flush:
            yield from self._flushed(self._flush)

    def feed(self, data: bytes, *, last: bool = False) -> Iterator[Parsed]:
        lines = self._splitter.split(data, last=last)
        texts = [self._splitter.text(line, lines) for line in lines]
        self._look_at(texts)
        for line, text in zip(lines, texts, strict=True):
            if number := self._splitter.advance(line):
                yield from self._give(self._read(number, text))
        if last:
            yield from self.next_file()

    def idle(self, quiet: float) -> Iterator[Parsed]:
        """Nothing has come for so many seconds. A line with no ending is read now, and again if it grows."""
        held, cursor = self._splitter.held, self.at.cursor
        unread = len(held) > cursor.given and not cursor.too_long
        if unread and quiet >= PATIENCE:
            text = self._splitter.text(held, [held])
            self._look_at([text])
            cursor.given = len(held)
            yield from self._give(self._read(cursor.line + 1, text))
        if quiet >= (PATIENCE if unread else self.at.form.patience):
            yield from self._flushed("rest")

    def next_file(self) -> Iterator[Parsed]:
        held, cursor, self._skip = self._splitter.held, self.at.cursor, 0
        if len(held) > cursor.given and (text := self._splitter.text(held, [held])):
            cursor.given = len(held)
            cause = f"the log was replaced before this line was finished: {str(text)[:200]!r}"
            yield from self._give([bad_line(cursor.line + 1, cause)])
        yield from self._flushed("end")
        self.at.cursor, self._head = FileProgress(), []
        self.rewind()

    def rewind(self) -> None:
        """Forget the bytes past the cursor, which will be fed again."""
        self._splitter = Splitter(self.at.cursor, self.settings.encoding)

    def _read(self, number: int, text: str | Exception) -> Iterable[Found]:
        if not isinstance(text, str):
            return [bad_line(number, text)]
        return () if text[:1] == "`" and _FENCE.fullmatch(text) else self.at.form.feed(Line(number, text))

    def _flushed(self, step: Literal["rest", "end"]) -> Iterator[Parsed]:
        if self.at.file:
            self.position()
        self._flush = None
        return self._give(getattr(self.at.form, step)(), step)

    def _give(self, step: Iterable[Found], flush: str | None = None) -> Iterator[Parsed]:
        items = []
        for found in step:
            if not isinstance(found, Title):
                items.append(self._timed(found))
            elif is_sentence(found.text):
                items.append(self._timed(Reading(text=found.text.strip())))
            elif self.name:
                log.warning("%s, line %d is taken as a title and not assessed: %r", self.name, *found)
        skip, self._skip = self._skip, 0 if items else self._skip
        for count, item in enumerate(items[skip:], skip + 1):
            if self.at.file:
                item.position = self._marked(count, flush) if count < len(items) else self.position()
            yield item

    def _marked(self, skip: int, flush: str | None) -> str:
        step = f',"flush":"{flush}"' if flush else ""
        return f'{self._anchor[:-1]},"skip":{skip}{step}}}' if skip else self._anchor

    def _timed(self, item: Parsed) -> Parsed:
        if self.at.first_time and isinstance(item, Reading):
            if item.time is None:
                item.time, item.utc = self.at.first_time
            else:
                self.at.first_time = None
        return item

    def _add_to_head(self, texts: Sequence[str | Exception]) -> bool:
        lines = (
            text[:HEAD_WIDTH]
            for text in texts
            if isinstance(text, str) and text.strip(' \t,;|"-=:') and not _FENCE.fullmatch(text)
        )
        self._head += (fresh := list(islice(lines, HEAD_LINES - len(self._head))))
        return bool(fresh)

    def _look_at(self, texts: Sequence[str | Exception]) -> None:
        at = self.at
        if at.settled or not self._add_to_head(texts):
            return
        lines = [Line(0, text) for text in texts if isinstance(text, str)]
        for line in lines:
            at.form.calendar.preview(line.text)
        form = detect(self._head, at.form.calendar)
        if isinstance(form, TableForm):  # In a live log, it may be the row under it that shows a header.
            form.above = any(form.is_header(line.text) for line in lines)
        at.form, at.settled = form or at.form, form is not None or len(self._head) == HEAD_LINES
        if not at.cursor.offset:
            trial = deepcopy(at.form)
            items = (item for line in lines for item in trial.feed(line) if isinstance(item, Reading))
            at.first_time = next(((item.time, item.utc) for item in items if item.time is not None), None)
        self.position()
