"""What a frame is compared with: the hazards that any camera should notice, and everyday life."""

from dataclasses import dataclass

from monitor.core.types import Hazard


@dataclass(frozen=True)
class Sight:
    """A hazard, and the ways to describe a picture of it."""

    hazard: Hazard
    captions: tuple[str, ...]


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.strip().splitlines())


FALL = Sight(
    Hazard(
        rule="camera-fall",
        hazard="A person has fallen",
        reason="Someone seems to have fallen to the floor, and may be injured or unable to get up.",
        advice="Check on them now. If they don't respond, hit their head or can't get up, call emergency"
        " services, and don't move them.",
        severity="critical",
    ),
    _lines("""
        a person who has fallen and is lying on the floor
        a person collapsed on the floor of a room
        an unconscious person lying on the ground
        a person lying face down on the floor after a fall
        a person lying on their back on the floor after fainting
        a person lying on the floor next to a bed
        a person falling down onto the floor
        the legs of a person lying on the floor
        an elderly person lying on the floor after a fall
    """),
)

FIRE = Sight(
    Hazard(
        rule="camera-fire",
        hazard="Fire",
        reason="Flames seem to be burning out of control, and a fire can fill a room within minutes.",
        advice="Get everyone out and call the fire service. Never put water on burning oil or electrics.",
        severity="critical",
    ),
    _lines("""
        a room on fire with large flames
        a kitchen fire with flames rising from the stove
        furniture and curtains burning in flames
        a building on fire
        a vehicle on fire
        a fire burning out of control
    """),
)

SMOKE = Sight(
    Hazard(
        rule="camera-smoke",
        hazard="Thick smoke",
        reason="There seems to be thick smoke, which can mean a fire and is poisonous to breathe.",
        advice="Keep low, get everyone out and call the fire service.",
        severity="critical",
    ),
    _lines("""
        a room filling with thick smoke
        thick smoke pouring from an appliance
        black smoke billowing from a fire
    """),
)

FLOOD = Sight(
    Hazard(
        rule="camera-flood",
        hazard="Flooding indoors",
        reason="Water seems to cover the floor, where it can reach live wiring and hide what is underfoot.",
        advice="Stay out of the water. Turn off the power and the water if you can do so from a dry place.",
    ),
    _lines("""
        a flooded room with furniture standing in deep water
        water gushing from a burst pipe and flooding a room
    """),
)

SIGHTS = (FALL, FIRE, SMOKE, FLOOD)

# A hazard must beat all of these, so each hazard's harmless look-alikes belong here.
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
