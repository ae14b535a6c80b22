"""Replays each point of a study, and keeps it as a replay of its own."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import TypeAdapter

from benchmark.datasets.files import validate
from benchmark.datasets.splice import splice
from benchmark.records import Record
from benchmark.replaying import judge_all, replay_all
from benchmark.run_folder import Manifest, RunFolder, describe
from benchmark.running import RunOptions, models_for, with_deadline
from benchmark.samples import Dataset, Deadline
from benchmark.studies.choosing import Result
from benchmark.studies.simulated import SimulatedAssessor
from benchmark.studies.study import Point, Study, label, written
from benchmark.summary import Scores, score, score_baselines
from monitor.config.settings import Config
from monitor.core.errors import InputError


@dataclass(frozen=True)
class Planned:
    family: str
    point: Point
    config: Config
    deadline: float | None


@dataclass(frozen=True)
class Swept:
    manifest: Manifest
    results: Sequence[Result]
    baselines: dict[str, Scores]


def plan(study: Study, config_with: Callable[[Point], Config]) -> Iterator[Planned]:
    for family, point in study.points():
        keys = dict(point)
        try:
            deadline = validate(TypeAdapter(Deadline | None), keys.pop("deadline", None), "deadline")
            yield Planned(family, point, config_with(keys), deadline)
        except InputError as error:
            raise InputError(f"the study, at {label(point)}: {error}") from None


def streams_of(study: Study, dataset: Dataset) -> Dataset:
    """What the study plays of a data set. Spliced streams get a hash of their own."""
    samples, notes = dataset.samples, list(dataset.notes)
    if study.only == "needs":
        samples = [s for s in samples if any(target.needs for target in s.targets)] or samples
        if samples is dataset.samples:
            notes.append("No sample has `needs`, so all are played.")
    if study.splice is None:
        return replace(dataset, samples=samples, notes=notes)
    keys = {sample.key for sample in samples}
    streams = splice(samples, study.splice, [sample for sample in dataset.samples if sample.key not in keys])
    made = repr((study.splice, study.only, [sample.key for sample in dataset.samples]))
    return replace(dataset, samples=streams, notes=notes, variant=hashlib.sha256(made.encode()).hexdigest())


async def run_sweep(study: Study, points: Sequence[Planned], dataset: Dataset, options: RunOptions) -> Swept:
    folder = RunFolder(options.out)

    def about(command: str, config: Config, **more: object) -> Manifest:
        model = study.simulated.name if study.simulated else config.assessed_by
        return describe(command, dataset, config, **{**options.stated, "model": model, **more})

    results: list[Result] = []
    baselines: dict[str, Scores] = {}
    async with models_for(options) as models:
        # First, since a missing key must stop the run before it touches the folder.
        assessors = [
            partial(SimulatedAssessor, study.simulated)
            if study.simulated
            else models.assessors.of(planned.config, options.run, open_hazards=study.open_hazards)
            for planned in points
        ]
        manifest = about("sweep", points[0].config, study=study.table)
        if not study.simulated:
            manifest.model = ", ".join(dict.fromkeys(planned.config.assessed_by for planned in points))
        models.note_in(manifest)
        folder.begin(manifest)
        for number, (planned, assessor_for) in enumerate(zip(points, assessors, strict=True), 1):
            deadline = planned.deadline or options.deadline
            records = await replay_all(
                with_deadline(dataset.samples, deadline),
                planned.config,
                assessor_for,
                options.latency,
                f"Point {number} of {len(points)}",
                onsets_only=study.ask == "onsets",
            )
            records = await judge_all(records, models.judge)
            if models.replies.batch is not None and models.replies.batch.pending:
                continue
            own = {"name": label(planned.point), "family": planned.family, "point": written(planned.point)}
            results.append(
                keep_point(folder, number, about("replay", planned.config, deadline=deadline, **own), records)
            )
            baselines = baselines or baselines_of(manifest, records)
    return Swept(manifest, results, baselines)


def keep_point(sweep: RunFolder, number: int, manifest: Manifest, records: Sequence[Record]) -> Result:
    folder = sweep.point(number)
    folder.write_json("run.json", manifest.model_dump())
    folder.write_records(records)
    return Result(number, manifest, score(records, judged=manifest.judged, seed=manifest.seed))


def baselines_of(manifest: Manifest, records: Sequence[Record]) -> dict[str, Scores]:
    return score_baselines(records, judged=manifest.judged, seed=manifest.seed)
