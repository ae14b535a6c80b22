"""The page's controls over a session in this process."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from pathlib import Path

from monitor.core.errors import InputError
from monitor.core.inputs import Control, Dismiss, Lost, Teach, Unreadable
from monitor.core.readings import Image, Reading
from monitor.engine.assembly import build_sources
from monitor.engine.feeds import Arrival
from monitor.engine.session import AttachedSource, Session
from monitor.steady import steady
from monitor.web.controls import RefusedError

EVENTS = "events"  # The stream of a pushed event that names none.
CAMERA = "browser"
PATIENCE = 5.0  # Seconds without a frame, after which a browser's camera is blind.


class SessionControls:
    def __init__(self, session: Session) -> None:
        self._session, self.zoning = session, session.zoning
        self._patience = max(PATIENCE, 3 / session.config.video.fps)
        self._events, self._frames = session.pushed(EVENTS), session.pushed(CAMERA, patience=self._patience)
        # Requests take turns, so that a stream's observations keep their order.
        self._turns: dict[str | None, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._event_streams: set[str] = set()
        self._cameras: dict[str, float] = {}  # When each of the browsers' streams last had a frame.
        self._naming = asyncio.Lock()
        self._files = 0

    async def push_event(self, reading: Reading) -> str:
        if (wanted := reading.stream or EVENTS) not in self._event_streams:
            self._check_room()
            self._event_streams.add(wanted)
        stream = await self._push(self._events, reading, turn=None)
        await self._session.hub.settled()  # Once it is accepted, a restart must find it.
        return stream

    async def push_frame(self, camera_id: str, image: Image | None) -> str:
        name = self.zoning.store.stream_of(camera_id)
        if image is None:
            if name is None or name not in self._cameras:
                raise RefusedError(404, "there is no such camera")
            return await self._turn_off(name)
        if name is None or name not in self._cameras:
            name = await self._start_camera(camera_id)
        self._cameras[name] = steady()
        return await self._push(self._frames, Reading(time=steady(), image=image, stream=name), turn=name)

    async def watch_file(self, path: Path, done: Callable[[], None]) -> str:
        self._check_room()
        (source,) = await asyncio.to_thread(build_sources, self._session.config, [str(path)])
        self._files += 1
        (reading,) = self._session.watch([source])
        reading.add_done_callback(lambda _: done())
        return source.name

    async def tell(self, stream: str, control: Control) -> None:
        session = self._session
        state, lesson = session.state(stream), isinstance(control, Teach)
        if state is not None and (lesson or not state.ended):
            await session.tell(stream, control)
        elif isinstance(control, Dismiss) and stream in session.hub.status.streams:
            session.hub.dismiss(stream)
        elif state is not None:
            raise InputError("this stream has ended")
        elif not lesson:  # A stream that is not running gets its lessons when it starts.
            raise RefusedError(404, "there is no such stream")
        await session.hub.settled()

    async def _start_camera(self, camera_id: str) -> str:
        """A known camera gets its own stream. A new one takes the first that is idle, with nothing drawn."""
        store = self.zoning.store
        async with self._naming:
            name = store.stream_of(camera_id) or next(
                name
                for name in (f"{CAMERA}-{number}" if number > 1 else CAMERA for number in count(1))
                if steady() - self._cameras.get(name, -math.inf) > self._patience
                and not store.is_reserved(name)
            )
            if name not in self._cameras:
                self._check_room()
            self._cameras[name] = steady()
            await asyncio.to_thread(store.assign, name, camera_id)
        return name

    def _check_room(self) -> None:
        limit = self._session.config.web.max_streams
        if len(self._event_streams) + len(self._cameras) + self._files >= limit:
            raise RefusedError(429, f"the limit of {limit} pushed streams is reached (web.max_streams)")

    async def _push(self, attached: AttachedSource, reading: Reading, *, turn: str | None) -> str:
        async with self._turns[turn]:
            arrival = await asyncio.to_thread(attached.feed.take, reading, steady())
            await self._session.deliver(attached, arrival)
        ((intake, happened),) = arrival.inputs.items()
        if isinstance(happened, Unreadable):
            raise RefusedError(429, happened.cause)
        return intake.stream

    async def _turn_off(self, name: str) -> str:
        self._cameras[name], intake = -math.inf, self._frames.feed.intake(name)
        async with self._turns[name]:
            lost = Lost(cause="the browser's camera was turned off")
            await self._session.deliver(self._frames, Arrival({intake: lost}))
        return intake.stream
