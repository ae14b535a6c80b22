"""What a user can set about logs, and the limits that nobody can."""

import codecs
import re
from typing import Literal, Self

from pydantic import PrivateAttr, field_validator

from monitor.core.types import Settings

CHUNK = 65_536  # How much of a log is taken at once.
POLL = 0.1  # Seconds between looks at a log that has nothing new.
HEAD_LINES = 50  # Lines with content, after which the form is settled.
HEAD_WIDTH = 10_000  # How much of each is looked at.
MAX_LINE = 1_000_000  # Bytes of a line (characters, in UTF-16 or UTF-32), and of one event.
MAX_NESTING = 32  # Levels of brackets in a JSON event.
MAX_ROW_LINES = 100  # Lines that one table row may span, through quoted cells.
MAX_TITLE_LINES = 10  # Lines above a table's header or a diary's first entry.
TOO_LONG = f"longer than the limit of {MAX_LINE:,} bytes"

DateOrder = Literal["dmy", "mdy", "ymd"]


class LogSettings(Settings, frozen=True):
    """The config's [logs] section. What is not set is found from the content."""

    date_order: DateOrder | None = None  # How to read 01/02/2026.
    time_unit: Literal["seconds", "days"] | None = None  # Of a bare number. Spreadsheets count days.
    encoding: str | None = None  # For logs with no byte-order mark.
    patterns: tuple[str, ...] = ()  # Regular expressions that find signals in lines.
    _time_zone: str | None = PrivateAttr(None)

    @property
    def time_zone(self) -> str | None:
        """That of times with no offset: the home's, from [signals]. None means this machine's."""
        return self._time_zone

    def in_zone(self, time_zone: str | None) -> Self:
        settings = self.model_copy()
        settings._time_zone = time_zone
        return settings

    def match(self, line: str) -> dict[str, str]:
        """The named groups of the first pattern that finds an entity in a line."""
        if not self.patterns:
            return {}
        found = (re.search(pattern, line) for pattern in self.patterns)
        return next((one.groupdict() for one in found if one and one["entity"]), {})

    @field_validator("patterns")
    @classmethod
    def _usable(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                groups = set(re.compile(pattern).groupindex)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
            if groups - {"time", "device_class"} not in ({"entity", "state"}, {"entity", "values"}):
                raise ValueError(
                    f"{pattern!r} needs the groups (?P<entity>…) and either (?P<state>…) or (?P<values>…),"
                    " and may have only time and device_class besides"
                )
        return patterns

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            "a".encode(encoding)  # Unlike a look-up, this refuses codecs such as base64.
        except (LookupError, UnicodeError):
            raise ValueError("not a known text encoding; try utf-8, cp1252 or gbk") from None
        return codecs.lookup(encoding).name
