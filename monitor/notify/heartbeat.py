"""Calls a URL for as long as all is well, so that an outside service notices a monitor that has died."""

import asyncio
from collections.abc import Callable

from monitor.core.errors import InputError, Problem
from monitor.notify.base import Undelivered, in_time
from monitor.notify.settings import HeartbeatSettings, reveal
from monitor.notify.webhook import HttpAddress

_FIRST_SECONDS = 10.0  # Not at once: a service that starts and fails again and again must not look alive.


class Heartbeat:
    def __init__(self, settings: HeartbeatSettings) -> None:
        self._seconds = settings.seconds
        try:
            self._address = HttpAddress(reveal(settings.url))
        except InputError as error:
            raise InputError(f"heartbeat: {error}") from None

    async def run(self, failure: Callable[[], str | None], warn: Callable[[Problem], None]) -> None:
        """A call that fails is only reported, since the outside service raises the alarm for that too."""
        loop, said = asyncio.get_running_loop(), None
        due = loop.time() + min(self._seconds, _FIRST_SECONDS)
        while True:
            await asyncio.sleep(due - loop.time())
            due = loop.time() + self._seconds
            if (trouble := await self._call(failure())) and trouble != said:
                warn(Problem("heartbeat", trouble))
            said = trouble

    async def _call(self, failure: str | None) -> str | None:
        """Returns why the service has not heard from us, if it has not."""
        if failure is not None:
            return f"no call is made while the status is “{failure}”"
        try:
            await in_time(self._address.request, "GET")
        except Undelivered as error:
            return f"the call failed: {error}"
        return None
