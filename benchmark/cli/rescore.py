"""monitor-bench rescore"""

import argparse
import asyncio
from dataclasses import replace
from pathlib import Path

from benchmark.cli import options
from benchmark.records import Record
from benchmark.replaying import judge_all
from benchmark.report import replay, sweep
from benchmark.report.tables import show
from benchmark.run_folder import Manifest, RunFolder
from benchmark.running import RunOptions, models_for, redated
from benchmark.studies.study import Study
from benchmark.studies.sweeping import KeptPoints, Swept
from monitor.cli.dispatch import UNASSESSED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a finished replay or sweep")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the same folder")
    options.add_judge_options(parser)
    options.add_deadline_option(parser)
    options.add_batch_options(parser)
    options.add_answers_options(parser)


def run(args: argparse.Namespace) -> int:
    options.settle(args)
    source, folder = RunFolder(args.folder), RunFolder(args.out or args.folder)
    manifest = _restated(source.manifest(), args)
    sources = source.points() if manifest.command == "sweep" else [source]
    runs = asyncio.run(_judge(sources, args, replace(options.run_options(args), out=folder.path)))
    if folder.path.resolve() != source.path.resolve():
        folder.begin(manifest)
    if manifest.command == "sweep":
        kept = KeptPoints(folder, Study.model_validate(manifest.study))
        for one in runs:
            kept.add(*one)
        published = sweep.publish(folder, Swept(manifest, kept.results, kept.baselines))
    else:
        published = replay.publish(folder, *runs[0], new_calls=0)
    show(*published.shown)
    return 0 if published.summary["complete"] else UNASSESSED


async def _judge(
    sources: list[RunFolder], args: argparse.Namespace, given: RunOptions
) -> list[tuple[Manifest, list[Record]]]:
    shared: dict[int, list[Record]] = {}
    read = (source.read(shared) for source in sources)
    runs = [(about, [redated(r, args.deadline) for r in records]) for about, records in read]
    async with models_for(given) as models:
        return [(_restated(about, args), await judge_all(records, models.judge)) for about, records in runs]


def _restated(manifest: Manifest, args: argparse.Namespace) -> Manifest:
    return manifest.model_copy(update={"judge": args.judge, "deadline": args.deadline or manifest.deadline})
