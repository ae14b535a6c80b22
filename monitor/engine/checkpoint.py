"""All that a stream needs to go on after a restart, which journal and broker keep alike, and the spend."""

import time
from collections.abc import Callable

from pydantic import BaseModel, Field, ValidationError

from monitor.core.state import State
from monitor.core.types import Usage, sparse
from monitor.engine.clock import Clock
from monitor.engine.journal_writer import JournalWriter
from monitor.journal.lease import OWN
from monitor.models.ledger import Spending
from monitor.models.settings import ModelSettings

_CAPS = ("max_calls", "max_calls_per_hour", "max_spend", "max_spend_per_hour")


class Checkpoint(BaseModel):
    state: State
    clock: Clock = Field(default_factory=Clock)
    correction: float = sparse(0.0)  # How far the system's clock was set forward while that clock ran.


class SavedLedger:
    """A ledger whose every change goes into the journal's next commit."""

    def __init__(self, writer: JournalWriter, key: str, spending: Spending) -> None:
        self._writer, self._key, self._spending = writer, key, spending

    async def read(self) -> Spending:
        return self._spending

    async def update(self, change: Callable[[Spending], Spending]) -> None:
        self._spending = change(self._spending)
        self._writer.save(self._key, OWN, self._spending.model_dump_json)


def caps_of(model: ModelSettings) -> dict[str, float]:
    return {name: cap for name in _CAPS if (cap := getattr(model, name)) is not None}


def saved_ledger(writer: JournalWriter | None, model: ModelSettings, *, live: bool) -> SavedLedger | None:
    """Go on with what was spent under the same model and caps. A run of files has a total of its own."""
    key = f"spend {'live' if live else 'files'} {model.name} {caps_of(model)}"
    if writer is None or not caps_of(model) or (saved := writer.lease.claim(key)) is None:
        return None
    try:
        spending = Spending.model_validate_json(saved.bodies.get(OWN, "{}"))
    except ValidationError:
        spending = Spending()
    for call, hold in spending.holds.items():  # Calls that a crash cut off may still have been billed.
        spending = spending.settled(call, Usage(cost=hold.cost), time.time())
    return SavedLedger(writer, key, spending if live else spending.model_copy(update={"total": Usage()}))
