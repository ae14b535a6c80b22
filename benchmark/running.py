"""A replay from start to end, as the command and the Python API both run it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from benchmark.answers import Answers
from benchmark.batch import batch_round, stop_if_waiting
from benchmark.decoded import Decoded
from benchmark.judges import Judge, build_judge
from benchmark.records import Record
from benchmark.replaying import Assessors, judge_all, replay_all, usual_latency
from benchmark.replies import Replies
from benchmark.run_folder import Manifest, RunFolder, describe
from benchmark.samples import Dataset, Deadline, Sample, Target
from monitor.config.settings import Config
from monitor.core.errors import InputError

StatedLatency = Annotated[float, Field(ge=0, allow_inf_nan=False)] | Literal["measured"]


@dataclass(frozen=True)
class RunOptions:
    out: Path
    cache: Path | None = None
    batch: Path | None = None
    blind: bool = False
    answers: Path | None = None
    keep_answers: Path | None = None
    judge: str = "offline"
    judge_base_url: str | None = None
    latency: StatedLatency | None = None  # None: what is usual for the model.
    deadline: Deadline | None = None
    seed: NonNegativeInt = 0
    run: NonNegativeInt = 0
    runs: PositiveInt = 1
    name: str | None = None

    @property
    def stated(self) -> dict[str, Any]:
        """Those that run.json records."""
        return {name: getattr(self, name) for name in ("judge", "deadline", "seed", "run", "runs", "name")}

    @property
    def draws(self) -> range:
        return range(self.run, self.run + self.runs)


@dataclass(frozen=True)
class Models:
    """All that a command asks."""

    assessors: Assessors
    judge: Judge | None
    replies: Replies

    def note_in(self, manifest: Manifest) -> None:
        """Kept answers say how they were made, and learn whose they are."""
        if (answers := self.replies.answers) is not None:
            manifest.notes.append(f"The replies are from {answers.path.name}. {answers.header.about}".strip())
        if (kept := self.replies.kept) is not None:
            kept.header.model = kept.header.model or manifest.config["model"]["name"]
            kept.header.judge = kept.header.judge or manifest.judge


@asynccontextmanager
async def models_for(options: RunOptions) -> AsyncIterator[Models]:
    if options.batch is None and options.blind:
        raise InputError("--blind splits the requests of batch mode, so it needs --batch DIR")
    if options.batch is not None and options.latency == "measured":
        raise InputError("a batch's replies take no time that can be measured, so give --latency in seconds")
    if options.batch is not None and options.batch.resolve() == options.out.resolve():
        raise InputError(f"--batch needs a folder of its own, such as {options.out / 'batch'}")
    cache = options.cache or RunFolder(options.out).cache
    answers = None if options.answers is None else Answers(options.answers)
    kept = None if options.keep_answers is None else Answers(options.keep_answers, new=True)
    with batch_round(options.batch, blind=options.blind) as batch:
        replies = Replies(cache, batch, answers, kept)
        judge = build_judge(options.judge, options.judge_base_url, replies)
        async with aclosing(Assessors(replies)) as assessors, aclosing(judge) if judge else nullcontext():
            try:
                yield Models(assessors, judge, replies)
            finally:
                if kept is not None:
                    kept.save()
            stop_if_waiting(batch)


def named_by_answers(path: Path | str | None) -> dict[str, str]:
    """The model and the judge to use with a file of answers, unless others are named."""
    return (
        {}
        if path is None
        else Answers(Path(path)).header.model_dump(include={"model", "judge"}, exclude_none=True)
    )


async def run_replay(
    dataset: Dataset, config: Config, options: RunOptions
) -> tuple[Manifest, list[Record], int]:
    """What was run, the judged records, and how many calls were new."""
    async with models_for(options) as models:
        assessors = {run: models.assessors.of(config, run) for run in options.draws}
        latency = usual_latency(config) if options.latency is None else options.latency
        manifest = describe("replay", dataset, config, latency=latency, **options.stated)
        models.note_in(manifest)
        RunFolder(options.out).begin(manifest)
        samples, played = with_deadline(dataset.samples, options.deadline), []
        decoded = Decoded(pictures=True) if options.runs > 1 else None
        for run, assessor_for in assessors.items():
            played += await replay_all(samples, config, assessor_for, latency, decoded=decoded, run=run)
        records = await judge_all(played, models.judge)
    return manifest, records, models.assessors.new_calls


def with_deadline(samples: Sequence[Sample], seconds: float | None) -> list[Sample]:
    return [replace(sample, targets=_due_within(sample.targets, seconds)) for sample in samples]


def redated(record: Record, seconds: float | None) -> Record:
    """A played record under another deadline."""
    targets = _due_within(record.targets, seconds)
    if record.trace.flushed and any(
        a.within > b.within for a, b in zip(targets, record.targets, strict=True)
    ):
        raise InputError(
            f"{record.key} was last asked about at its stream's end, which came at the old deadline."
            " To try a later one, replay with --deadline."
        )
    return record.model_copy(update={"targets": targets})


def _due_within(targets: Sequence[Target], seconds: float | None) -> tuple[Target, ...]:
    """An accident's time is a fact, and stays the deadline."""
    return tuple(
        t if seconds is None or t.foreseen else t.model_copy(update={"within": seconds}) for t in targets
    )
