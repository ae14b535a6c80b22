"""monitor-bench replay"""

import argparse
import asyncio
from pathlib import Path

from benchmark.cli import options
from benchmark.datasets import load_dataset
from benchmark.replaying import estimate
from benchmark.report.replay import publish
from benchmark.report.tables import show
from benchmark.run_folder import RunFolder
from benchmark.running import run_replay
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.options import config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="DATASET", help=options.DATASET_HELP)
    options.add_replay_options(parser)
    parser.add_argument("--name", help="what tables call this run; default: its model")


def run(args: argparse.Namespace) -> int:
    options.settle(args)
    config = config_from(args)
    dataset = load_dataset(args.dataset, split=args.split, limit=args.limit, labelled=args.labelled)
    options.say(estimate(dataset.samples, *[config] * args.runs))
    if args.estimate:
        return 0
    manifest, records, new_calls = asyncio.run(run_replay(dataset, config, options.run_options(args)))
    published = publish(RunFolder(args.out), manifest, records, new_calls=new_calls)
    show(*published.shown)
    return 0 if published.summary["complete"] else UNASSESSED
