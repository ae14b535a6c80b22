"""A publisher: reads sources near where they are, and sends what they give to their lanes."""

import asyncio
import socket
import uuid
import zlib
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial

from nats.js.errors import KeyNotFoundError
from pydantic import BaseModel, ValidationError

from monitor.broker import layout
from monitor.broker.link import Link, Report
from monitor.broker.messages import MAX_FRAME_BYTES, Sent
from monitor.broker.presence import stay_present
from monitor.broker.sending import send_input
from monitor.config.settings import Config
from monitor.core.errors import InputError, Problem
from monitor.core.inputs import Input, Lost, Observed, Regained, Unreadable
from monitor.engine.assembly import build_risk_scorer, build_zoning
from monitor.engine.clock import StreamPosition
from monitor.engine.feeds import Arrival, StreamNames, checkpoint_key, feed_of, trouble_in
from monitor.engine.threads import in_thread
from monitor.sources.base import Resumable, Source
from monitor.sources.logs.following import GAP
from monitor.sources.subscribed import Topic


class Progress(BaseModel):
    epoch: str
    position: str | None = None
    # By the name that each stream asks for.
    sent: dict[str, int] = {}
    cursors: dict[str, StreamPosition] = {}


async def load_progress(link: Link, source: str) -> Progress | None:
    async def get() -> Progress | None:
        try:
            entry = await link.buckets[layout.RECORDS].get(_key(source))
            return Progress.model_validate_json(zlib.decompress(entry.value or b""))
        except (KeyNotFoundError, zlib.error, ValidationError):
            return None  # It is read from its start, and the journal knows the alerts that it has told.

    return await link.persist(get)


async def save_progress(link: Link, source: str, progress: Progress) -> None:
    data = zlib.compress(progress.model_dump_json().encode(), 1)
    await link.persist(lambda: link.buckets[layout.RECORDS].put(_key(source), data))


def _key(source: str) -> str:
    """Beside the lanes' states, whose keys have no dot, so that it expires when they do."""
    return f"source.{layout.digest(ascii((socket.gethostname(), source)))}"


_SAVE_SECONDS = 1.0


class Publisher:
    """`report` hears of what could not be read."""

    def __init__(self, link: Link, config: Config, report: Report) -> None:
        self._link = link
        self._report = report
        self._id = uuid.uuid4().hex
        self._feed_of = partial(
            feed_of,
            video=config.video,
            names=StreamNames(),
            risk=build_risk_scorer(config),
            zoning=build_zoning(config),
        )

    async def publish(self, sources: Sequence[Source]) -> None:
        """Return once every source has ended, and the broker has stored all of it."""
        self._link.spawn(stay_present(self._link, self._id))
        async with asyncio.TaskGroup() as tasks:
            for source in sources:
                tasks.create_task(self._publish(source))

    async def _publish(self, source: Source) -> None:
        feed, key = self._feed_of(source), checkpoint_key(source)
        progress = (key and await load_progress(self._link, key)) or Progress(epoch=source.epoch)
        for wanted, cursor in progress.cursors.items():
            feed.intake(wanted, cursor)
        if progress.position is not None and isinstance(source, Resumable):
            source.resume(progress.position)
        if isinstance(source, Topic):
            source.keep_session()
        if key:
            await save_progress(self._link, key, progress)  # The epoch, before any worker sees it.
        sending, unsaved = asyncio.Lock(), asyncio.Event()

        async def keep_saving() -> None:
            """Also once the source is quiet: if its file is replaced, new lines must not get used numbers."""
            while key and await unsaved.wait():
                async with sending:
                    unsaved.clear()
                    await save_progress(self._link, key, progress)
                await asyncio.sleep(_SAVE_SECONDS)

        # One at a time keeps the order through any retry. Meanwhile a log waits, and a camera goes on.
        async with asyncio.TaskGroup() as tasks, aclosing(in_thread(partial(feed.read, source))) as arrivals:
            saving = tasks.create_task(keep_saving())
            async for arrival in arrivals:
                async with sending:
                    await self._send(source, key, progress, arrival)
                unsaved.set()
            saving.cancel()

    async def _send(self, source: Source, key: str | None, progress: Progress, arrival: Arrival) -> None:
        # After a crash, workers may have seen more than `progress` knows, and would pass over new lines.
        gap = any(isinstance(h, Unreadable) and h.cause.endswith(GAP) for h in arrival.inputs.values())
        if gap:
            progress.epoch, progress.sent = uuid.uuid4().hex, {}
        messages = [
            self._numbered(source, progress, arrival, intake.stream, intake.wanted, happened)
            for intake, happened in arrival.inputs.items()
        ]
        progress.position = arrival.position or progress.position
        # What is read again after a crash gets the same numbers, and workers pass over it. News of the
        # source itself would not come again in the same place, so its numbers are saved first.
        if key and (gap or not messages or any(isinstance(m.happened, Lost | Regained) for m in messages)):
            await save_progress(self._link, key, progress)
        for message in messages:
            await send_input(self._link, message)
        if arrival.confirm is not None:
            arrival.confirm()

    def _numbered(
        self, source: Source, progress: Progress, arrival: Arrival, stream: str, wanted: str, happened: Input
    ) -> Sent:
        jpeg = happened.jpeg if isinstance(happened, Observed) else None
        if trouble := trouble_in(arrival, happened):
            self._report(Problem(stream, trouble))
        if jpeg is not None and len(jpeg) > MAX_FRAME_BYTES:
            raise InputError(
                f"{stream}: a frame of {len(jpeg):,} bytes is over the broker's limit of"
                f" {MAX_FRAME_BYTES:,}: lower video.size or video.quality"
            )
        number = progress.sent.get(wanted, 0)
        progress.sent[wanted] = number + 1
        if arrival.cursor is not None:
            progress.cursors[wanted] = arrival.cursor
        return Sent(
            stream=stream,
            epoch=progress.epoch,
            number=number,
            publisher=self._id,
            live=source.live or source.open_ended,
            happened=happened,
            jpeg=jpeg,
        )
