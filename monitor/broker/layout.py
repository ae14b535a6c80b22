"""The broker's subjects, queues and buckets, and the one place that creates them."""

import hashlib
import re

from nats.js import JetStreamContext
from nats.js.api import DiscardPolicy, KeyValueConfig, ObjectStoreConfig, RetentionPolicy, StreamConfig
from nats.js.errors import NotFoundError

from monitor.config.broker import BrokerSettings

LANES = "monitor.v1.in"  # Followed by a lane's name.
OUTCOMES = "monitor.v1.outcomes"
TIMERS = "monitor.v1.timers"
DEAD = "monitor.v1.dead"

# JetStream calls these streams. Here that word is taken.
INPUT_QUEUE = "MONITOR_V1_IN"
OUTCOME_QUEUE = "MONITOR_V1_OUTCOMES"
TIMER_QUEUE = "MONITOR_V1_TIMERS"
DEAD_QUEUE = "MONITOR_V1_DEAD"

RECORDS = "monitor_v1_records"
FRAMES = "monitor_v1_frames"
PRESENCE = "monitor_v1_presence"
LEDGER = "monitor_v1_ledger"
OVERSIZE = "monitor_v1_parcels"

_HOUR = 3600.0
_WEEK = 7 * 24 * _HOUR
_DEAD_BYTES = 64 << 20


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def lane_of(stream: str) -> str:
    """A stream's name may hold anything, and a subject may not."""
    return stream if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", stream) else digest(stream)


def subject_of(stream: str) -> str:
    return f"{LANES}.{lane_of(stream)}"


async def provision(js: JetStreamContext, settings: BrokerSettings) -> None:
    """Create what is missing. What exists is left as it is, so that an operator's changes last."""
    size = settings.queue_mb << 20
    for queue in (
        _work_queue(INPUT_QUEUE, f"{LANES}.>", size),
        _work_queue(OUTCOME_QUEUE, OUTCOMES, size),
        _work_queue(TIMER_QUEUE, TIMERS, None),
        StreamConfig(name=DEAD_QUEUE, subjects=[DEAD], max_bytes=_DEAD_BYTES, max_age=_WEEK),
    ):
        if not await _exists(js, str(queue.name)):
            await js.add_stream(queue)
    for bucket, ttl in ((RECORDS, _WEEK), (FRAMES, _HOUR), (PRESENCE, settings.patience), (LEDGER, None)):
        if not await _exists(js, f"KV_{bucket}"):
            await js.create_key_value(KeyValueConfig(bucket=bucket, ttl=ttl, direct=True))
    if not await _exists(js, f"OBJ_{OVERSIZE}"):
        await js.create_object_store(OVERSIZE, ObjectStoreConfig(bucket=OVERSIZE, ttl=_WEEK))


def _work_queue(name: str, subject: str, size: int | None) -> StreamConfig:
    # By default a full queue would drop its oldest message. This one refuses the newest, whose sender waits.
    return StreamConfig(
        name=name,
        subjects=[subject],
        retention=RetentionPolicy.WORK_QUEUE,
        discard=DiscardPolicy.NEW,
        max_bytes=size,
    )


async def _exists(js: JetStreamContext, name: str) -> bool:
    try:
        await js.stream_info(name)
    except NotFoundError:
        return False
    return True
