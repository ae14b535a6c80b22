"""Whether two hazards are one, however worded. When unsure they differ, so the person is told."""

from monitor.core.policies.words import terms
from monitor.core.types import Hazard

# Each line is one kind of danger and the words for it. A hazard that names a new kind is never a repeat.
_KINDS = """
    spill spilt spillage puddle wet slip slippery slick
    fire flame blaze ablaze aflame alight ignite burning
    smoke smoky smoulder smolder
    gas propane butane methane
    knife knives blade cleaver
    shock electrocution electrocute electric electrical power
    fall fallen fell collapse lying
    trip tripping stumble
    choke choking
    drown drowning
    scald boiling
    poison poisonous toxic
    glass shard
    bleed bleeding blood
"""
_SYNONYMS = """
    stove hob burner cooker cooktop stovetop
    pan skillet wok pot saucepan
    child toddler kid baby infant
    cable cord wire
    socket outlet
    unattended unwatched unsupervised
    stairs staircase stairway steps
    oil grease fat
"""
_ROOMS = terms("kitchen bedroom bathroom hall hallway corridor garage garden balcony basement lounge office")
# Words that many unrelated hazards share, or that a rewording adds without naming anything.
_VAGUE = _ROOMS | terms("""
    hazard hazardous risk risky danger dangerous unsafe possible potential cause make create pose present
    person people man woman worker resident left leaving remain spread appear visible large small liquid
    floor ground tile surface patch pool room area counter table edge close open
""")


def _heads(lines: str) -> dict[str, str]:
    return {term: line.split()[0] for line in lines.strip().splitlines() for term in terms(line)}


_KIND_OF = _heads(_KINDS)
_HEAD_OF = _KIND_OF | _heads(_SYNONYMS)
_KIND_NAMES = frozenset(_KIND_OF.values())


def _meaning(text: str) -> set[str]:
    return {_HEAD_OF.get(term, term) for term in terms(text)} - _VAGUE


def same_hazard(a: Hazard, b: Hazard) -> bool:
    """Is `b` the hazard `a` again?"""
    if a.rule is not None and b.rule is not None:
        return a.rule == b.rule
    if a.hazard.casefold().split() == b.hazard.casefold().split():
        return True
    old, new = _meaning(a.hazard), _meaning(b.hazard)
    # What each title names that the other hazard mentions nowhere.
    only_old, only_new = old - new - _meaning(b.reason), new - old - _meaning(a.reason)
    if only_new & _KIND_NAMES or _elsewhere(a.hazard, b.hazard):
        return False
    overlap = 2 * len(old & new) / (len(old) + len(new) or 1)
    if only_old and only_new:  # A word swapped for another may name another thing.
        return overlap > 0.75
    return bool(old & new & _KIND_NAMES) or overlap >= 0.6


def _elsewhere(a: str, b: str) -> bool:
    """The kitchen is not the bedroom, and bed 3 is not bed 4, whatever else the titles share."""
    here, there = ({t for t in terms(title) if t in _ROOMS or not t.isalpha()} for title in (a, b))
    return bool(here - there and there - here)
