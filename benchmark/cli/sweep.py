"""monitor-bench sweep"""

import argparse
import asyncio
from functools import partial
from pathlib import Path

from benchmark.cli import options
from benchmark.datasets import load_dataset
from benchmark.replaying import estimate
from benchmark.report.sweep import publish
from benchmark.report.tables import show
from benchmark.run_folder import RunFolder
from benchmark.studies.study import load_study
from benchmark.studies.sweeping import plan, run_sweep, streams_of
from monitor.cli.dispatch import UNASSESSED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a study file; or threshold, alerts, truncation, truncation-spliced, when-to-ask or how-often"
    parser.add_argument("study", type=Path, metavar="STUDY", help=about)
    parser.add_argument("dataset", type=Path, metavar="DATASET", help=options.DATASET_HELP)
    options.add_replay_options(parser)


def run(args: argparse.Namespace) -> int:
    options.settle(args)
    study = load_study(args.study)
    points = list(plan(study, partial(options.config_with, args)))
    dataset = streams_of(
        study, load_dataset(args.dataset, split=args.split, limit=args.limit, labelled=args.labelled)
    )
    if study.ask == "none":
        options.say(f"{len(points)} points; no model is asked.")
    elif study.simulated:
        options.say(f"{len(points)} points; no call, with a {study.simulated.name}")
        if args.model:
            options.say(f"{args.model} is not asked, since the study has a [simulated] section.")
    else:
        configs = [planned.config for planned in points] * args.runs
        options.say(
            f"{len(points)} points; {estimate(dataset.samples, *configs, onsets_only=study.ask == 'onsets')}"
        )
    if args.estimate:
        return 0
    published = publish(
        RunFolder(args.out), asyncio.run(run_sweep(study, points, dataset, options.run_options(args)))
    )
    show(*published.shown)
    return 0 if published.summary["complete"] else UNASSESSED
