"""Timers that outlive the worker that set them: each is a message that is put back until it is due."""

from functools import partial

from monitor.broker import layout
from monitor.broker.consuming import Consumer, TakenMessage, read_or_bury
from monitor.broker.link import Link
from monitor.broker.messages import Delayed, Gone
from monitor.broker.presence import is_gone
from monitor.broker.sending import send_input


async def serve_timers(link: Link) -> None:
    await Consumer(link, layout.TIMER_QUEUE, layout.TIMERS, ordered=False).serve(partial(_handle, link))


async def _handle(link: Link, taken: TakenMessage) -> float | None:
    if (timer := await read_or_bury(link, taken, Delayed)) is None:
        return None
    if taken.deliveries == 1 and timer.seconds:
        return timer.seconds
    if isinstance(timer.then, Gone) and not await is_gone(link, timer.then.publisher):
        return link.patience / 2
    await send_input(link, timer.then)
    return None
