"""Whether a hazard is an occurrence that goes on, or a new one. When unsure, it is new."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from typing import Self

from pydantic import BaseModel

from monitor.core.policies.words import terms
from monitor.core.types import Hazard, Query

QUOTE = ": “"  # In a title, what follows is the line that was seen.

# Each line is one kind of danger and the words for it. A title that names another kind is never a repeat.
_KINDS = """
    spill spilt spillage puddle wet slip slippery slick
    fire flame blaze ablaze aflame alight ignite burning burn
    smoke smoky smoulder smolder
    gas propane butane methane
    leak
    knife knives
    shock electrocution electrocute
    fall fallen fell collapse lying
    trip stumble
    choke
    drown
    scald
    poison poisonous toxic
    bleed blood
    explode explosion
    unconscious unresponsive
"""
_SYNONYMS = """
    stove hob burner cooker cooktop stovetop
    pan skillet wok pot saucepan
    child children toddler kid boy girl
    baby infant
    cable cord wire
    socket outlet
    electric electrical
    unattended unwatched unsupervised alone
    stairs staircase stairway
    oil grease fat
    glass shard
    broken shattered
    clothes clothing garment
    medicine medication pill tablet
    block obstruct
    bath bathtub tub
    bin trash wastebasket
    car vehicle
    road street
    grab grasp
    frayed damaged
    smell odour odor
    counter countertop worktop
"""
_ROOMS = terms("kitchen bedroom bathroom hall hallway corridor garage garden balcony basement lounge office")
# Words that a rewording adds or drops without naming anything.
_VAGUE = terms("""
    hazard hazardous risk risky danger dangerous dangerously unsafe possible potential cause make create pose
    present person people man woman worker resident left leaving remain appear visible detected seen observed
    continue ongoing again now currently apparent likely large small liquid floor ground tile surface patch
    room area close caught catch broke sitting resting placed nobody
    suspected reported noticed coming rising starting began beginning switched turned heating stored exposed
""")
_SPOTS = terms("counter table sink doorway floor")
# Words that describe or place a hazard. One title may have them and the other not.
_DETAILS = (
    _ROOMS
    | _SPOTS
    | terms("hot sharp heavy young lit thick strong frying edge tea chef elderly older senior")
)

_PHRASES = [
    (re.compile(phrase, re.IGNORECASE), word)
    for phrase, word in (
        (r"\b(no[ -]?one|nobody)( is)? (watching|present|there|nearby|around)\b", "unattended"),
        (r"\b(water|liquid) on the (\w+ )?floor\b", "spill"),
        (r"\bgas (?=stove|hob|burner|cooker)|\bopen (?=flame)|(?<=fell) down\b", ""),
        (r"\b(burning|lit) (?=candle)|(?<=candle )(\w+ )?burning\b", ""),
        (r"\blying(?! (\w+ )?on the (\w+ )?(floor|ground))\b", ""),
    )
]
_FEARED = re.compile(r"\b(risk|hazard|danger|could|may|might|potential|about to)\b", re.IGNORECASE)
_NEAR = re.compile(
    r"\b(?:near|beside|by|towards?|(?:next|close) to) (?:(?:the|an?) )?(\w+ ?\w*)", re.IGNORECASE
)
_PLACE = re.compile(r"\b(?:in|on|at|from|near|by) (?:(?:the|an?) )?(\w+ ?\w*)", re.IGNORECASE)
_IN = re.compile(r"\b(?:in|into|on|onto) (?:(?:the|an?) )?(\w+ ?\w*)", re.IGNORECASE)
_ANYONE = terms("person resident worker patient adult")
_PEOPLE = _ANYONE | terms("child baby man woman")

_WHEN = re.compile(
    r"\b\d{4}-\d\d-\d\d(t(?=\d))?|\b\d\d?/\d\d?/\d{2,4}|\d\d?:\d\d(:\d\d)?( ?[ap]m\b)?|\b\d\d? ?[ap]m\b"
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: \d+)?|\b(?:[Rr]oom|[Bb]ed|[Ff]lat) \d+")
# A line's first word, which may name the person in a hazard.
_SUBJECT = re.compile(r"^[A-Z][a-z]+(?= [a-z])")
_MOST_KEPT = 10  # Titles, and lines, of one occurrence.


class Occurrence(BaseModel, frozen=True):
    """One hazard, with where and in what it was found."""

    hazard: Hazard
    titles: tuple[str, ...] = ()  # The other titles under which it has gone on.
    repeats: str | None = None  # The title of the open hazard that a chat model says it is.
    # Only on a log:
    places: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()  # Digests of what they say.
    names: tuple[str, ...] = ()  # Of the people and rooms in those lines.
    # Those lines' first words and kinds of room, which may tell two occurrences apart.
    subjects: tuple[str, ...] = ()

    @property
    def all_titles(self) -> tuple[str, ...]:
        return (self.hazard.hazard, *self.titles)

    @classmethod
    def of(cls, hazard: Hazard, query: Query) -> Self:
        cited = [o for o in query.window if o.index in hazard.evidence]
        fresh = [o for o in cited if o.index in query.fresh]
        # A model may cite only an old line, though a new one set it off. With a life at stake, assume so.
        suspect_new_line = hazard.severity == "critical" and query.fresh
        shown = fresh or ([] if suspect_new_line else cited) or query.fresh_observations
        events = [] if hazard.exact else [o for o in shown if o.frame is None]
        claimed = hazard.repeats is not None and 0 <= hazard.repeats < len(query.open_hazards)
        return cls(
            hazard=hazard,
            repeats=query.open_hazards[hazard.repeats or 0] if claimed else None,
            places=tuple(sorted({wording_of(o.location) for o in events if o.location})),
            lines=tuple(
                hashlib.sha256(ascii(wording_of(o.text or "")).encode()).hexdigest()[:12] for o in events
            ),
            names=tuple(sorted({name.casefold() for o in events for name in _NAME.findall(o.text or "")})),
            subjects=tuple(sorted({subject for o in events for subject in _subjects(o.text or "", hazard)})),
        )

    def goes_on_in(self, new: "Occurrence") -> bool:
        """Whether `new` is this occurrence again, and not merely one of its kind."""
        old, found = self.hazard, new.hazard
        if found.exact:
            return old.rule == found.rule
        if not set(new.places) <= set(self.places) or self._lacks_the_person_in(found):
            return False
        titled = same_hazard(old, found) or any(same_hazard(Hazard(hazard=t), found) for t in self.titles)
        # The model's word counts, unless it has itself named two different rules.
        claimed = new.repeats in self.all_titles and len({old.rule, found.rule} - {None}) < 2
        if set(new.lines) <= set(self.lines):
            return titled or (claimed and self.is_reworded_as(found))
        if self.names and not set(new.names) <= set(self.names):
            return False
        if found.severity == "critical":
            return titled and claimed
        if claimed:
            return titled or self.is_reworded_as(found)
        return titled and (not self.subjects or set(new.subjects) <= set(self.subjects))

    def joined(self, new: "Occurrence") -> Self:
        """This occurrence, now that it has gone on in `new`."""
        titles = [
            t
            for t in dict.fromkeys((*self.titles, *new.titles, new.hazard.hazard))
            if t != self.hazard.hazard
        ]
        lines = list(dict.fromkeys((*self.lines, *new.lines)))
        return self.model_copy(update={"titles": (*titles[-_MOST_KEPT:],), "lines": (*lines[-_MOST_KEPT:],)})

    def is_reworded_as(self, found: Hazard) -> bool:
        """Whether `found` speaks of the same thing. By itself that does not make it a repeat."""
        known = frozenset().union(*map(_meaning, self.all_titles))
        title, reason = _meaning(found.hazard), _meaning(found.reason)
        if found.severity != "critical":
            shared = (title | reason - _KIND_NAMES) & known
        elif title & _KIND_NAMES - known:
            return False
        else:  # "He lies beside the pan" does not make a collapse the smoking pan.
            shared = (title | reason & _KIND_NAMES) & known
        return bool(shared - _PEOPLE) and not self._lacks_the_person_in(found)

    def _lacks_the_person_in(self, found: Hazard) -> bool:
        """A hazard that has reached a person, or another person, is new, however much else is the same."""
        known, named = _people(" ".join(self.all_titles)), _people(found.hazard)
        if not named or (found.rule is not None and found.rule == self.hazard.rule):
            return False
        return not known or bool(known - _ANYONE and named - _ANYONE - known)


def _people(title: str) -> frozenset[str]:
    return _heads_in(re.sub(r"(?i)\bsome(one|body)\b", "person", title)) & _PEOPLE


def _subjects(line: str, hazard: Hazard) -> frozenset[str]:
    first_word = _SUBJECT.findall(line) if _people(hazard.hazard) else []
    return terms("".join(first_word)) | terms(line) & _ROOMS


@lru_cache(maxsize=1024)
def wording_of(line: str) -> str:
    """What a line says, apart from case, punctuation and times. A minus sign is no punctuation."""
    timeless = re.sub(r"(?<!\w)-(?=\d)", "−", _WHEN.sub(" ", line.casefold()))
    spaced = ("" if c in "'’" else " " if unicodedata.category(c)[0] == "P" else c for c in timeless)
    return " ".join("".join(spaced).split())


def _heads(lines: str) -> dict[str, str]:
    return {term: line.split()[0] for line in lines.strip().splitlines() for term in terms(line)}


_KIND_OF = _heads(_KINDS)
_HEAD_OF = _KIND_OF | _heads(_SYNONYMS)
_KIND_NAMES = frozenset(_KIND_OF.values())


def _heads_in(text: str) -> frozenset[str]:
    return frozenset(_HEAD_OF.get(term, term) for term in terms(text))


@lru_cache(maxsize=4096)
def _meaning(text: str) -> frozenset[str]:
    for phrase, word in _PHRASES:
        text = phrase.sub(word, text)
    named = _heads_in(text) - _VAGUE - _DETAILS
    return named - {"water"} if "spill" in named else named  # A spill is of water unless it says otherwise.


def same_hazard(a: Hazard, b: Hazard) -> bool:
    """Is `b` the same kind of hazard as `a`?

    Only if its title names nothing new. Reasons are not compared, since the first one's
    foretells what may happen next, and that is just what the person must hear of when it does.
    """
    if QUOTE in a.hazard or QUOTE in b.hazard:  # It names no hazard, so only the very same line is a repeat.
        return wording_of(a.hazard) == wording_of(b.hazard)
    if a.rule is not None and b.rule is not None:
        return a.rule == b.rule
    if a.hazard.casefold().split() == b.hazard.casefold().split():
        return True
    old, new = _meaning(a.hazard), _meaning(b.hazard)
    if not new or not (new == old or _says_less(a.hazard, b.hazard) or _says_where(a.hazard, b.hazard)):
        return False
    return not (_elsewhere(a.hazard, b.hazard) or _came_true(a.hazard, b.hazard))


def _says_less(a: str, b: str) -> bool:
    old, new = _meaning(a), _meaning(b)
    if len(new) < 2 or not new < old:
        return False
    # A thing can be described in fewer words. But each word of an act may be what makes it dangerous.
    return not (_is_act(a) or _is_act(b))


def _says_where(a: str, b: str) -> bool:
    """Whether `b` only adds a place to `a`, which had none: a gas leak, and then one from the stove."""
    old, new = _meaning(a), _meaning(b)
    if _PLACE.search(a) or len(old) < 2 or not old & _KIND_NAMES - {"spill"} or _is_act(a) or _is_act(b):
        return False
    added = new - old
    return old < new and added <= _meaning(" ".join(_PLACE.findall(b))) and not added & _KIND_NAMES


def _is_act(title: str) -> bool:
    """Such as "Drinking from a stream", but not "Smoking oil"."""
    first, *rest = title.casefold().replace(",", " ").split() or [""]
    return first.endswith("ing") and (len(rest) > 4 or not _meaning(first) & _KIND_NAMES)


def _elsewhere(a: str, b: str) -> bool:
    """The kitchen is not the bedroom, whatever else the titles share."""
    here, there = _heads_in(a), _heads_in(b)
    return any(places & here - there and places & there - here for places in (_ROOMS, _SPOTS))


def _came_true(a: str, b: str) -> bool:
    """A fire is not the risk of one, in the pond is not near it, and burning is not near a flame."""
    if _FEARED.search(a) and not _FEARED.search(b) and _meaning(b) & _KIND_NAMES - {"spill"}:
        return True
    near, reached = (_meaning(" ".join(words.findall(title))) for words, title in ((_NEAR, a), (_IN, b)))
    caught = _meaning(_NEAR.sub("", b)) - _meaning(_NEAR.sub("", a))
    return bool(near & (reached | caught & _KIND_NAMES))
