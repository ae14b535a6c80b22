"""Puts each kind of message where it belongs. Every call returns once the broker has stored it."""

from monitor.broker import layout, oversize
from monitor.broker.link import Link
from monitor.broker.messages import Delayed, LaneMessage, Outcome
from monitor.core.text import plain

_DEAD_BYTES = 1 << 19  # Of a dead letter's body: with headers, the whole might not fit.


async def send_input(link: Link, message: LaneMessage) -> None:
    data = await oversize.wrap(link, message.encode())
    await link.store(layout.INPUT_QUEUE, layout.subject_of(message.stream), data)


async def send_timer(link: Link, timer: Delayed) -> None:
    await link.store(layout.TIMER_QUEUE, layout.TIMERS, await oversize.wrap(link, timer.encode()))


async def send_outcome(link: Link, outcome: Outcome) -> None:
    data = await oversize.wrap(link, outcome.encode())
    await link.store(layout.OUTCOME_QUEUE, layout.OUTCOMES, data, {"Nats-Msg-Id": outcome.id})


async def send_dead_letter(link: Link, subject: str, body: bytes, cause: str, *, once: str = "") -> None:
    """Letters with the same `once` are stored once."""
    headers = {"Monitor-Subject": _header(subject), "Monitor-Cause": _header(cause)}
    if once:
        headers["Nats-Msg-Id"] = once
    await link.store(layout.DEAD_QUEUE, layout.DEAD, body[:_DEAD_BYTES], headers)


def _header(text: str) -> str:
    return " ".join(plain(text[:1000]).split()).encode("ascii", "backslashreplace").decode()
