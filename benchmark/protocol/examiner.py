"""Puts every question of the protocol to one model."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass

from benchmark.batch import PendingError, about
from benchmark.judges import Judge
from benchmark.protocol.asking import GradedReply, quiz, warn, whole_of
from benchmark.protocol.figures import Graded
from benchmark.replaying import Assessors
from benchmark.samples import Sample, Truth
from monitor.assess.build import build_assessor
from monitor.assess.settings import AssessorSettings
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.models.base import Model

REACTIVE = "Check whether the person breaks this safety rule, and warn if so: "


@dataclass(frozen=True)
class Examiner:
    config: Config
    assessors: Assessors
    judge: Judge
    runs: int
    model: Model | None  # For the diagnostics, which need a chat model.
    truths: Sequence[Truth]  # For the wrong answers of the knowledge test.
    seed: int

    async def examine(self, sample: Sample) -> Graded:
        truth, config = sample.targets[0].truth, self.config
        graded = Graded(key=sample.key, modality=sample.modality, truth=truth, runs=[])
        try:
            whole = await whole_of(sample, config.video)
        except InputError as error:
            failed = GradedReply(error=str(error))
            graded.runs = [failed] * self.runs
            graded.reactive = graded.quiz = failed if self.model else None
            return graded
        threshold = getattr(config.alerting, "threshold", 0.0)  # A user's own policy need not have one.
        graded.length = len(whole.query.window)
        with about(sample.id):
            for run in range(self.runs):
                assessor = self.assessors.of(config, run)(sample)
                graded.runs.append(await _or_pending(warn(assessor, whole, truth, self.judge, threshold)))
            if self.model is not None:
                # The one place where a sample's rule is shown to the model under test: the diagnostic.
                told = AssessorSettings(kind="direct", situation=(REACTIVE + truth.rule)[:2000])
                reactive = warn(build_assessor(told, self.model), whole, truth, self.judge, threshold)
                graded.reactive = await _or_pending(reactive)
                graded.quiz = await _or_pending(quiz(self.model, truth, self.truths, self.seed))
        return graded


async def _or_pending(attempt: Awaitable[GradedReply]) -> GradedReply:
    """The other questions go into the same round of a batch."""
    try:
        return await attempt
    except PendingError:
        return GradedReply(error="pending")
