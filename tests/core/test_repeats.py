"""Which hazards are one."""

from collections import defaultdict

import pytest

from monitor.core.policies.repeats import _meaning, same_hazard
from monitor.core.types import Hazard
from monitor.rules import load_rules


def hazard(text):
    title, _, reason = text.partition(" / ")
    return Hazard(hazard=title, reason=reason or "Someone could get hurt.")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Water spilled on the floor", "Wet floor, risk of slipping"),
        ("Water spilled on the kitchen floor", "There is a puddle of liquid on the tiles"),
        ("Oil spill on the floor near the stove", "Spilled oil by the cooker makes the floor slippery"),
        ("Pan left unattended on the stove", "Unattended skillet on the hob"),
        ("Pan left unattended on the stove", "Unattended frying pan on a lit burner"),
        ("Pan left unattended on the stove", "Unattended pan"),
        ("Pan left unattended on the stove", "A pan is heating on the gas hob with nobody watching"),
        ("Gas leak", "Suspected gas leak from the stove"),
        ("Oil is smoking in the pan", "Smoking oil"),
        ("Candle left burning unattended", "Lit candle left unattended"),
        ("Water on the floor", "Wet floor"),
        ("Grease fire in the pan", "Oil in the skillet has caught fire"),
        ("Knife on the counter", "Sharp knife left at the edge of the counter"),
        ("A person has fallen", "Someone is lying on the floor"),
        ("厨房地板上有水", "厨房的地板上有水"),
    ],
)
def test_a_rewording_is_a_repeat(first, second):
    assert same_hazard(hazard(first), hazard(second))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Leaving a candle burning unattended", "Flames spreading in a room"),
        ("Leaving a candle burning unattended", "Fire / An unattended candle has lit the curtain."),
        ("Grease fire in the pan", "Clothes on fire / A sleeve caught fire from the grease in the pan."),
        ("Knife on the counter / A toddler could grab it.", "Toddler grabs knife / It was on the counter."),
        ("Towel next to the flame", "The towel has caught fire"),
        ("Ladder near a power line", "Power line down"),
        ("Raw chicken left on counter", "Raw chicken dripping onto salad"),
        ("Swimming near a weir or sluice", "Swimming near a weir"),
        ("Knife edge", "Saw blade loose"),
        ("Child near the pond", "Child in the pond"),
        ("Fire risk in the pan", "Fire in the pan"),
        ("Oil spill near the stove", "Oil fire on the stove"),
        ("Fire in the bin", "Fire in the toaster"),
        ("Child near the stove", "Child near the stairs"),
        ("Knife at the counter's edge", "Hot pan at the counter's edge"),
        ("Smoke from the toaster", "Flames from the toaster"),
        ("Resident has fallen in room 3", "Resident has fallen in room 4"),
        ("Hazard A", "Hazard B"),
        ("Fire in the kitchen", "Fire in the bedroom"),
        ("Water spilled on the floor", "Water spilled on the power strip"),
    ],
)
def test_another_danger_is_not(first, second):
    assert not same_hazard(hazard(first), hazard(second))


def test_no_shipped_rule_holds_back_another_with_or_without_its_id_and_reason():
    rules = load_rules(None)
    forms = [(Hazard(hazard=rule.hazard), rule.as_hazard()) for rule in rules]
    # Titles that share no word are never one, so only the others need comparing.
    by_word = defaultdict(set)
    for place, rule in enumerate(rules):
        for word in _meaning(rule.hazard) or {""}:
            by_word[word].add(place)
    held = [
        (rules[a].hazard, rules[b].hazard)
        for a, b in sorted({(a, b) for places in by_word.values() for a in places for b in places if a != b})
        if same_hazard(forms[a][1], forms[b][0]) or same_hazard(forms[a][0], forms[b][1])
    ]
    assert held == []
