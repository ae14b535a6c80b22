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
    shock electrocution electrocute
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
    water liquid fluid
    stove hob burner cooker cooktop stovetop
    pan skillet wok pot saucepan
    child toddler kid baby infant
    cable cord wire
    socket outlet
    unattended unwatched unsupervised
    stairs staircase stairway steps
    oil grease fat
"""
# Words that many unrelated hazards share.
_VAGUE = terms("""
    hazard hazardous risk risky danger dangerous unsafe possible potential cause person people man woman child
    worker resident left leaving floor ground tile kitchen room area counter table edge close open
""")


def _heads(lines: str) -> dict[str, str]:
    return {term: line.split()[0] for line in lines.strip().splitlines() for term in terms(line)}


_KIND_OF = _heads(_KINDS)
_HEAD_OF = _KIND_OF | _heads(_SYNONYMS)
_KIND_NAMES = frozenset(_KIND_OF.values())


def _meaning(text: str) -> set[str]:
    return {_HEAD_OF.get(term, term) for term in terms(text)} - _VAGUE


def _overlap(a: set[str], b: set[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b)) if a and b else 0.0


def same_hazard(a: Hazard, b: Hazard) -> bool:
    """Is `b` the hazard `a` again?"""
    if a.rule is not None and b.rule is not None:
        return a.rule == b.rule
    if a.hazard.casefold().split() == b.hazard.casefold().split():
        return True
    old, new = _meaning(a.hazard), _meaning(b.hazard)
    old_story, new_story = old | _meaning(a.reason), new | _meaning(b.reason)
    if (new & _KIND_NAMES) - old_story or _name_other_things(old, new):
        return False
    if old & new & _KIND_NAMES and (old <= new_story or new <= old_story):
        return True  # One kind of danger, and one title only says more than the other.
    # A title that swaps a word for another may name another thing, so the reasons must agree too.
    swapped = bool(old - new and new - old)
    if not swapped:
        return _overlap(old, new) >= 0.6
    kin = bool(old & new & _KIND_NAMES)
    return _overlap(old, new) >= (0.5 if kin else 0.7) and _overlap(old_story, new_story) >= 0.4


def _name_other_things(old: set[str], new: set[str]) -> bool:
    """Bed 3 is not bed 4, whatever else the titles share."""
    return all(any(c.isdigit() for term in only for c in term) for only in (old - new, new - old))
