"""Proposes candidate hazards freely, then checks each against the evidence."""

import asyncio
from collections.abc import Mapping

from monitor.assess import prompt
from monitor.assess.calls import Calls
from monitor.assess.chat import ChatAssessor
from monitor.assess.merge import merge
from monitor.assess.reply import VERDICT_SCHEMA, Verdict, most_hazards, read_verdict
from monitor.core.types import Hazard, Query
from monitor.models.base import Request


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
