"""Carries what is too large for one message: the message holds its start, and the object store the rest.

The start stays in the message so that large ones still fill a queue, and so hold their sender back.
"""

import asyncio
import contextlib
import re
import uuid

from nats.js.errors import ObjectNotFoundError

from monitor.broker.link import BROKER_ERRORS, Link
from monitor.core.errors import InputError

_LABEL = re.compile(rb"PARCEL ([0-9a-f]{32})\n")
_SPARE = 4096  # Bytes of a message that are left for its headers and the label.
_TIMEOUT = 30.0  # The library's read waits for ever for a piece that an outage has lost.


async def wrap(link: Link, data: bytes) -> bytes:
    room = link.client.max_payload - _SPARE
    if len(data) <= room:
        return data
    name = uuid.uuid4().hex
    await link.persist(lambda: link.oversize.put(name, data[room:]))
    return f"PARCEL {name}\n".encode() + data[:room]


async def unwrap(link: Link, data: bytes) -> bytes:
    if (label := _LABEL.match(data)) is None:
        return data

    async def get() -> bytes:
        try:
            return (await asyncio.wait_for(link.oversize.get(label[1].decode()), _TIMEOUT)).data or b""
        except ObjectNotFoundError:
            raise InputError("the rest of it is no longer in the object store") from None

    return data[label.end() :] + await link.persist(get)


async def discard(link: Link, data: bytes) -> None:
    """Drop the rest of a message that is done with. If this fails, it expires."""
    if (label := _LABEL.match(data)) is not None:
        with contextlib.suppress(*BROKER_ERRORS):
            await link.oversize.delete(label[1].decode())
