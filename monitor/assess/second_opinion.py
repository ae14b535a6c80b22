"""Lets a chat model confirm, reword or strike what the embedded model proposes."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass

from monitor.assess import prompt
from monitor.assess.base import Traits, prepare
from monitor.assess.chat import Calls
from monitor.assess.embedded import EmbeddedAssessor
from monitor.assess.reply import REVIEW_SCHEMA, Verdict, read_verdict
from monitor.assess.settings import AssessorSettings
from monitor.core.policies.repeats import same_hazard
from monitor.core.types import Assessment, Hazard, Query
from monitor.models.base import Model, Request

log = logging.getLogger(__name__)

_WORTH_A_CALL = 0.3  # Under the default threshold: with a second opinion, doubts are worth raising.
# Seconds until a camera's proposal that goes on is asked about again. The wait doubles up to the second.
_FIRST_WAIT, _LONGEST_WAIT = 10.0, 300.0


@dataclass(frozen=True)
class _Opinion:
    verdict: Verdict | None  # None: the verifier failed.
    time: float
    wait: float

    def stands(self, now: float) -> bool:
        return (self.verdict is not None and self.verdict.holds) or 0 <= now - self.time < self.wait


class SecondOpinionAssessor:
    """A camera proposes one hazard on frame after frame, so an answer is kept while that goes on unbroken."""

    traits = Traits(free=True)

    def __init__(self, proposer: EmbeddedAssessor, model: Model, settings: AssessorSettings) -> None:
        self._proposer = proposer
        self._model = model
        self._system = prompt.review_system(settings)
        self._timeout = settings.verifier_timeout
        self._answers: dict[str, dict[str, _Opinion]] = {}  # By stream, and then by title.

    def load(self, *, text: bool, frames: bool) -> None:
        prepare(self._proposer, text=text, frames=frames)

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        proposed = await self._proposer.assess(query, pictures)
        if proposed.cause is not None:
            return proposed
        on_camera = all(o.frame for o in query.fresh_observations)
        earlier = self._answers.pop(query.stream, {}) if on_camera else {}
        candidates = [hazard for hazard in proposed.hazards if hazard.confidence >= _WORTH_A_CALL]
        calls = Calls(self._model)

        async def answer(candidate: Hazard) -> _Opinion:
            last = earlier.get(candidate.hazard)
            if last is not None and last.stands(query.time):
                return last
            wait = _FIRST_WAIT if last is None else min(2 * last.wait, _LONGEST_WAIT)
            return _Opinion(await self._ask(calls, query, pictures, candidate), query.time, wait)

        answers = list(zip(candidates, await asyncio.gather(*map(answer, candidates)), strict=True))
        if on_camera and answers:
            self._answers[query.stream] = {candidate.hazard: given for candidate, given in answers}
        checked = calls.found(filter(None, (_after(given.verdict, c) for c, given in answers)))
        exchanges = proposed.exchanges + checked.exchanges
        return checked.model_copy(update={"usage": proposed.usage + checked.usage, "exchanges": exchanges})

    async def aclose(self) -> None:
        await self._model.aclose()

    async def _ask(
        self, calls: Calls, query: Query, pictures: Mapping[str, bytes], candidate: Hazard
    ) -> Verdict | None:
        parts = prompt.check_parts(query, pictures, candidate, candidate.advice, candidate.severity)
        request = Request(self._system, parts, REVIEW_SCHEMA)
        try:
            verdict = await asyncio.wait_for(calls.ask(request, read_verdict), self._timeout)
        except TimeoutError:
            log.warning("the verifier took over %g s (assessor.verifier_timeout)", self._timeout)
            return None
        if verdict is None:
            log.warning("the verifier failed: %s", calls.unassessed().cause)
        return verdict


def _after(verdict: Verdict | None, candidate: Hazard) -> Hazard | None:
    if verdict is None:
        reason = f"{candidate.reason} The verifier gave no answer, so this is unconfirmed."
        return candidate.model_copy(update={"hazard": f"{candidate.hazard} (unconfirmed)", "reason": reason})
    if not verdict.holds:
        return None
    title = verdict.wording.get("hazard", candidate.hazard)
    if not same_hazard(Hazard(hazard=candidate.hazard), Hazard(hazard=title)):
        # The rule, and with it the reason and the advice, were for another hazard.
        candidate = candidate.model_copy(update={"rule": None, "reason": "", "advice": ""})
    # That it holds is the verdict. A timid number beside it must not take back an alert.
    confidence = max(candidate.confidence, 1.0 if verdict.confidence is None else verdict.confidence)
    return candidate.model_copy(update={**verdict.wording, "confidence": confidence})
