"""Decides what to tell of a passage: an emergency, a broken rule, that it needs a look, or nothing.

Each choice has a margin over its threshold, which becomes the confidence: 0.5 at a margin of 0.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from monitor.assess.embedded.ranker import Fit
from monitor.assess.embedded.triage import OTHER, Finding
from monitor.assess.text import one_line
from monitor.core.policies.repeats import QUOTE
from monitor.core.types import Hazard, rank
from monitor.rules import Rule
from monitor.rules.load import USER_TOPIC

# The triage's log-odds of danger that are needed
_EMERGENCY = -0.5  # to tell of an emergency,
_EMERGENCY_IN_ACCOUNT = 2.0  # or of one in a single sentence, which the rest of a long passage may explain,
_COOKING = 1.0  # or of a stove that was left on, since a stove is on every day,
_UNNAMED = 1.0  # to say that a note needs a look,
_BROKEN = -1.0  # to believe that a note breaks the rule that fits it,
_BROKEN_PLAINLY = -3.0  # or one that it fits plainly,
_GRAVE = 2.5  # and to name an emergency on less evidence of its kind.

# The probability of an emergency's kind at which it is named, in grave danger and otherwise.
_LIKELY_IF_GRAVE, _LIKELY = 0.4, 0.6
_SURE = 0.85  # As is needed in a long passage, or against a rule that fits plainly.
_BOTH = 0.1  # Of a second kind, from which it counts too.
_FIRST_OF_ALL = ("emergency.not-breathing", "emergency.unresponsive")

_CLEAR_IN_NOTE, _CLEAR_IN_ACCOUNT = 2.5, 3.8  # The clarity at which a rule is named.
_PLAIN = 4.5  # A rule fits plainly from this clarity, if all its cues are met.
_OWN = 0.5  # The score that a user's rule needs. The triage has no say: it doesn't know what they fear.

_BROAD = "emergency.child-danger"  # Its title says too little, and would make two dangers one.
_EVERYDAY = "emergency.unattended-cooking"
_FAINT = 0.1  # Hazards are reported from this confidence, so that the threshold can be lowered.
_MAX_QUOTE = 280


@dataclass(frozen=True)
class Signs:
    is_note: bool  # Short enough for the triage to have read it whole.
    finding: Finding | None
    fit: Fit | None


def name_hazards(signs: Signs, emergencies: Mapping[str, Rule]) -> list[Hazard]:
    """`emergencies` are those that are turned on, by id."""
    fit, own = signs.fit, None
    if fit is not None and fit.rule.topic == USER_TOPIC:
        own, fit = _with_margin(fit.rule.as_hazard(), fit.score - _OWN), None
    emergency = _emergency(signs, fit, emergencies)
    broken = None if fit is None else _broken(signs, fit)
    # In order of precedence. With none over the threshold, the likeliest is reported as a doubt.
    choices = [hazard for hazard in (emergency, own, broken, _unnamed(signs)) if hazard is not None]
    first = max(choices, key=lambda hazard: min(hazard.confidence, 0.5), default=None)
    told = [first] if first is own else [first, own]
    return [hazard for hazard in told if hazard is not None and hazard.confidence >= _FAINT]


def _kind(finding: Finding) -> tuple[str, float]:
    """The kind to name, and the probability that it is apt."""
    (kind, probability), (second, also) = list(finding.kinds.items())[:2]
    if OTHER not in (kind, second) and probability + also >= _SURE and also >= _BOTH:
        # It is both, as when someone has fallen and won't wake.
        return second if second in _FIRST_OF_ALL and kind != _FIRST_OF_ALL[0] else kind, probability + also
    likely = probability >= (_LIKELY_IF_GRAVE if finding.danger >= _GRAVE else _LIKELY)
    return kind if likely else OTHER, probability


def _is_plain(fit: Fit) -> bool:
    return fit.whole and fit.clarity >= _PLAIN


def _emergency(signs: Signs, fit: Fit | None, emergencies: Mapping[str, Rule]) -> Hazard | None:
    if (finding := signs.finding) is None:
        return None
    kind, probability = _kind(finding)
    if (rule := emergencies.get(kind)) is None or not (signs.is_note or finding.kinds[kind] >= _SURE):
        return None
    hazard = rule.as_hazard()
    if fit is not None and _is_plain(fit):
        if probability < _SURE and finding.danger < _GRAVE:
            return None  # More likely it is only the act that would lead to it.
        if fit.rule.topic != rule.topic or kind == _BROAD:
            hazard = _with_act(rule, fit.rule)
    elif kind == _BROAD:
        hazard = hazard.model_copy(update={"hazard": _quoting(rule.hazard, finding.note)})
    needed = _EMERGENCY_IN_ACCOUNT if not signs.is_note else _COOKING if kind == _EVERYDAY else _EMERGENCY
    return _with_margin(hazard, finding.danger - needed)


def _with_act(emergency: Rule, act: Rule) -> Hazard:
    """An emergency that someone is plainly making worse. It is news even while the emergency is open."""
    return Hazard(
        hazard=f"{emergency.hazard}. {act.hazard}",
        reason=f"{emergency.reason} {act.reason}",
        advice=f"{emergency.advice} {act.advice}",
        severity=max(emergency.severity, act.severity, key=rank),
        rule=act.id,
    )


def _broken(signs: Signs, fit: Fit) -> Hazard | None:
    margin = fit.clarity - (_CLEAR_IN_NOTE if signs.is_note else _CLEAR_IN_ACCOUNT)
    if signs.is_note and (finding := signs.finding) is not None:
        margin = min(margin, finding.danger - (_BROKEN_PLAINLY if _is_plain(fit) else _BROKEN))
        if _kind(finding)[0] != OTHER and not _is_plain(fit):
            return None  # An emergency's words alone make the rules on mishandling it fit.
    return _with_margin(fit.rule.as_hazard(), margin)


def _unnamed(signs: Signs) -> Hazard | None:
    if not signs.is_note or (finding := signs.finding) is None or _kind(finding)[0] != OTHER:
        return None
    hazard = Hazard(
        hazard=_quoting("Needs a look", finding.note),
        reason="This reads as if someone may be in danger, but no rule clearly fits it.",
        advice="Check what is happening.",
    )
    return _with_margin(hazard, finding.danger - _UNNAMED)


def _quoting(title: str, note: str) -> str:
    return f"{title}{QUOTE}{one_line(note, _MAX_QUOTE)}”"


def _with_margin(hazard: Hazard, margin: float) -> Hazard:
    return hazard.model_copy(update={"confidence": round((1 + math.tanh(margin / 2)) / 2, 4)})
