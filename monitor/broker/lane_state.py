"""All that workers know about one lane. It is saved as a whole, and only over the version that was read."""

import zlib
from typing import Any

from nats.js.errors import KeyNotFoundError, KeyWrongLastSequenceError
from pydantic import BaseModel, Field, ValidationError, model_validator

from monitor.broker import layout, oversize
from monitor.broker.consuming import TakenMessage
from monitor.broker.link import Link
from monitor.broker.messages import Outcome
from monitor.core.errors import InputError
from monitor.core.state import State
from monitor.engine.checkpoint import Checkpoint
from monitor.engine.clock import Clock, StreamPosition

_ROUNDING = 0.001  # Seconds. The broker gives a message's time in two forms.


class Epoch(Checkpoint):
    """One epoch of a stream: its checkpoint, and how far its messages have been taken."""

    live: bool
    taken: int = 0  # Messages so far.
    publisher: str | None = None  # The one for whose death a timer is set.

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, saved: Any) -> Any:
        """That kept a clock of its own: `offset`, and for pushed events `origin`."""
        if not isinstance(saved, dict) or "offset" not in saved:
            return saved
        state = State.model_validate(saved["state"])
        time = max((o.time for o in (*state.seen, *state.unseen)), default=0.0)
        cursor = StreamPosition(saved["taken"], time, time + (saved["offset"] or 0.0), saved.get("origin"))
        return saved | {"state": state, "clock": Clock(cursor=cursor, offset=saved["offset"])}


class LaneState(BaseModel, populate_by_name=True, serialize_by_alias=True):
    epochs: dict[str, Epoch] = Field(default={}, alias="runs")  # The one last heard from is last.
    forgotten: dict[str, int] = {}  # Of older epochs only `taken` is kept, to know their files again.
    frames: dict[str, int] = Field(default={}, alias="shelf")  # The place of each frame.
    alarm: float | None = None  # The Unix time for which a Wake is set.
    rests_until: float = 0.0  # Unix time. After a live stream's failed call, the next waits until then.
    failing_since: float | None = None  # Unix time, while the model gives no answer.

    # The last message that was done with. The time tells a broker that has started counting again.
    sequence: int = 0
    stored_at: float = 0.0
    looked_ahead: int = 0  # The signals and timers up to this message have been played before their turn.
    # Saved before it is published, so that a model's answer is used once whoever dies when.
    outbox: Outcome | None = None
    outbox_for: int = 0

    @property
    def stream(self) -> str:
        return next((epoch.state.stream for epoch in self.epochs.values()), "")

    @property
    def epoch(self) -> str:
        """The name of the one last heard from."""
        return next((epoch.state.epoch for epoch in reversed(self.epochs.values())), "")

    def asking(self) -> Epoch | None:
        """A live epoch whose query is still to be answered."""
        return next((e for e in self.epochs.values() if e.live and e.state.in_flight is not None), None)

    def has_done(self, taken: TakenMessage) -> bool:
        return taken.sequence <= self.sequence and taken.stored_at <= self.stored_at + _ROUNDING


class LaneRevision:
    """A lane's state, as read at one revision."""

    def __init__(self, link: Link, lane: str, revision: int | None, stored: bytes) -> None:
        self._link = link
        self._lane = lane
        self._revision = revision
        self._stored = stored
        self.state = LaneState()
        self.damaged = False

    @classmethod
    async def of(cls, link: Link, lane: str) -> "LaneRevision":
        async def get() -> LaneRevision:
            try:
                entry = await link.buckets[layout.RECORDS].get(lane)
            except KeyNotFoundError as error:
                return cls(link, lane, error.entry.revision if error.entry else None, b"")
            return cls(link, lane, entry.revision, entry.value or b"")

        checkout = await link.persist(get)
        try:
            if checkout._stored:
                data = zlib.decompress(await oversize.unwrap(link, checkout._stored))
                checkout.state = LaneState.model_validate_json(data)
        except (zlib.error, ValidationError, InputError):
            checkout.damaged = True
        return checkout

    async def save(self) -> bool:
        """False if another worker has saved since, or the broker's answer was lost: read it again."""
        data = await oversize.wrap(self._link, zlib.compress(self.state.model_dump_json().encode(), 1))

        async def update() -> bool:
            try:
                bucket = self._link.buckets[layout.RECORDS]
                self._revision = await bucket.update(self._lane, data, self._revision)
            except KeyWrongLastSequenceError:
                return False
            return True

        if saved := await self._link.persist(update):
            await oversize.discard(self._link, self._stored)
            self._stored = data
        return saved
