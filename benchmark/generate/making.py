"""Takes one rule from its plan to a sample that has passed the check, in a bounded number of tries."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from benchmark.batch import PendingError, about
from benchmark.generate import logs, pictures
from benchmark.generate.asking import F, RejectedError, read
from benchmark.generate.checking import examine, hold_to
from benchmark.generate.files import Files, log_files, picture_files
from benchmark.generate.plan import FAR, Plan
from monitor.assess.extract import UnreadableError
from monitor.models.base import Model, ModelError, Request


@dataclass
class Made:
    """What came of one rule. With no files and no failure, every try was rejected, or a batch is awaited."""

    rule: str
    files: Files = field(default_factory=dict)
    rejections: list[RejectedError] = field(default_factory=list)
    failure: str | None = None  # A call gave no reply, which says nothing of the sample.


@dataclass(frozen=True)
class Maker:
    model: Model
    painter: Model | None  # With one, samples are pictures.
    tries: int

    async def make(self, plan: Plan) -> Made:
        made = Made(plan.rule.id)
        with suppress(PendingError), about(plan.rule.id):
            while not (made.files or made.failure) and (attempt := len(made.rejections)) < self.tries:
                last = made.rejections[-1] if made.rejections else None
                try:
                    if self.painter is None:
                        made.files = await self._log(plan, attempt, last)
                    else:
                        made.files = await self._pictures(self.painter, plan, attempt, last)
                except RejectedError as rejection:
                    made.rejections.append(rejection)
                except ModelError as error:
                    made.failure = str(error)
        return made

    async def _log(self, plan: Plan, attempt: int, last: RejectedError | None) -> Files:
        draft = await self._write(logs.Draft, logs.request_for(plan, attempt, last))
        logs.check_form(draft, plan)
        needs = await self._check(plan, draft.log, draft.twin_log)
        if plan.long and not any(len(draft.before) - index >= FAR for index in needs):
            raise RejectedError("no entry far back is needed")
        return log_files(plan.rule, draft, needs, self.model.name)

    async def _pictures(self, painter: Model, plan: Plan, attempt: int, last: RejectedError | None) -> Files:
        board = await self._write(pictures.Storyboard, pictures.request_for(plan, attempt, last))
        row, twin = await pictures.paint_rows(painter, board, attempt)
        needs = await self._check(plan, row, twin)
        return picture_files(
            plan.rule, board.persona, row, twin, needs, f"{self.model.name} and {painter.name}"
        )

    async def _write(self, form: type[F], request: Request) -> F:
        try:
            return read(form, (await self.model.complete(request)).text)
        except UnreadableError as error:
            raise RejectedError("not in the form asked for", str(error)[:300]) from None

    async def _check(
        self,
        plan: Plan,
        hazardous: Sequence[logs.WrittenEntry | bytes],
        twin: Sequence[logs.WrittenEntry | bytes],
    ) -> tuple[int, ...]:
        """The observations that the checker needed before the onset, which is where the twin ends."""
        findings = []
        for observations in (hazardous, twin):
            with suppress(PendingError):  # So that one batch asks about both.
                findings.append(await examine(self.model, plan.rule, observations))
        if len(findings) < 2:
            raise PendingError
        onset = len(twin) - 1
        hold_to(onset, *findings)
        return tuple(index for index in range(onset) if index in findings[0].needs)
