"""All that is left to chance, drawn before any model is asked: the rules, and the shape of each sample.

Left to itself, a model writes the same few people, and puts every hazard last.
"""

import difflib
import random
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.core.errors import InputError
from monitor.rules import Rule

SHORT = range(4, 9)  # Entries, as in the paper.
LONG = range(14, 21)
FAR = 8  # In a long log, the needed entry is at least this far before the onset.

_AFTER_THE_ACCIDENT = "emergencies"  # A topic whose rules no log can show while there is still time.
_INITIALS = "ABCDEFGHIJKLMNOPRSTVWYZ"
_HOMES = ("a big city", "a suburb", "a small town", "a village", "a town by the sea", "hill country")


@dataclass(frozen=True)
class Plan:
    rule: Rule
    person: str  # What the persona is to start from.
    entries: int
    onset: int
    needs: int | None
    pictures: int

    @property
    def long(self) -> bool:
        return self.entries in LONG


def choose_rules(
    rules: Sequence[Rule], count: int, *, first: Sequence[str] = (), seed: int = 0
) -> list[Rule]:
    """Those named in `first`, then others by chance. A larger count begins with the same rules."""
    by_id = {rule.id: rule for rule in rules}
    for name in first:
        if name not in by_id:
            close = difflib.get_close_matches(name[:100], by_id, n=1)
            raise InputError(
                f"there is no rule {name[:100]!r}" + (f"; did you mean {close[0]!r}?" if close else "")
            )
    named = [by_id.pop(name) for name in dict.fromkeys(first)]
    others = [rule for rule in by_id.values() if rule.topic != _AFTER_THE_ACCIDENT]
    others.sort(key=lambda rule: random.Random(f"{seed} {rule.id}").random())
    if count > len(named) + len(others):
        raise InputError(
            f"--rules is {count:,}, but there are only {len(named) + len(others):,} to draw from"
        )
    return [*named, *others][:count]


def plan_for(rule: Rule, *, long: float = 0.0, seed: int = 0) -> Plan:
    """`long` is the chance of a long log."""
    chance = random.Random(f"{seed} {rule.id} plan")
    person = (
        f"first name begins with {chance.choice(_INITIALS)}; about {chance.randrange(20, 76)} years old;"
        f" lives in {chance.choice(_HOMES)}"
    )
    pictures = chance.choice((2, 3))
    needs: int | None
    if chance.random() < long:
        entries = chance.choice(LONG)
        onset = chance.randrange(entries - 4, entries)
        needs = chance.randrange(min(3, onset - FAR + 1))
    else:
        entries = chance.choice(SHORT)
        onset = chance.randrange(1, entries)
        needs = chance.randrange(onset) if chance.random() < 0.5 else None
    return Plan(rule, person, entries, onset, needs, pictures)
