"""The one executor of the Watcher's effects, which every driver uses."""

import asyncio
import io
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import numpy as np
from PIL import Image

from monitor.assess.base import Assessor
from monitor.core.inputs import Input, Observed, Stalled
from monitor.core.state import State
from monitor.core.step import Step
from monitor.core.types import Assessment, Query, SmallPicture
from monitor.core.watcher import Watcher

Sink = Callable[[Step], None]
Fetch = Callable[[str], Awaitable[bytes]]

_SMALL = 64

log = logging.getLogger(__name__)


def with_pixels(observed: Observed) -> Observed:
    """Adds the small picture. It is made from the JPEG, so a recording and a broker give the same one."""
    seen = observed.observation
    if observed.jpeg is None or seen.pixels is not None:
        return observed
    try:
        picture = Image.open(io.BytesIO(observed.jpeg), formats=["JPEG"])
        picture.thumbnail((_SMALL, _SMALL), reducing_gap=1)  # Decodes at a fraction of the size.
        pixels = np.asarray(picture.convert("RGB"))[..., ::-1]
    except (OSError, Image.DecompressionBombError):
        return observed  # The assessor reports a damaged frame.
    return Observed(observation=seen.model_copy(update={"small": SmallPicture(pixels)}), jpeg=observed.jpeg)


class Executor:
    """Steps one stream, holds its pictures, asks its assessor, and hands each step to a sink.

    It knows nothing of stream time: a pacing decides when to tick and when a reply has arrived.
    `fetch` gets a picture that the state refers to but that this executor was never given.
    With `overdue`, the stream is blind once an answer has taken that long, and thrice as long as the last.
    """

    def __init__(
        self,
        watcher: Watcher,
        assessor: Assessor,
        state: State,
        sink: Sink,
        *,
        fetch: Fetch | None = None,
        overdue: float | None = None,
    ) -> None:
        self.state = state
        self.wake_at = watcher.wake_at(state)
        self._watcher = watcher
        self._assessor = assessor
        self._sink = sink
        self._fetch = fetch
        self._overdue = overdue
        self._usual = 0.0
        self._pictures: dict[str, bytes] = {}  # Replaced, never changed, so that a step may keep it.

    def feed(self, happened: Input) -> None:
        if isinstance(happened, Observed) and happened.observation.frame and happened.jpeg is not None:
            self._pictures = self._pictures | {happened.observation.frame: happened.jpeg}
            happened = with_pixels(happened)
        step = self._watcher.step(self.state, happened)
        self.state, self.wake_at = step.state, step.wake_at
        if self._pictures:
            step, needed = replace(step, pictures=self._pictures), self.state.frames()
            self._pictures = {key: jpeg for key, jpeg in self._pictures.items() if key in needed}
        self._sink(step)

    async def assess(self, query: Query) -> Assessment:
        """Whatever goes wrong, this returns: a fault must show as unassessed, not end the stream."""
        started, alarm = time.monotonic(), None
        if self._overdue is not None and "model" not in self.state.blind:
            limit = max(self._overdue, 3 * self._usual)
            stalled = Stalled(cause=f"the model has not answered for {limit:.0f} s")
            alarm = asyncio.get_running_loop().call_later(limit, self.feed, stalled)
        try:
            pictures = {o.frame: await self._picture(o.frame) for o in query.window if o.frame}
            assessment = await self._assessor.assess(query, pictures)
        except Exception as error:
            log.debug("the assessor failed", exc_info=True)
            assessment = Assessment.unassessed(f"the assessor failed ({type(error).__name__})")
        finally:
            if alarm is not None:
                alarm.cancel()
        latency = time.monotonic() - started
        self._usual = latency if assessment.cause is None else self._usual
        return assessment.model_copy(update={"latency": latency})

    async def _picture(self, key: str) -> bytes:
        if key not in self._pictures and self._fetch is not None:
            jpeg = await self._fetch(key)
            self._pictures = self._pictures | {key: jpeg}
        return self._pictures[key]
