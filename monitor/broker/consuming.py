"""Takes messages from a work queue. Nothing is acknowledged unless its handler says so.

FastStream subscribes, fetches and acknowledges. Its decorated handlers and its acknowledgement policies can't
keep our guarantees: lanes come and go while a worker runs; the default policy drops a message whose handler
raises; NACK_ON_ERROR redelivers with no pause, and for ever if the body fails the handler's annotation; and
nothing renews the claim on a message during a slow model call. So bodies are read, and settled, here.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from faststream import AckPolicy
from faststream.nats import JStream
from faststream.nats.message import NatsMessage
from nats.js.api import ConsumerConfig, ConsumerInfo
from nats.js.errors import APIError, NotFoundError
from pydantic import ValidationError

from monitor.broker import layout, oversize
from monitor.broker.link import BROKER_ERRORS, PAUSE, Link
from monitor.broker.messages import Message
from monitor.broker.sending import send_dead_letter
from monitor.core.errors import InputError, explain

M = TypeVar("M", bound=Message)

_QUIET = 5.0  # Seconds without a message that end a visit.
_FORGOTTEN = 3600.0  # Seconds without a visit after which the broker drops a consumer, but no message.


@dataclass(frozen=True)
class TakenMessage:
    subject: str
    body: bytes
    sequence: int
    stored_at: float  # Unix time, by the broker's clock.
    deliveries: int


# Returns None when the message is done with, or the seconds after which it is to be given out again.
Handler = Callable[[TakenMessage], Awaitable[float | None]]


class Consumer:
    """A durable consumer that any number of processes share. If `ordered`, they get one message at a time."""

    def __init__(self, link: Link, queue: str, subject: str, *, ordered: bool = True) -> None:
        self._link = link
        self._queue = queue
        self._subject = subject
        self._name = layout.digest(subject)
        self._config = ConsumerConfig(
            durable_name=self._name,
            filter_subject=subject,
            max_ack_pending=1 if ordered else -1,
            ack_wait=link.settings.failover,
            max_deliver=-1,
            inactive_threshold=_FORGOTTEN,
        )

    async def serve(self, handle: Handler) -> None:
        while True:
            await self.visit(handle)

    async def visit(self, handle: Handler) -> None:
        """Handle messages until none has come for a while."""
        failover = await self._link.persist(self._check)
        subscriber = self._link.broker.subscriber(
            self._subject,
            stream=JStream(self._queue, declare=False),
            durable=self._name,
            config=self._config,
            pull_sub=True,
            ack_policy=AckPolicy.MANUAL,
            persistent=False,
        )
        try:
            await subscriber.start()
            while (message := await subscriber.get_one(timeout=_QUIET)) is not None:
                await self._settle(message, handle, failover)
        except BROKER_ERRORS:  # What was not acknowledged comes again, and the next visit checks all anew.
            await asyncio.sleep(PAUSE)
        finally:
            with contextlib.suppress(*BROKER_ERRORS):
                await subscriber.stop()

    async def _check(self) -> float:
        """Make sure that the consumer exists and works. Returns its time to fail over."""
        js = self._link.js
        try:
            info = await js.consumer_info(self._queue, self._name)
        except NotFoundError:
            info = await js.add_consumer(self._queue, self._config)
        if info.config.max_ack_pending != self._config.max_ack_pending:
            wanted = self._config.max_ack_pending
            raise InputError(f"the consumer {self._name} of {self._queue} must have max_ack_pending {wanted}")
        if await self._is_stuck(info):
            # A work queue holds just what is not done with, so a new consumer loses nothing.
            await js.delete_consumer(self._queue, self._name)
            await js.add_consumer(self._queue, self._config)
        elif not info.num_pending:
            await self._sweep(_position(info)[0])
        return info.config.ack_wait or self._link.settings.failover

    async def _sweep(self, done: int) -> None:
        """Drop acknowledged messages that a killed broker brought back, but can't find by their subject."""
        js = self._link.js
        with contextlib.suppress(APIError):  # Another process was first.
            while (state := (await js.stream_info(self._queue)).state).messages and state.first_seq <= done:
                if (await js.get_msg(self._queue, state.first_seq)).subject != self._subject:
                    return
                await js.delete_msg(self._queue, state.first_seq)

    async def _is_stuck(self, info: ConsumerInfo) -> bool:
        """A broker that was killed can come back with a consumer that is out of step with its queue.

        It then waits for ever for a message that is gone, or has passed one that is not.
        """
        js = self._link.js
        done, given, waiting = _position(info)
        try:
            oldest = (await js.get_msg(self._queue, 1, self._subject, next=True)).seq or 0
        except NotFoundError:
            oldest = given + 1
        if done < oldest <= given if waiting else oldest > given:
            return False
        await asyncio.sleep(PAUSE)  # One that was merely moving while we looked will have moved.
        return _position(await js.consumer_info(self._queue, self._name)) == (done, given, waiting)

    async def _settle(self, message: NatsMessage, handle: Handler, failover: float) -> None:
        raw = message.raw_message
        about = raw.metadata
        taken = TakenMessage(
            raw.subject, raw.data, about.sequence.stream, about.timestamp.timestamp(), about.num_delivered
        )
        working = asyncio.create_task(_keep_claim(message, failover / 4))
        try:
            again = await handle(taken)
        except asyncio.CancelledError:
            with contextlib.suppress(*BROKER_ERRORS):
                await message.nack()  # On leaving, spare the stream the wait for a fail-over.
            raise
        finally:
            working.cancel()
        if again is None:
            await message.ack()
            await oversize.discard(self._link, taken.body)
        else:
            await message.nack(delay=again)


async def read_or_bury(link: Link, taken: TakenMessage, kind: type[M]) -> M | None:
    """The message, or None if it can't be read and has gone to the dead letters."""
    try:
        return kind.model_validate_json(await oversize.unwrap(link, taken.body))
    except (ValidationError, InputError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else str(error)
        await send_dead_letter(link, taken.subject, taken.body, cause)
        link.warn(f"a message on {taken.subject} went to {layout.DEAD}: {cause}")
        return None


def _position(info: ConsumerInfo) -> tuple[int, int, int]:
    """The last sequence number acknowledged, the last given out, and how many await acknowledgement."""
    done, given = (mark.stream_seq if mark else 0 for mark in (info.ack_floor, info.delivered))
    return done, given, info.num_ack_pending or 0


async def _keep_claim(message: NatsMessage, interval: float) -> None:
    """Without this, a slow handler's message would go to a second worker as well."""
    while True:
        await asyncio.sleep(interval)
        with contextlib.suppress(*BROKER_ERRORS):
            await message.in_progress()
