"""monitor-bench rescore"""

import argparse
import asyncio
from contextlib import aclosing, nullcontext
from pathlib import Path

from benchmark.cli import options
from benchmark.judges import build_judge
from benchmark.replaying import judge_all
from benchmark.report.replay import publish
from benchmark.run_folder import RunFolder
from monitor.cli.dispatch import UNASSESSED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="DIR", help="the folder of a finished replay")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the same folder")
    options.add_judge_options(parser)


def run(args: argparse.Namespace) -> int:
    return asyncio.run(_run(args))


async def _run(args: argparse.Namespace) -> int:
    manifest, records = RunFolder(args.run).read()
    manifest.judge = args.judge
    folder = RunFolder(args.out or args.run)
    judge = build_judge(args.judge, args.judge_base_url, folder.cache)
    async with aclosing(judge) if judge else nullcontext():
        records = await judge_all(records, judge)
    return 0 if publish(folder, manifest, records, new_calls=0) else UNASSESSED
