"""The page's controls over a session in this process."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from monitor.core.errors import InputError
from monitor.core.inputs import Silence, Tune
from monitor.core.readings import Image, Reading
from monitor.engine.assembly import build_sources
from monitor.engine.feeds import Feed
from monitor.engine.session import Session
from monitor.web.controls import RefusedError

EVENTS = "events"  # The stream of a pushed event that names none.
CAMERA = "browser"
PATIENCE = 5.0  # Seconds without a frame, after which a browser's camera is blind.


@dataclass
class _Inlet:
    """A feed that requests push into. They take turns, so that its observations keep their order."""

    feed: Feed
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    camera: str | None = None  # The id of the browser camera that last used it.
    heard_at: float = -math.inf


class SessionControls:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._patience = max(PATIENCE, 3 / session.config.video.fps)
        self._events = self._inlet(EVENTS)
        self._event_streams: set[str] = set()
        self._cameras: list[_Inlet] = []
        self._files = 0

    async def push_event(self, reading: Reading) -> str:
        if (wanted := reading.stream or EVENTS) not in self._event_streams:
            self._check_room()
            self._event_streams.add(wanted)
        return await self._push(self._events, reading, patience=None)

    async def push_frame(self, camera: str, image: Image | None) -> str:
        inlet = next((inlet for inlet in self._cameras if inlet.camera == camera), None)
        if image is None:
            if inlet is None:
                raise RefusedError(404, "there is no such camera")
            return await self._turn_off(inlet)
        inlet = inlet or self._idle_camera()
        inlet.camera, inlet.heard_at = camera, time.monotonic()
        return await self._push(inlet, Reading(time=inlet.heard_at, image=image), patience=self._patience)

    async def watch_file(self, path: Path, done: Callable[[], None]) -> str:
        self._check_room()
        (source,) = await asyncio.to_thread(build_sources, self._session.config, [str(path)])
        self._files += 1
        (reading,) = self._session.watch([source])
        reading.add_done_callback(lambda _: done())
        return source.name

    async def tell(self, stream: str, happened: Silence | Tune) -> None:
        if (state := self._session.states().get(stream)) is None:
            raise RefusedError(404, "there is no such stream")
        if state.ended:
            raise InputError("this stream has ended")
        await self._session.tell(stream, happened)

    def _inlet(self, name: str) -> _Inlet:
        return _Inlet(self._session.feed(name, epoch=str(time.time_ns())))

    def _idle_camera(self) -> _Inlet:
        """A tab that is opened again takes over the stream that went blind, and so its masks too."""
        for inlet in self._cameras:
            if time.monotonic() - inlet.heard_at > self._patience:
                return inlet
        self._check_room()
        self._cameras.append(self._inlet(CAMERA))
        return self._cameras[-1]

    def _check_room(self) -> None:
        limit = self._session.config.web.max_streams
        if len(self._event_streams) + len(self._cameras) + self._files >= limit:
            raise RefusedError(429, f"the limit of {limit} pushed streams is reached (web.max_streams)")

    async def _push(self, inlet: _Inlet, reading: Reading, *, patience: float | None) -> str:
        async with inlet.turn:
            arrival = await asyncio.to_thread(inlet.feed.admit, reading)
            await self._session.deliver(arrival, patience=patience)
        return arrival.stream

    async def _turn_off(self, inlet: _Inlet) -> str:
        inlet.heard_at = -math.inf
        async with inlet.turn:
            (arrival,) = inlet.feed.lose("the browser's camera was turned off")
            await self._session.deliver(arrival, patience=self._patience)
        return arrival.stream
