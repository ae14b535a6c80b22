"""The assessors that draw several lists of hazards and join them: "vote" and "verify"."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from monitor.assess import prompt
from monitor.assess.chat import Calls, ChatAssessor
from monitor.assess.reply import VERDICT_SCHEMA, Verdict, most_hazards, read_verdict
from monitor.core.policies.repeats import same_hazard
from monitor.core.types import Hazard, Query, rank
from monitor.models.base import Request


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


class VoteAssessor(ChatAssessor):
    async def _find(self, calls: Calls, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard] | None:
        samples = self._settings.samples
        draws = await self._draw(calls, query, pictures, prompt.WARN, samples)
        clear = sum(not draw for draw in draws)
        # Clear needs most of the draws that were asked for, so a failed one never helps it.
        if 2 * clear > samples:
            return []
        if not draws or 2 * clear > len(draws):
            return None
        candidates = merge(draws)
        agreed = [candidate for candidate in candidates if 2 * candidate.votes >= len(draws)]
        # Draws that all see danger, but word it too differently to be matched, have not voted for clear.
        return [candidate.hazard for candidate in agreed or candidates[:1]]


class VerifyAssessor(ChatAssessor):
    async def _find(self, calls: Calls, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard] | None:
        samples = self._settings.samples
        draws = await self._draw(calls, query, pictures, prompt.PROPOSE, samples)
        candidates = [candidate.hazard for candidate in merge(draws)[: most_hazards(query)]]
        system = prompt.check_system(self._settings, self._retriever.own, query)
        verdicts = await asyncio.gather(
            *(
                calls.ask(
                    Request(system, prompt.check_parts(query, pictures, c), VERDICT_SCHEMA), read_verdict
                )
                for c in candidates
            )
        )
        checked = list(zip(candidates, verdicts, strict=True))
        if any(verdict and verdict.holds for verdict in verdicts):
            # This window won't be asked about again, so a candidate whose check failed is told, not lost.
            return [_after(verdict, c) for c, verdict in checked if verdict is None or verdict.holds]
        return [] if None not in verdicts and 2 * len(draws) > samples else None


def _after(verdict: Verdict | None, candidate: Hazard) -> Hazard:
    if verdict is None:
        return candidate
    # Proposals are meant to be unsure, so their confidence must not hold back one that passed its check.
    return candidate.model_copy(
        update={"confidence": 1.0 if verdict.confidence is None else verdict.confidence}
    )
