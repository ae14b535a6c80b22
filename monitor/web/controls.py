"""What the page can do to the monitor behind it."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Protocol

from monitor.core.errors import InputError
from monitor.core.inputs import Control
from monitor.core.readings import Image, Reading
from monitor.perception.zone_models import Zoning

ABILITIES = ("push_event", "push_frame", "watch_file", "tell", "zoning")


class RefusedError(InputError):
    """A request that is turned down with another HTTP status than 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Controls(Protocol):
    """An ability that is None is hidden on the page. Any may raise InputError.

    class EventsOnly:
        push_frame = watch_file = tell = zoning = None

        async def push_event(self, reading: Reading) -> str: ...
    """

    @property
    def push_event(self) -> Callable[[Reading], Awaitable[str]] | None:
        """Watch one log event. Returns its stream's name."""

    @property
    def push_frame(self) -> Callable[[str, Image | None], Awaitable[str]] | None:
        """Watch a frame of the browser camera with this id; None turns it off. Returns its stream's name."""

    @property
    def watch_file(self) -> Callable[[Path, Callable[[], None]], Awaitable[str]] | None:
        """Start on a dropped file, and call back once it is no longer needed. Returns its source's name."""

    @property
    def tell(self) -> Callable[[str, Control], Awaitable[None]] | None:
        """Pass a person's word to the stream of this name. Its time is 0, which means now."""

    @property
    def zoning(self) -> Zoning | None:
        """The cameras' zones, to be drawn and changed."""
