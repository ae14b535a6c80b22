"""The page's controls over streams that workers watch."""

import asyncio

from monitor.broker.link import Link
from monitor.broker.messages import Control, LaneMessage, Pushed
from monitor.broker.sending import send_input
from monitor.core import inputs
from monitor.core.errors import InputError
from monitor.core.readings import Reading
from monitor.engine.hub import Hub

EVENTS = "events"  # The stream of a pushed event that names none.
_TIMEOUT = 5.0


class BrokerControls:
    push_frame = None  # Frames, files and zones are a publisher's work.
    watch_file = None
    zoning = None

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self.link: Link | None = None  # The page is served before the broker is reached.

    async def push_event(self, reading: Reading) -> str:
        event = Pushed.of(reading, EVENTS)
        await self._send(event)
        return event.stream

    async def tell(self, stream: str, happened: inputs.Control) -> None:
        if stream not in self._hub.status.streams:
            raise InputError("there is no such stream")
        status = self._hub.status.streams[stream]
        if isinstance(happened, inputs.Dismiss) and (status.ended or not status.running or not status.blind):
            return self._hub.dismiss(stream)  # No Watcher has anything to give up.
        return await self._send(Control(stream=stream, happened=happened))

    async def _send(self, message: LaneMessage) -> None:
        if self.link is None or not self.link.up_for:
            raise InputError("the broker can't be reached")
        try:
            await asyncio.wait_for(send_input(self.link, message), _TIMEOUT)
        except TimeoutError:
            raise InputError("the broker has not stored this: it is full, or can't be reached") from None
