"""The alerts that the page shows: this run's, after the newest from the journal."""

from dataclasses import dataclass
from typing import Any

from monitor.core.effects import Alert
from monitor.journal.marks import marks
from monitor.journal.store import Journal
from monitor.web.streams import excerpt
from monitor.web.timeline import window_id

MAX_CARDS = 200


@dataclass
class Card:
    alert: Alert
    epoch: str
    at: float  # Unix time.
    delay: float | None = None  # Seconds since capture, where the dashboard saw the observation arrive.
    mark: str | None = None
    earlier: bool = False  # From a run before this one.

    def render(self) -> dict[str, Any]:
        alert = self.alert
        return alert.brief() | {
            "evidence": [excerpt(seen) for seen in alert.evidence],
            "window": window_id(alert.stream, self.epoch, alert.query),
            "at": self.at,
            "delay": (alert.time - alert.observed_at or None) if self.delay is None else self.delay,
            "mark": self.mark,
            "earlier": self.earlier,
        }


class Alerts:
    def __init__(self, journal: Journal | None) -> None:
        self.cards: dict[str, Card] = {}
        self._journal = journal
        if journal is not None:
            marked = marks(journal)
            for entry in journal.entries(["alert"], newest=MAX_CARDS):
                alert = Alert.model_validate(entry.body)
                self.add(Card(alert, entry.epoch, entry.stored_at, mark=marked.get(alert.id), earlier=True))

    def add(self, card: Card) -> None:
        self.cards.pop(card.alert.id, None)  # A file that is watched again is told again.
        self.cards[card.alert.id] = card
        if len(self.cards) > MAX_CARDS:
            del self.cards[next(iter(self.cards))]

    def newest(self, count: int, stream: str | None) -> list[Alert]:
        """Oldest first. The journal reaches further back; the cards hold what a full disk kept out of it."""
        found = {key: card for key, card in self.cards.items() if stream in (None, card.alert.stream)}
        for entry in self._journal.entries(["alert"], stream=stream, newest=count) if self._journal else ():
            found[entry.body["id"]] = Card(Alert.model_validate(entry.body), entry.epoch, entry.stored_at)
        return [card.alert for card in sorted(found.values(), key=lambda card: card.at)[-count:]]
