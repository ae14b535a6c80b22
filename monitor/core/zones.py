"""The part of the Watcher that turns a frame's zone facts into hazards, with no model and no wait for one."""

from collections.abc import Iterator

from monitor.core.policies.alerting import Alerting
from monitor.core.scene import UNTAUGHT, ZoneFact
from monitor.core.state import ZoneHazard
from monitor.core.step import StepDraft
from monitor.core.telling import end_hazard, raise_hazard
from monitor.core.types import ZONE_RULE, Hazard, Observation, rank

_FAINT = 0.25  # Guesses from here are put to the policy, so that its threshold can be lowered.
_CALM = 2.0  # Seconds without a zone's hazard that end it, so that the next approach alerts again.
_AGAIN = 10.0  # Seconds after which one that goes on is put again, for cooldown and escalation.
_STRANGE = 2.0  # Seconds that a zone must look like none of its examples, since people walk past.


def watch_picture(draft: StepDraft, frame: Observation) -> None:
    """The model is still asked about a picture that shows nothing, since thick smoke looks like that too."""
    if frame.flaw is not None:
        draft.go_blind("picture", frame.flaw)
    else:
        draft.state.urgent |= "picture" in draft.state.blind
        draft.see_again("picture")


def watch_zones(draft: StepDraft, alerting: Alerting, frame: Observation) -> None:
    state = draft.state
    unseen = {ZONE_RULE + z.name: z for z in frame.zones if z.cause not in (None, frame.flaw, UNTAUGHT)}
    for key, zone in unseen.items():
        draft.go_blind(key, f"the zone {zone.name!r} is not being watched: {zone.cause}")
    for key in state.blind:
        if key.startswith("zone") and key not in unseen:  # Older checkpoints have the one key "zones".
            draft.see_again(key)

    hazards = {h.rule or "": h for fact in frame.zones for h in _hazards(fact, frame)}
    raised = {rule: r for rule, r in state.zones.items() if rule in hazards or frame.time - r.seen_at < _CALM}
    for rule in state.zones.keys() - raised.keys():
        end_hazard(draft, rule)
    told = {episode.hazard.rule for episode in state.alerting.episodes}
    due = []
    for rule, hazard in hazards.items():
        last = raised.get(rule)
        surer = last is not None and rule not in told and hazard.confidence > last.confidence
        if last is None or surer or frame.time - last.put_at >= _AGAIN:
            due.append(hazard)
            last = ZoneHazard(put_at=frame.time, confidence=hazard.confidence)
        raised[rule] = last.model_copy(update={"seen_at": frame.time})
    state.zones = raised
    for hazard in sorted(due, key=lambda hazard: -rank(hazard.severity)):
        raise_hazard(draft, alerting, hazard, [frame])


def _hazards(fact: ZoneFact, frame: Observation) -> Iterator[Hazard]:
    if fact.confidence >= _FAINT:
        yield Hazard(
            hazard=fact.hazard,
            reason=f"{fact.reason} {describe(fact, frame)}".strip(),
            advice=fact.advice or ("Stop, and keep clear of it." if fact.arrives_in else "Check on it now."),
            severity=fact.severity,
            confidence=fact.confidence,
            evidence=(frame.index,),
            rule=ZONE_RULE + fact.name,
            arrives_in=fact.arrives_in,
        )
    if fact.likeness == "neither" and fact.lasted >= _STRANGE:
        yield Hazard(
            hazard=f"Can't tell whether “{fact.name}” is safe",
            reason="It looks like neither its safe examples nor its dangerous ones.",
            advice="Take a look. If this is usual, add it to the zone's examples.",
            severity="advisory",
            evidence=(frame.index,),
            rule=f"{ZONE_RULE}{fact.name}:neither",
        )


def describe(fact: ZoneFact, frame: Observation) -> str:
    """What was seen of a zone, as a sentence. Empty if there is nothing to say."""
    zone = f"the zone “{fact.name}”"
    label = next((track.label for track in frame.tracks if track.id == fact.track), None)
    if label is None:
        return (
            f"The zone “{fact.name}” looks like its dangerous examples."
            if fact.likeness == "dangerous"
            else ""
        )
    thing = f"{'An' if label[0] in 'aeiou' else 'A'} {label}"
    if fact.arrives_in:
        return f"{thing} is about {fact.arrives_in:g} s from {zone}."
    return (
        f"{thing} has been in {zone} for {fact.lasted:.0f} s."
        if fact.lasted >= 2
        else f"{thing} is in {zone}."
    )
