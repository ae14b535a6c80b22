"""Keeps the frames that a stream's state refers to.

Each stream has numbered places, and a new frame overwrites one that is no longer needed. So storage is
bounded with no deleting, whoever dies when.
"""

import hashlib
from collections.abc import Mapping
from itertools import count

from nats.js.errors import KeyNotFoundError

from monitor.broker import layout
from monitor.broker.link import Link


def free_place(places: Mapping[str, int]) -> int:
    return next(place for place in count() if place not in places.values())


async def put_frame(link: Link, stream: str, place: int, key: str, jpeg: bytes) -> None:
    await link.persist(lambda: link.buckets[layout.FRAMES].put(_name(stream, place), _tag(key) + jpeg))


async def get_frame(link: Link, stream: str, place: int, key: str) -> bytes | None:
    """None if it has expired, or another has taken its place."""

    async def get() -> bytes:
        try:
            return (await link.buckets[layout.FRAMES].get(_name(stream, place))).value or b""
        except KeyNotFoundError:
            return b""

    data, tag = await link.persist(get), _tag(key)
    return data.removeprefix(tag) if data.startswith(tag) else None


def _name(stream: str, place: int) -> str:
    return f"{layout.lane_of(stream)}.{place}"


def _tag(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
