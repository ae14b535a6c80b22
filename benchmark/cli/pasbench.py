"""monitor-bench pasbench"""

import argparse
import asyncio
from contextlib import AsyncExitStack, aclosing
from functools import partial
from pathlib import Path

from benchmark.cli import options
from benchmark.datasets import load_dataset, pasbench
from benchmark.protocol.asking import QUIZ
from benchmark.protocol.examiner import REACTIVE, Examiner
from benchmark.replaying import at_once, each
from benchmark.report.protocol import publish
from benchmark.run_folder import RunFolder, describe
from benchmark.running import models_for
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.options import config_from
from monitor.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="a folder with PaSBench's files")
    options.add_run_options(parser)
    options.add_judge_options(parser)
    parser.add_argument(
        "--runs", type=options.positive, default=16, metavar="N", help="of each sample (default 16)"
    )
    parser.add_argument(
        "--no-diagnostics", action="store_true", help="skip the knowledge test and reactive mode"
    )


def run(args: argparse.Namespace) -> int:
    options.settle(args)
    return asyncio.run(_run(args))


async def _run(args: argparse.Namespace) -> int:
    config, folder = config_from(args), RunFolder(args.out)
    if not any((args.dataset / name).is_file() for name in (pasbench.LOGS, pasbench.PICTURES)):
        raise InputError(f"{args.dataset} has no {pasbench.LOGS}; `monitor-bench download DIR` fetches it")
    read = partial(pasbench.load, keep_all=True)
    dataset = load_dataset(
        args.dataset, split=args.split, limit=args.limit, labelled=args.labelled, read=read
    )
    samples, diagnose = dataset.samples, config.traits.prompted and not args.no_diagnostics
    queries = len(samples) * (1 if config.traits.repeatable else args.runs + 2 * diagnose)
    options.say(
        f"{len(samples)} samples: at most {queries:,} queries to {config.model.name}, less what is cached."
    )
    if args.estimate:
        return 0

    async with AsyncExitStack() as stack:
        models = await stack.enter_async_context(models_for(options.run_options(args)))
        assessors, judge = models.assessors, models.judge
        if judge is None:
            raise InputError("every figure of the protocol needs a judge: give --judge offline, or a model")
        assessors.of(config)  # A missing key must stop the run before it clears the folder.
        model = None
        if diagnose:
            built = models.replies.model(config.model, assessors.ledger)
            model = await stack.enter_async_context(aclosing(built))
        study = {"runs": args.runs, "diagnostics": diagnose}
        manifest = describe("pasbench", dataset, config, judge=args.judge, seed=args.seed, study=study)
        manifest.prompts |= {"knowledge test": QUIZ, "reactive": REACTIVE}
        models.note_in(manifest)
        folder.begin(manifest)
        truths = [sample.targets[0].truth for sample in load_dataset(args.dataset, read=read).samples]
        examiner = Examiner(config, assessors, judge, args.runs, model, truths, args.seed)
        graded = await each(samples, examiner.examine, at_once(config), "Asking")
    return 0 if publish(folder, manifest, graded) else UNASSESSED
