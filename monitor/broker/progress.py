"""How far a publisher has got with a live source. The broker keeps it, for a restart to go on from."""

import socket
import zlib

from nats.js.errors import KeyNotFoundError
from pydantic import BaseModel, ValidationError

from monitor.broker import layout
from monitor.broker.link import Link
from monitor.engine.clock import StreamPosition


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
