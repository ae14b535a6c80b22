"""The alerts in view: this run's, after the newest from the journal."""

import time
from dataclasses import dataclass

from monitor.core.effects import Alert
from monitor.core.types import Severity, rank
from monitor.journal.entries import Mark

MAX_CARDS = 200
OPEN_SECONDS = 3600.0


@dataclass
class Card:
    alert: Alert
    at: float  # Unix time.
    window: str
    mark: Mark | None = None
    earlier: bool = False  # From a run before this one.

    @property
    def open(self) -> bool:
        """Whether it wants attention. An earlier run's lapses after an hour, unless critical."""
        lasts = not self.earlier or self.alert.severity == "critical" or time.time() - self.at < OPEN_SECONDS
        return lasts and self.mark is None

    @property
    def claim(self) -> int:
        """To stay in view: least for one that is dealt with, and then by severity."""
        return rank(self.alert.severity) if self.open else -1


class Cards(dict[str, Card]):
    """By the alert's id, oldest first."""

    def __init__(self) -> None:
        super().__init__()
        self.unshown: dict[str, Severity] = {}  # Open alerts that gave way to others. They still count.

    def add(self, card: Card) -> None:
        """When there are too many, the oldest with the least claim goes."""
        self.pop(card.alert.id, None)  # A file that is watched again is told again.
        self.unshown.pop(card.alert.id, None)
        if len(self) >= MAX_CARDS:
            self.leave_out(self.pop(min(self, key=lambda key: self[key].claim)))
        self[card.alert.id] = card

    def leave_out(self, card: Card) -> None:
        if card.open:
            self.unshown[card.alert.id] = card.alert.severity

    def mark(self, alert_id: str, mark: Mark | None) -> None:
        if alert_id in self:
            self[alert_id].mark = mark
        elif mark is not None:
            self.unshown.pop(alert_id, None)
