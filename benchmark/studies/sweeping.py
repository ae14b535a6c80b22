"""Replays each point of a study, and keeps it as a replay of its own."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import TypeAdapter

from benchmark.datasets.files import validate
from benchmark.datasets.splice import splice
from benchmark.datasets.splice_clips import NOTE as SPLICED_CLIPS
from benchmark.datasets.splice_clips import splice_clips
from benchmark.datasets.unlabelled import Footage
from benchmark.decoded import Decoded
from benchmark.driver import AssessorFor, Latency
from benchmark.records import Record
from benchmark.replaying import HOSTED_LATENCY, judge_all, replay_all, usual_latency
from benchmark.run_folder import Manifest, RunFolder, describe
from benchmark.running import Models, RunOptions, StatedLatency, models_for, with_deadline
from benchmark.samples import Beginning, Dataset, Deadline, Sample
from benchmark.studies.choosing import Result
from benchmark.studies.simulated import Simulated, SimulatedAssessor
from benchmark.studies.study import Point, Study, label, written
from benchmark.summary import Scores, score, score_baselines, score_parts
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.policies.gate import GateTrigger
from monitor.core.types import Observation

_MANY_FRAMES = 200


@dataclass(frozen=True)
class Planned:
    family: str
    point: Point
    config: Config
    deadline: float | None
    latency: Latency | None


@dataclass(frozen=True)
class Swept:
    manifest: Manifest
    results: Sequence[Result]
    baselines: dict[str, Scores]


def plan(study: Study, config_with: Callable[[Point], Config]) -> Iterator[Planned]:
    for family, point in study.points():
        keys = study.shared | point
        try:
            deadline = validate(TypeAdapter(Deadline | None), keys.pop("deadline", None), "deadline")
            latency = validate(TypeAdapter(StatedLatency | None), keys.pop("latency", None), "latency")
            config = config_with(keys)
            if study.ask == "none" and config.trigger is None:  # The embedded model has another default.
                config = config.model_copy(update={"trigger": GateTrigger()})
            yield Planned(family, point, config, deadline, latency)
        except InputError as error:
            raise InputError(f"the study, at {label(point)}: {error}") from None


def streams_of(study: Study, dataset: Dataset) -> Dataset:
    """What the study plays of a data set. Spliced streams get a hash of their own."""
    samples, notes = dataset.samples, list(dataset.notes)
    if study.only == "needs":
        samples = [s for s in samples if any(target.needs for target in s.targets)] or samples
        if samples is dataset.samples:
            notes.append("No sample has `needs`, so all are played.")
    if study.splice is None and study.seconds is None:
        return replace(dataset, samples=samples, notes=notes)
    if study.splice is None:
        streams = [_beginning(sample, study.seconds) for sample in samples]
    elif any(isinstance(sample.play, Footage) for sample in samples):
        streams, notes = splice_clips(samples, study.splice), [*notes, SPLICED_CLIPS]
    else:
        keys = {sample.key for sample in samples}
        streams = splice(samples, study.splice, [s for s in dataset.samples if s.key not in keys])
    made = repr((study.splice, study.seconds, study.only, [sample.key for sample in dataset.samples]))
    return replace(dataset, samples=streams, notes=notes, variant=hashlib.sha256(made.encode()).hexdigest())


def _beginning(sample: Sample, seconds: float | None) -> Sample:
    if seconds is None or not isinstance(sample.play, Footage):
        return sample
    reached = tuple(target for target in sample.targets if (target.onset_time or 0.0) <= seconds)
    return replace(sample, play=Beginning(sample.play, seconds), targets=reached)


async def run_sweep(study: Study, points: Sequence[Planned], dataset: Dataset, options: RunOptions) -> Swept:
    folder, modelless = RunFolder(options.out), study.ask == "none"
    if modelless:
        options = replace(options, judge="none", runs=1)
    stand_in = "no model" if modelless else study.simulated and study.simulated.name

    def about(command: str, planned: Planned, **more: object) -> Manifest:
        stated = {
            "model": stand_in or planned.config.assessed_by,
            "latency": _latency(study, planned, options),
        }
        return describe(command, dataset, planned.config, **{**options.stated, **stated, **more})

    kept, decoded = KeptPoints(folder, study), Decoded(pictures=not modelless)
    async with models_for(options) as models:
        # First, since a missing key must stop the run before it touches the folder.
        assessors = [{run: _assessor(study, p.config, run, models) for run in options.draws} for p in points]
        manifest = about("sweep", points[0], study=study.table)
        manifest.model = stand_in or ", ".join(dict.fromkeys(p.config.assessed_by for p in points))
        models.note_in(manifest)
        folder.begin(manifest)
        for number, (planned, of_runs) in enumerate(zip(points, assessors, strict=True), 1):
            deadline, latency = planned.deadline or options.deadline, _latency(study, planned, options)
            samples, title = with_deadline(dataset.samples, deadline), f"Point {number} of {len(points)}"
            records = []
            for run, assessor_for in of_runs.items():
                records += await replay_all(
                    samples,
                    planned.config,
                    assessor_for,
                    latency,
                    title,
                    ask=study.ask,
                    decoded=decoded,
                    run=run,
                )
            records = await judge_all(records, models.judge)
            if models.replies.batch is None or not models.replies.batch.pending:
                own = {
                    "name": label(planned.point),
                    "family": planned.family,
                    "point": written(planned.point),
                }
                kept.add(about("replay", planned, deadline=deadline, **own), records)
    return Swept(manifest, kept.results, kept.baselines)


def _latency(study: Study, planned: Planned, options: RunOptions) -> Latency:
    usual = HOSTED_LATENCY if study.ask == "none" else usual_latency(planned.config)
    return next(latency for latency in (planned.latency, options.latency, usual) if latency is not None)


def _assessor(study: Study, config: Config, run: int, models: Models) -> AssessorFor:
    if study.ask == "none":
        return partial(SimulatedAssessor, Simulated())  # It is never asked.
    if (simulated := study.simulated) is not None:
        return partial(SimulatedAssessor, simulated.model_copy(update={"seed": simulated.seed + run}))
    return models.assessors.of(config, run, open_hazards=study.open_hazards)


class KeptPoints:
    """Writes and scores a sweep's points, in their order."""

    def __init__(self, sweep: RunFolder, study: Study) -> None:
        self.results: list[Result] = []
        self.baselines: dict[str, Scores] = {}
        self._sweep = sweep
        self._study = study
        self._frames: dict[int, tuple[int, list[Observation]]] = {}  # By a record's place: where they are.

    def add(self, manifest: Manifest, records: Sequence[Record]) -> None:
        number, by = len(self.results) + 1, self._study.by
        folder = self._sweep.point(number)
        folder.write_json("run.json", manifest.model_dump())
        stored = (self._stored(number, place, record) for place, record in enumerate(records))
        folder.write_records(stored, brief=self._study.ask == "none")
        scores = score(records, judged=manifest.judged, seed=manifest.seed)
        parts = {} if by is None else score_parts(records, by, judged=manifest.judged, seed=manifest.seed)
        self.results.append(Result(number, manifest, scores, parts))
        if number == 1:
            self.baselines = score_baselines(records, judged=manifest.judged, seed=manifest.seed)

    def _stored(self, number: int, place: int, record: Record) -> Record:
        """A long stream's frames would be most of each point, so they are written once."""
        frames = record.trace.observations
        if record.modality != "video" or len(frames) < _MANY_FRAMES:
            return record
        holder, held = self._frames.get(place, (number, []))
        if held != frames:
            self._frames[place] = number, frames
            return record
        trace = record.trace.model_copy(update={"observations": []})
        return record.model_copy(update={"trace": trace, "frames_in": holder})
