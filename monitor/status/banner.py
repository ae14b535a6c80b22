"""The status in two lines: the worst thing that is true, and what else a person should know."""

from typing import NamedTuple

from monitor.core.types import rank
from monitor.status.status import Status
from monitor.status.stream import Standing

_NAMED = 5  # Streams, in one sentence.
_OWN_TROUBLES = (
    ("target failing", "warning", "Notifications are not getting through"),
    ("journal failing", "warning", "Nothing is being stored"),
    ("no input", "idle", "Connected, and waiting for input"),
)


class Banner(NamedTuple):
    tone: str  # A severity, "blind", "idle", or "clear", which alone is green.
    headline: str
    detail: str


def banner(status: Status) -> Banner:
    standings = status.standings()

    def that(standing: Standing) -> list[str]:
        return [name for name, own in standings.items() if own == standing]

    blind = that("blind")
    missed = [name for name, stream in status.streams.items() if stream.missed]
    silenced = [name for name, stream in status.running().items() if stream.is_silenced and not stream.ended]
    untaught = [zone for stream in status.running().values() if not stream.ended for zone in stream.untaught]
    notes = [
        untaught and f"Not guarded until taught: {_listed(untaught)}.",
        silenced and f"Silenced: {_listed(silenced)}.",
        missed and f"Not fully assessed: {_listed(missed)}.",
        *(f"{cause[0].upper()}{cause[1:]}." for cause in status.faults.values()),
    ]

    def say(tone: str, headline: str, detail: str = "") -> Banner:
        return Banner(tone, headline, " ".join(str(part) for part in (detail, *notes) if part))

    cards, unshown = [card for card in status.cards.values() if card.open], status.cards.unshown
    headline = _count(len(cards) + len(unshown), "open alert")
    headline += f", and blind on {_count(len(blind))}" if blind else ""
    if cards:
        worst = max(reversed(cards), key=lambda card: rank(card.alert.severity)).alert
        return say(worst.severity, headline, f"{worst.stream}: {worst.hazard.removesuffix('.')}.")
    if unshown:
        return say(max(set(unshown.values()), key=rank), headline, "`monitor alerts` lists them.")
    if blind:
        return say("blind", f"Blind on {_count(len(blind))}", "A hazard there would go unseen.")
    if hazard := that("hazard"):
        return say("warning", "A hazard at the last look", f"On {_listed(hazard)}.")
    if missed:
        return say("blind", "Some input was never assessed")
    for trouble, tone, words in _OWN_TROUBLES:
        if status.faults and status.troubles()[trouble]:
            return say(tone, words)
    if silenced:
        return say("idle", "Alerts are held back")
    if untaught:
        return say("idle", "A zone needs its examples")
    if waiting := that("waiting"):
        return say("idle", "Waiting for the model", f"On {_listed(waiting)}.")
    if clear := that("clear"):
        return say("clear", "No hazard seen", f"Watching {_count(len(clear))}.")
    return say("idle", "Waiting for input" if that("idle") else "Nothing is being watched")


def _count(number: int, noun: str = "stream") -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
