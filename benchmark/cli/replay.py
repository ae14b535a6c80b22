"""monitor-bench replay"""

import argparse
import asyncio
from contextlib import aclosing, nullcontext
from pathlib import Path

from benchmark.cli import options
from benchmark.datasets import load_dataset
from benchmark.judges import build_judge
from benchmark.replaying import Assessors, estimate, judge_all, replay_all
from benchmark.report.replay import publish
from benchmark.run_folder import RunFolder, describe
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.options import config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="DATASET", help=options.DATASET_HELP)
    options.add_run_options(parser)
    options.add_judge_options(parser)
    options.add_latency_option(parser)
    parser.add_argument(
        "--run", type=options.whole, default=0, metavar="N", help="another N gets new replies"
    )


def run(args: argparse.Namespace) -> int:
    return asyncio.run(_run(args))


async def _run(args: argparse.Namespace) -> int:
    config, folder = config_from(args), RunFolder(args.out)
    dataset = load_dataset(args.dataset, split=args.split, limit=args.limit)
    options.say(estimate(dataset.samples, config))
    if args.estimate:
        return 0
    cache = args.cache or folder.cache
    judge = build_judge(args.judge, args.judge_base_url, cache)
    async with aclosing(Assessors(cache)) as assessors, aclosing(judge) if judge else nullcontext():
        assessor_for = assessors.of(config, args.run)
        stated = {name: getattr(args, name) for name in ("split", "limit", "judge", "latency", "seed", "run")}
        manifest = describe("replay", args.dataset, dataset, config, **stated)
        folder.begin(manifest)
        records = await judge_all(
            await replay_all(dataset.samples, config, assessor_for, args.latency), judge
        )
    return 0 if publish(folder, manifest, records, new_calls=assessors.new_calls) else UNASSESSED
