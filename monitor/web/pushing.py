"""The page's controls over a session in this process."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from monitor.core.errors import InputError
from monitor.core.inputs import Control, Dismiss, Lost, Teach, Unreadable
from monitor.core.readings import Image, Reading
from monitor.engine.assembly import build_sources
from monitor.engine.feeds import Arrival
from monitor.engine.session import Inlet, Session
from monitor.steady import steady
from monitor.web.controls import RefusedError

EVENTS = "events"  # The stream of a pushed event that names none.
CAMERA = "browser"
PATIENCE = 5.0  # Seconds without a frame, after which a browser's camera is blind.


@dataclass
class _Camera:
    """A stream that browsers' cameras take in turn."""

    name: str
    id: str | None = None  # Of the camera that last used it.
    heard_at: float = -math.inf


class SessionControls:
    def __init__(self, session: Session) -> None:
        self._session, self.zoning = session, session.zoning
        self._patience = max(PATIENCE, 3 / session.config.video.fps)
        self._events, self._frames = session.pushed(EVENTS), session.pushed(CAMERA, patience=self._patience)
        # Requests take turns, so that a stream's observations keep their order.
        self._turns: dict[str | None, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._event_streams: set[str] = set()
        self._cameras: list[_Camera] = []
        self._files = 0

    async def push_event(self, reading: Reading) -> str:
        if (wanted := reading.stream or EVENTS) not in self._event_streams:
            self._check_room()
            self._event_streams.add(wanted)
        stream = await self._push(self._events, reading, turn=None)
        await self._session.hub.settled()  # Once it is accepted, a restart must find it.
        return stream

    async def push_frame(self, camera_id: str, image: Image | None) -> str:
        camera = next((camera for camera in self._cameras if camera.id == camera_id), None)
        if image is None:
            if camera is None:
                raise RefusedError(404, "there is no such camera")
            return await self._turn_off(camera)
        camera = camera or self._idle_camera()
        camera.id, camera.heard_at = camera_id, steady()
        reading = Reading(time=camera.heard_at, image=image, stream=camera.name)
        return await self._push(self._frames, reading, turn=camera.name)

    async def watch_file(self, path: Path, done: Callable[[], None]) -> str:
        self._check_room()
        (source,) = await asyncio.to_thread(build_sources, self._session.config, [str(path)])
        self._files += 1
        (reading,) = self._session.watch([source])
        reading.add_done_callback(lambda _: done())
        return source.name

    async def tell(self, stream: str, control: Control) -> None:
        session = self._session
        if isinstance(control, Teach):
            session.teach(stream)
        elif (state := session.state(stream)) is not None and not state.ended:
            await session.tell(stream, control)
        elif isinstance(control, Dismiss) and stream in session.hub.status.streams:
            session.hub.dismiss(stream)
        elif state is None:
            raise RefusedError(404, "there is no such stream")
        else:
            raise InputError("this stream has ended")
        await session.hub.settled()

    def _idle_camera(self) -> _Camera:
        """A tab that is opened again takes over the stream that went blind, and so its masks too."""
        for camera in self._cameras:
            if steady() - camera.heard_at > self._patience:
                return camera
        self._check_room()
        self._cameras.append(_Camera(f"{CAMERA}-{len(self._cameras) + 1}" if self._cameras else CAMERA))
        return self._cameras[-1]

    def _check_room(self) -> None:
        limit = self._session.config.web.max_streams
        if len(self._event_streams) + len(self._cameras) + self._files >= limit:
            raise RefusedError(429, f"the limit of {limit} pushed streams is reached (web.max_streams)")

    async def _push(self, inlet: Inlet, reading: Reading, *, turn: str | None) -> str:
        async with self._turns[turn]:
            arrival = await asyncio.to_thread(inlet.feed.take, reading, steady())
            await self._session.deliver(inlet, arrival)
        ((intake, happened),) = arrival.inputs.items()
        if isinstance(happened, Unreadable):
            raise RefusedError(429, happened.cause)
        return intake.stream

    async def _turn_off(self, camera: _Camera) -> str:
        camera.heard_at, intake = -math.inf, self._frames.feed.intake(camera.name)
        async with self._turns[camera.name]:
            lost = Lost(time=0, cause="the browser's camera was turned off")
            await self._session.deliver(self._frames, Arrival({intake: lost}))
        return intake.stream
