"""A publisher: reads sources near where they are, and sends what they give to their lanes."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial

from monitor.broker.link import Link, Report
from monitor.broker.messages import MAX_FRAME_BYTES, Sent
from monitor.broker.presence import stay_present
from monitor.broker.sending import send_input
from monitor.config.settings import Config
from monitor.core.batch import Problem
from monitor.core.errors import InputError
from monitor.core.inputs import End, Lost, Observed
from monitor.engine.assembly import build_risk_scorer
from monitor.engine.feeds import Arrival, StreamNames, read_source
from monitor.engine.threads import in_thread
from monitor.sources.base import Source


class Publisher:
    """`report` hears of what could not be read."""

    def __init__(self, link: Link, config: Config, report: Report) -> None:
        self._link = link
        self._report = report
        self._id = uuid.uuid4().hex
        self._read = partial(
            read_source, video=config.video, names=StreamNames(), risk=build_risk_scorer(config)
        )
        self._counts: Counter[str] = Counter()

    async def publish(self, sources: Sequence[Source]) -> None:
        """Return once every source has ended, and the broker has stored all of it."""
        self._link.spawn(stay_present(self._link, self._id))
        async with asyncio.TaskGroup() as tasks:
            for source in sources:
                tasks.create_task(self._publish(source))

    async def _publish(self, source: Source) -> None:
        # One at a time keeps the order through any retry. Meanwhile a log waits, and a camera goes on.
        async with aclosing(in_thread(partial(self._read, source))) as items:
            async for item in items:
                if isinstance(item, Problem):
                    self._report(item)
                else:
                    await send_input(self._link, self._numbered(item))

    def _numbered(self, arrival: Arrival) -> Sent:
        happened = arrival.happened
        jpeg = happened.jpeg if isinstance(happened, Observed) else None
        assert isinstance(happened, Observed | Lost | End), "a source gives nothing else"
        if isinstance(happened, Lost):
            self._report(Problem(arrival.stream, happened.cause))
        if jpeg is not None and len(jpeg) > MAX_FRAME_BYTES:
            raise InputError(
                f"{arrival.stream}: a frame of {len(jpeg):,} bytes is over the broker's limit of"
                f" {MAX_FRAME_BYTES:,}: lower video.size or video.quality"
            )
        self._counts[arrival.stream] += 1
        return Sent(
            stream=arrival.stream,
            epoch=arrival.epoch,
            number=self._counts[arrival.stream] - 1,
            publisher=self._id,
            live=arrival.live,
            happened=happened,
            jpeg=jpeg,
        )
