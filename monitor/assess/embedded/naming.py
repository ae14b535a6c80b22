"""Decides what to tell of a passage: an emergency, a broken rule, that it needs a look, or nothing.

Each choice has a margin over its threshold, which becomes the confidence: 0.5 at a margin of 0.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from monitor.assess.embedded.ranker import RuleFit
from monitor.assess.embedded.triage import OTHER, Finding
from monitor.core.policies.repeats import QUOTE
from monitor.core.text import one_line, with_quote
from monitor.core.types import Hazard, rank
from monitor.rules import Rule
from monitor.rules.load import USER_TOPIC

# The triage's log-odds that an emergency is going on, from which
_DOUBTED = -1.0  # a note needs a look, if it is clear which emergency it would be,
_GOING_ON = 0.0  # the emergency is named,
_COOKING = 1.0  # even if it is a stove that was left on, since a stove is on every day,
_SURELY = 2.0  # or if a rule fits plainly, or the rest of a long passage may explain the sentence.

# Its log-odds of danger of any sort, from which
_UNNAMED = 1.0  # a note needs a look,
_BROKEN = -1.0  # it breaks the rule that fits it,
_BROKEN_PLAINLY = -3.0  # or one that fits it plainly.

# The probability of an emergency's kind at which it is named,
_LIKELY = 0.6
_FAR_AHEAD = 0.4  # if one is surely going on and no other kind is half as likely,
_SURE = 0.8  # in a long passage, or for two kinds that go together.
# These come before a likelier kind, from this probability.
_FIRST_OF_ALL = {"emergency.not-breathing": 0.3, "emergency.unresponsive": 0.05}
_TOGETHER = [
    {f"emergency.{kind}" for kind in kinds.split()}
    for kinds in ("fire smoke", "overdose poisoning", "fall fracture head-injury")
]

_CLEAR_IN_NOTE, _CLEAR_IN_ACCOUNT = 2.5, 3.8  # The clarity at which a rule is named.
_PLAIN = 4.5  # A rule fits plainly from this clarity, if all its cues are met.
_OWN = 0.5  # The score that a user's rule needs. The triage has no say: it doesn't know what they fear.

_EMERGENCIES = "emergencies"  # The topic of the rules that describe one.
_EVERYDAY = "emergency.unattended-cooking"
_FAINT = 0.1  # Hazards are reported from this confidence, so that the threshold can be lowered.
_MAX_QUOTE = 280


@dataclass(frozen=True)
class PassageEvidence:
    line: str  # What an alert quotes: the note, or the sentence of an account that is most like the rule.
    is_note: bool  # Short enough for the triage to have read it whole.
    finding: Finding | None
    fit: RuleFit | None


def name_hazards(signs: PassageEvidence, emergencies: Mapping[str, Rule]) -> list[Hazard]:
    """`emergencies` are those that are turned on, by id."""
    fit, own = signs.fit, None
    if fit is not None and fit.rule.topic == USER_TOPIC:
        own, fit = _told(fit.rule.as_hazard(), signs.line, fit.score - _OWN), None
    emergency = broken = unnamed = None
    kind, finding = _kind(signs), signs.finding
    if kind in emergencies and finding is not None:
        emergency = _emergency(emergencies[kind], signs, finding, fit)
    # One that is turned off is not told in other words either.
    if kind in emergencies or kind == OTHER or (finding is not None and finding.emergency < _GOING_ON):
        broken = None if fit is None else _broken(signs, fit)
        unnamed = None if finding is None else _unnamed(signs, finding)
    # In order of precedence. With none over the threshold, the likeliest is reported as a doubt.
    choices = [hazard for hazard in (emergency, own, broken, unnamed) if hazard is not None]
    first = max(choices, key=lambda hazard: min(hazard.confidence, 0.5), default=None)
    told = [first] if first is own else [first, own]
    return [hazard for hazard in told if hazard is not None and hazard.confidence >= _FAINT]


def _kind(signs: PassageEvidence) -> str:
    """The emergency that it is if it is one, or OTHER where that is in doubt."""
    if signs.finding is None or not signs.finding.kinds:
        return OTHER
    (kind, probability), (second, also) = list(signs.finding.kinds.items())[:2]
    both = {kind, second}
    if signs.is_note and OTHER not in both and probability + also >= _SURE:
        if kind not in _FIRST_OF_ALL and also >= _FIRST_OF_ALL.get(second, 1):
            return second  # It is both, as when someone has fallen and won't wake.
        if both == set(_FIRST_OF_ALL) or any(both <= kinds for kinds in _TOGETHER):
            return kind
    far_ahead = signs.finding.emergency >= _SURELY and probability >= 2 * also
    needed = _SURE if not signs.is_note else _FAR_AHEAD if far_ahead else _LIKELY
    return kind if probability >= needed else OTHER


def _suspicion(signs: PassageEvidence, finding: Finding) -> float:
    """The margin by which the note may be an emergency, though perhaps not surely enough to name it."""
    return finding.emergency - (_GOING_ON if _kind(signs) in (OTHER, _EVERYDAY) else _DOUBTED)


def _is_plain(fit: RuleFit) -> bool:
    return fit.whole and fit.clarity >= _PLAIN


def _emergency(rule: Rule, signs: PassageEvidence, finding: Finding, fit: RuleFit | None) -> Hazard:
    hazard = rule.as_hazard()
    needed = _SURELY if not signs.is_note else _COOKING if rule.id == _EVERYDAY else _GOING_ON
    if signs.is_note and fit is not None and _is_plain(fit):
        needed = _SURELY  # It may be only the act that would lead to it.
        if fit.rule.topic != rule.topic:
            hazard = _with_act(rule, fit.rule)
    return _told(hazard, finding.note, finding.emergency - needed)


def _with_act(emergency: Rule, act: Rule) -> Hazard:
    """An emergency that someone is plainly making worse. It is news even while the emergency is open."""
    return Hazard(
        hazard=f"{emergency.hazard}. {act.hazard}",
        reason=f"{emergency.reason} {act.reason}",
        advice=f"{emergency.advice} {act.advice}",
        severity=max(emergency.severity, act.severity, key=rank),
        rule=act.id,
    )


def _broken(signs: PassageEvidence, fit: RuleFit) -> Hazard | None:
    if not signs.is_note or (finding := signs.finding) is None:
        # In an account the rule that fits best is too often only a neighbour of the right one to be named.
        return _needs_a_look(signs.line, fit.clarity - _CLEAR_IN_ACCOUNT)
    if _suspicion(signs, finding) >= 0 and not _is_plain(fit):
        return None  # An emergency's words alone make the rules on mishandling it fit.
    if finding.emergency >= _SURELY and fit.rule.topic != _EMERGENCIES:
        return None  # What the rule warns of has happened, and naming the rule would hide that.
    needed = _BROKEN_PLAINLY if _is_plain(fit) else _BROKEN
    return _told(fit.rule.as_hazard(), signs.line, min(fit.clarity - _CLEAR_IN_NOTE, finding.danger - needed))


def _unnamed(signs: PassageEvidence, finding: Finding) -> Hazard:
    if not signs.is_note:
        return _needs_a_look(finding.note, finding.emergency - _SURELY)
    hazard = _needs_a_look(finding.note, max(finding.danger - _UNNAMED, _suspicion(signs, finding)))
    # Not knowing which emergency it is must not keep it from those who hear only of critical ones.
    return hazard.model_copy(update={"severity": "critical"}) if finding.emergency >= _SURELY else hazard


def _needs_a_look(line: str, margin: float) -> Hazard:
    """The line is in the title, which would otherwise say nothing, and make two dangers one."""
    return Hazard(
        hazard=f"Needs a look{QUOTE}{one_line(line, _MAX_QUOTE)}”",
        reason="This reads as if someone may be in danger, but it is not clear of what.",
        advice="Check what is happening.",
        confidence=_confidence(margin),
    )


def _told(hazard: Hazard, line: str, margin: float) -> Hazard:
    reason = with_quote(hazard.reason, one_line(line, _MAX_QUOTE))
    return hazard.model_copy(update={"reason": reason, "confidence": _confidence(margin)})


def _confidence(margin: float) -> float:
    return round((1 + math.tanh(margin / 2)) / 2, 4)
