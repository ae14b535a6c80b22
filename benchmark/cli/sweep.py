"""monitor-bench sweep"""

import argparse
import asyncio
from collections.abc import Sequence
from contextlib import aclosing, nullcontext
from functools import partial
from pathlib import Path

from benchmark.cli import options
from benchmark.datasets import load_dataset
from benchmark.datasets.splice import splice
from benchmark.judges import Judge, build_judge
from benchmark.records import Record
from benchmark.replaying import Assessors, estimate, judge_all, replay_all
from benchmark.report.sweep import publish
from benchmark.run_folder import RunFolder, describe
from benchmark.samples import Sample
from benchmark.studies.choosing import Result
from benchmark.studies.simulated import SimulatedAssessor
from benchmark.studies.study import Point, Study, label, load_study
from benchmark.studies.windows import needs_kept, window_figures
from benchmark.summary import Scores, score, score_baselines
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.options import config_from
from monitor.config.settings import Config
from monitor.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "study", type=Path, metavar="STUDY", help="a study file; or truncation, alerts or threshold"
    )
    parser.add_argument("dataset", type=Path, metavar="DATASET", help=options.DATASET_HELP)
    options.add_run_options(parser)
    options.add_judge_options(parser)
    options.add_latency_option(parser)


def run(args: argparse.Namespace) -> int:
    return asyncio.run(_run(args))


async def _run(args: argparse.Namespace) -> int:
    study, base, folder = load_study(args.study), config_from(args), RunFolder(args.out)
    points = [(family, point, _config(args, point)) for family, point in study.points()]
    dataset = load_dataset(args.dataset, split=args.split, limit=args.limit)
    samples = splice(dataset.samples, study.splice) if study.splice else dataset.samples
    model = study.simulated.name if study.simulated else base.model.name
    calls = f"no call, with a {model}" if study.simulated else estimate(samples, base, len(points))
    options.say(f"{len(points)} points; {calls}")
    if args.estimate:
        return 0

    stated = {name: getattr(args, name) for name in ("split", "limit", "judge", "latency", "seed")}
    manifest = describe("sweep", args.dataset, dataset, base, model=model, study=study.model_dump(), **stated)
    judge = build_judge(args.judge, args.judge_base_url, args.cache or folder.cache)
    folder.begin(manifest)
    results = []
    baselines: dict[str, Scores] = {}
    async with (
        aclosing(Assessors(args.cache or folder.cache)) as assessors,
        aclosing(judge) if judge else nullcontext(),
    ):
        for number, (family, point, config) in enumerate(points, 1):
            records = await _replay(
                samples, study, config, assessors, args, f"Point {number} of {len(points)}"
            )
            scores = await _score(records, judge, args.seed)
            results.append(Result(number, family, point, config, scores))
            baselines = baselines or score_baselines(records, judged=judge is not None, seed=args.seed)
    return 0 if publish(folder, manifest, study, results, baselines) else UNASSESSED


def _config(args: argparse.Namespace, point: Point) -> Config:
    try:
        return options.config_with(args, point)
    except InputError as error:
        raise InputError(f"{args.study}, at {label(point)}: {error}") from None


async def _replay(
    samples: Sequence[Sample],
    study: Study,
    config: Config,
    assessors: Assessors,
    args: argparse.Namespace,
    title: str,
) -> list[Record]:
    assessor_for = partial(SimulatedAssessor, study.simulated) if study.simulated else assessors.of(config)
    return await replay_all(samples, config, assessor_for, args.latency, title)


async def _score(records: Sequence[Record], judge: Judge | None, seed: int) -> Scores:
    scores = score(await judge_all(records, judge), judged=judge is not None, seed=seed)
    scores["needs_kept"], scores["intervals"]["needs_kept"] = needs_kept(records, seed)
    return scores | window_figures(records)
