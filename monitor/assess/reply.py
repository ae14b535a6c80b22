"""The forms in which a model replies, and reading them. Harmless slips pass; doubt never reads as clear."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from monitor.assess.extract import UnreadableError, extract
from monitor.core.text import one_line
from monitor.core.types import SEVERITIES, Hazard, Query, Severity, rank
from monitor.rules import Rule

MAX_HAZARDS = 10  # And one more for each further new event: after an outage a window holds many.
MAX_TITLE = 300
MAX_SENTENCE = 1000
MAX_NOTES = 4
MAX_NOTE = 160
_AGE = re.compile(r"\s*\(for [\d.]+ \w+\)$")  # As the prompt adds it to a note. A model may copy that too.
_WORDING = {"hazard": MAX_TITLE, "reason": MAX_SENTENCE, "advice": MAX_SENTENCE, "severity": MAX_TITLE}


def _strict(**properties: dict[str, Any]) -> dict[str, Any]:
    """OpenAI's strict mode wants every key required, so an optional one is one that may be null."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


_HAZARD_SCHEMA = _strict(
    hazard={"type": "string"},
    reason={"type": "string"},
    advice={"type": "string"},
    severity={"type": "string", "enum": list(SEVERITIES)},
    confidence={"type": "number"},
    evidence={"type": "array", "items": {"type": "integer"}},
    rule={"anyOf": [{"type": "string"}, {"type": "null"}]},
    repeats={"anyOf": [{"type": "integer"}, {"type": "null"}]},
)
HAZARDS_SCHEMA = _strict(hazards={"type": "array", "items": _HAZARD_SCHEMA})
_SCENE = {"scene": {"type": "string"}, **HAZARDS_SCHEMA["properties"]}
CAMERA_SCHEMA = _strict(**_SCENE)
NOTES_SCHEMA = _strict(
    **_SCENE,
    notes={"type": "array", "items": {"type": "string"}},
    look_again={"anyOf": [{"type": "number"}, {"type": "null"}]},
)
# The finding comes first, so that the model looks at the evidence before it commits itself.
VERDICT_SCHEMA = _strict(finding={"type": "string"}, holds={"type": "boolean"}, confidence={"type": "number"})
REVIEW_SCHEMA = _strict(
    **VERDICT_SCHEMA["properties"],
    **{key: {"anyOf": [_HAZARD_SCHEMA["properties"][key], {"type": "null"}]} for key in _WORDING},
)

_SEVERITY_WORDS: dict[Severity, str] = {
    "advisory": "advisory advice info information informational low minor notice",
    "critical": "critical danger emergency extreme fatal high severe urgent",
}
_SEVERITY_OF = {word: severity for severity, words in _SEVERITY_WORDS.items() for word in words.split()}
_CONFIDENCE_WORDS = {"low": 0.3, "medium": 0.6, "moderate": 0.6, "high": 0.9}
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_REFUSAL = re.compile(
    r"\b(?:can['’]?t|cannot|can not|unable to|not able to|won['’]t)\s+"
    r"(?:help|assist|comply|assess|analy[sz]e|process|view|open|see (?:the|this|images))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Verdict:
    holds: bool
    confidence: float | None
    wording: Mapping[str, str] = field(default_factory=dict)  # The fields of the hazard that it rewrote.


def most_hazards(query: Query) -> int:
    return MAX_HAZARDS + max(0, sum(o.frame is None for o in query.fresh_observations) - 1)


def read_hazards(reply: str, query: Query, rules: Sequence[Rule] = ()) -> tuple[Hazard, ...]:
    """The hazards in a reply to `query`, which was shown `rules`. An empty tuple means clear."""
    found = extract(reply, "hazards")
    # A reply may quote the empty form beside its answer, so the last list that isn't empty is the answer.
    answer = next((o for o in reversed(found.objects) if o["hazards"] != []), found.objects[-1])
    items = answer["hazards"]
    if items == []:
        if answer.get("error") or answer.get("refusal") or _REFUSAL.search(found.prose):
            raise UnreadableError("the model says that it did not assess the window")
        if found.doubtful or answer.get("hazard"):
            raise UnreadableError("it lists no hazards, but holds other JSON that may")
        return ()

    listed = items if isinstance(items, list) else [items]
    hazards = [hazard for item in listed if (hazard := _hazard(item, query, rules))]
    if not hazards:
        raise UnreadableError('"hazards" is not a list of hazards')
    if len(hazards) > (most := most_hazards(query)):
        hazards.sort(key=lambda hazard: (rank(hazard.severity), hazard.confidence), reverse=True)
    return tuple(hazards[:most])


def read_remarks(reply: str, *, notes: bool) -> dict[str, Any]:
    """The fields of an Assessment that a readable reply about a camera adds. All of them are optional."""
    answer = extract(reply, "hazards").objects[-1]
    remarks: dict[str, Any] = {"scene": _text(answer.get("scene"), MAX_TITLE)}
    if notes and isinstance(written := answer.get("notes"), list):
        texts = (_AGE.sub("", _text(note, MAX_NOTE)) for note in written)
        remarks["notes"] = tuple(dict.fromkeys(filter(None, texts)))[:MAX_NOTES]
    if notes and isinstance(seconds := answer.get("look_again"), int | float) and 0 < seconds < 86_400:
        remarks["look_again"] = float(seconds)
    return remarks


def read_verdict(reply: str) -> Verdict:
    found = extract(reply, "holds")
    answer = found.objects[-1]
    holds = _TRUTH.get(str(answer["holds"]).strip().lower())
    if holds is None:
        raise UnreadableError('"holds" is neither true nor false')
    if found.doubtful and not holds:
        raise UnreadableError("it rejects the candidate, but holds other JSON that may not")
    wording = {key: text for key, limit in _WORDING.items() if (text := _text(answer.get(key), limit))}
    wording = {key: text for key, text in wording.items() if text.lower() not in ("null", "none")}
    severity = wording.pop("severity", "").lower()
    if severity := _SEVERITY_OF.get(severity, severity if severity in SEVERITIES else ""):
        wording["severity"] = severity
    return Verdict(holds, _confidence(answer.get("confidence")), wording)


def _hazard(item: object, query: Query, rules: Sequence[Rule]) -> Hazard | None:
    if not isinstance(item, dict):
        return None
    title = _text(item.get("hazard"), MAX_TITLE)
    if not title:
        return None
    # A made-up rule or number could pass a new hazard off as a repeat, so only those that were shown count.
    rule = next((rule for rule in rules if rule.id == _text(item.get("rule"), MAX_TITLE).strip("[]")), None)
    repeats = _whole(item.get("repeats"))
    evidence = item.get("evidence")
    cited = {_whole(index) for index in (evidence if isinstance(evidence, list) else [evidence])}
    confidence = _confidence(item.get("confidence"))
    return Hazard(
        hazard=title,
        reason=_text(item.get("reason"), MAX_SENTENCE) or (rule.reason if rule else ""),
        advice=_text(item.get("advice"), MAX_SENTENCE) or (rule.advice if rule else ""),
        severity=_SEVERITY_OF.get(_text(item.get("severity"), MAX_TITLE).lower().rstrip(".!"), "warning"),
        confidence=1.0
        if confidence is None
        else confidence,  # No threshold may hide it for want of a number.
        evidence=tuple(o.index for o in query.window if o.index in cited),
        rule=rule.id if rule else None,
        repeats=repeats - 1 if repeats and repeats <= len(query.open_hazards) else None,
    )


def _text(value: object, limit: int) -> str:
    if isinstance(value, list):  # Advice often comes as steps.
        value = " ".join(step for step in value if isinstance(step, str))
    return one_line(value, limit) if isinstance(value, str) else ""


def _whole(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,15}", str(value)) else None


def _confidence(value: object) -> float | None:
    text = str(value).strip().lower()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        return _CONFIDENCE_WORDS.get(text)
    # A bare 8 may be out of ten. Read as 8%, it would hide the hazard, so it counts as not given.
    if text.endswith("%") or number > 10:
        number /= 100
    return number if 0 <= number <= 1 else None
