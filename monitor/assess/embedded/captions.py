"""What a frame is compared with: the hazards that any camera should notice, and everyday life.

Numbers are SigLIP logits. After changing a caption, run `python -m tools.training.frames`.
"""

import math
from dataclasses import dataclass, replace

from monitor.core.types import Hazard
from monitor.rules import Rule

Wordings = tuple[str, ...]  # Of one thing. A picture's match with it is the mean over them.


@dataclass(frozen=True)
class CaptionedHazard:
    """A hazard, and the tests that a picture must all pass to show it."""

    hazard: Hazard
    looks: tuple[Wordings, ...]  # The best one counts.
    lead: float  # Over the best everyday caption.
    least: float = -math.inf  # Beating every other caption means little when none of them fits.
    rivals: tuple[tuple[Wordings, float], ...] = ()  # Look-alikes, and the lead needed over each.

    @property
    def captions(self) -> list[str]:
        return [caption for look in (*self.looks, *(look for look, _ in self.rivals)) for caption in look]


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.strip().splitlines())


def _person(*doings: str) -> Wordings:
    """A hazard and its rivals share these settings, so that the room cancels out and the posture is left."""
    settings = ("a person {}", "a man {} in a room", "a woman {} in a bedroom", "cctv footage of someone {}")
    return tuple(setting.format(doing) for doing in doings for setting in settings)


def _indoors(*states: str) -> Wordings:
    places = ("a bedroom", "a kitchen", "a living room", "a corridor")
    return tuple(f"{place} {state}" for state in states for place in places)


_UP = _person("standing", "walking", "sitting on a chair", "reading", "exercising")
_LOW = _person("sitting on the floor", "kneeling", "squatting", "bending down to pick something up")
_IN_BED = _person("sitting on a bed", "lying on a bed", "sleeping on a bed")
_ON_SOFA = _person("lying on a sofa")
_PUSH_UPS = _person("doing push-ups")
_NOBODY = _lines("""
    an empty floor
    the floor of an empty room
    a rug on the floor of a bedroom
    cctv footage of an empty room
    an empty bed and a mat on the floor
    furniture standing on the floor
    a room with nobody in it
    a carpet on the floor
""")
_THINGS = (
    *(f"{thing} lying on the floor" for thing in ("clothes", "a blanket", "a bag")),
    "shadows on the floor",
)
_LEGS = (
    *(
        f"the legs of a person {doing}"
        for doing in ("standing on the floor", "sitting on a bed", "sitting on a chair")
    ),
    "the feet of a person walking",
)

FALL = CaptionedHazard(
    Hazard(
        rule="camera-fall",
        hazard="A person has fallen",
        reason="Someone seems to have fallen to the floor, and may be injured or unable to get up.",
        advice="Check on them now. If they don't respond, hit their head or can't get up, call emergency"
        " services, and don't move them.",
        severity="critical",
    ),
    looks=(
        _person(
            "collapsed on the floor",
            "lying on the floor",
            "lying unconscious on the floor",
            "who has fallen down on the floor",
            "lying face down on the ground",
        ),
    ),
    lead=-1.5,  # A mean over many wordings scores below the best single one.
    rivals=(
        ((*_UP, *_LOW, *_IN_BED, *_ON_SOFA, *_PUSH_UPS), 2.6),
        (_LOW, 0.0),
        (_IN_BED, 0.6),
        (_ON_SOFA, 0.4),
        (_PUSH_UPS, 0.5),
    ),
)
# For the lower part of a picture. Any floor matches "on the floor", so there the body must be plain.
# The whole picture is spared these tests, which a small, far figure would fail.
FALL_ON_THE_FLOOR = replace(FALL, rivals=(*FALL.rivals, (_NOBODY, 3.4), (_THINGS, 3.6), (_LEGS, 7.0)))

FIRE = CaptionedHazard(
    Hazard(
        rule="camera-fire",
        hazard="Fire",
        reason="Flames seem to be burning out of control, and a fire can fill a room within minutes.",
        advice="Get everyone out and call the fire service. Never put water on burning oil or electrics.",
        severity="critical",
    ),
    looks=(
        ("a room on fire with large flames",),
        ("a kitchen fire with flames rising from the stove",),
        ("furniture and curtains burning in flames",),
        ("a building on fire",),
        ("a vehicle on fire",),
        ("a fire burning out of control",),
    ),
    lead=2.0,
    least=-6.0,
)

HAZE = CaptionedHazard(
    Hazard(
        rule="camera-smoke",
        hazard="Thick smoke",
        reason="There seems to be thick smoke, which can mean a fire and is poisonous to breathe.",
        advice="Keep low, get everyone out and call the fire service.",
        severity="critical",
    ),
    looks=(_indoors("full of smoke", "filled with thick grey smoke"),),
    lead=-3.0,  # The room and its people still show through smoke.
    least=-6.0,
    rivals=((_indoors("in daylight", "at night", "with a person in it"), 2.5),),
)

PLUME = CaptionedHazard(
    HAZE.hazard,
    looks=(("thick smoke pouring from an appliance",), ("black smoke billowing from a fire",)),
    lead=3.0,
    least=-4.0,
)

SIGHTS = (FALL, FIRE, HAZE, PLUME)


def sight_of(rule: Rule, caption: str) -> CaptionedHazard:
    """There are hundreds, none tried on a real picture of its hazard, so the match must be strong."""
    # On harmless footage a table's foot, taken for a ceiling fan, led by 7.3. Int8 takes up to 1 off a
    # strong match.
    return CaptionedHazard(rule.as_hazard(), looks=((caption,),), lead=8.0, least=-1.0)


# Every hazard is held against the best of these, so each hazard's harmless look-alikes belong here.
EVERYDAY = _lines("""
    a person standing in a room
    a person walking through a room
    people walking in a corridor
    a person sitting on a chair
    a person sitting on a bed
    a person sitting on a sofa
    a person sitting on the floor
    a person sitting cross-legged on the floor and reading
    a person kneeling on the floor
    a person squatting
    a person bending down to pick something up
    a person sweeping or mopping the floor
    a person lying on a bed
    a person sleeping in bed
    a person lying down on top of a bed to rest
    a person getting into bed
    a person lying on a sofa
    a person doing push-ups on the floor
    a person exercising in a room
    a person doing yoga on a mat
    a person talking on the phone
    a person reading a book
    a person eating or drinking
    a person working at a desk
    a person getting dressed
    a close-up of a person's face
    a group of people talking
    children playing with toys on the floor
    a baby crawling on the floor
    a baby asleep in a crib
    an adult holding a baby
    an elderly person sitting in an armchair
    a dog lying on the floor
    a cat lying on the floor
    a pet in a room
    an empty room
    an empty bedroom with a bed
    an empty living room
    an empty kitchen
    a bathroom
    an office with tables and chairs
    a hallway with a door
    a staircase
    a garage or workshop
    a warehouse with shelves and boxes
    a messy room with clothes and bags on the floor
    a bare floor
    a person cooking in a kitchen
    a pan on a gas stove with a small blue flame
    steam rising from a pot
    food on a table
    a cosy fire in a fireplace
    lit candles on a table
    a barbecue or campfire
    a bright lamp in a room
    sunlight through a window
    a television screen
    a sunset
    clouds or fog
    a street with cars and pedestrians
    a parked car
    a person driving a car
    a person riding a bicycle
    people playing sport
    people relaxing on a beach or lawn
    people swimming in a pool
    a worker using tools
    a worker wearing a hard hat, goggles and gloves
    a cyclist wearing a helmet
    a motorcyclist wearing a helmet
    a driver wearing a seat belt
    a person standing on a ladder
    a person preparing food on a chopping board
    food in a fridge or microwave
    plugs and cables by a wall socket
    children in a playground
    a garden
    a landscape
    an animal outdoors
    a household object
    a test pattern with colour bars
    an abstract pattern of coloured shapes
    a screenshot with text
    a blank picture
    a dark, grainy picture
    a blurry picture
    static noise
""")
