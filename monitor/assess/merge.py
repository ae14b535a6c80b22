"""Joins the lists of hazards that several draws gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from monitor.core.policies.repeats import same_hazard
from monitor.core.types import Hazard, rank


@dataclass(frozen=True)
class Candidate:
    hazard: Hazard
    votes: int  # The draws that named it.


def merge(draws: Sequence[Sequence[Hazard]]) -> list[Candidate]:
    """One candidate for each distinct hazard: the most often named first, then the gravest."""
    groups: list[list[tuple[int, Hazard]]] = []
    for number, draw in enumerate(draws):
        for hazard in draw:
            group = next((group for group in groups if _belongs(hazard, number, group)), None)
            if group is None:
                groups.append([(number, hazard)])
            else:
                group.append((number, hazard))
    candidates = [Candidate(_joined([h for _, h in g]), votes=len({n for n, _ in g})) for g in groups]
    return sorted(
        candidates, key=lambda c: (c.votes, rank(c.hazard.severity), c.hazard.confidence), reverse=True
    )


def _belongs(hazard: Hazard, draw: int, group: Sequence[tuple[int, Hazard]]) -> bool:
    """Two falls that one draw found on different lines are two hazards, though they share a title."""
    apart = any(number == draw and other.evidence != hazard.evidence for number, other in group)
    return not apart and any(same_hazard(other, hazard) for _, other in group)


def _joined(wordings: Sequence[Hazard]) -> Hazard:
    surest = max(wordings, key=lambda hazard: hazard.confidence)
    severities = sorted((hazard.severity for hazard in wordings), key=rank)
    return surest.model_copy(
        update={
            "severity": severities[len(severities) // 2],  # The middle one; of two, the graver.
            "confidence": round(fmean(hazard.confidence for hazard in wordings), 4),
            "evidence": tuple(sorted({index for hazard in wordings for index in hazard.evidence})),
        }
    )
