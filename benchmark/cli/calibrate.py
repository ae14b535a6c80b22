"""monitor-bench calibrate"""

import argparse
import asyncio
import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from benchmark.batch import stop_if_waiting
from benchmark.cli import options
from benchmark.datasets import load_dataset, read_harmless
from benchmark.records import Record
from benchmark.replaying import estimate, replay_all, usual_latency
from benchmark.report.tables import Cell, Table, figure, show
from benchmark.run_folder import RunFolder, describe, portable
from benchmark.running import models_for
from benchmark.studies.calibration import Trial, calibrate
from benchmark.uncertainty import poisson_bound
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.options import config_from
from monitor.core.errors import InputError

NOT_MET = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a harmless log or video, a folder of them, or a data set, of which the quiet parts count"
    parser.add_argument("source", type=Path, metavar="SOURCE", help=about)
    parser.add_argument(
        "--per-hour", type=float, default=1.0, metavar="X", help="false alarms allowed (default 1)"
    )
    parser.add_argument("--confidence", type=float, default=0.95, metavar="P", help="default 0.95")
    options.add_run_options(parser)
    options.add_latency_option(parser)


def run(args: argparse.Namespace) -> int:
    options.settle(args)
    if not 0 < args.per_hour < math.inf:
        raise InputError("--per-hour must be a number above 0")
    if not 0.5 <= args.confidence < 1:
        raise InputError("--confidence must be from 0.5 to just under 1, such as 0.95")
    return asyncio.run(_run(args))


async def _run(args: argparse.Namespace) -> int:
    base, folder = config_from(args), RunFolder(args.out)
    read = partial(read_harmless, logs=base.logs)
    dataset = load_dataset(args.source, split=args.split, limit=args.limit, labelled=args.labelled, read=read)
    options.say(estimate(dataset.samples, base))
    latency = usual_latency(base) if args.latency is None else args.latency
    if args.estimate:
        return 0
    async with models_for(options.run_options(args)) as models:
        models.assessors.of(base)  # A missing key must stop the run before it clears the folder.
        folder.begin(describe("calibrate", dataset, base, latency=latency))

        async def replay(threshold: float) -> Sequence[Record]:
            config = options.config_with(args, {"alerting.threshold": threshold})
            title = f"Threshold {threshold:g}"
            records = await replay_all(dataset.samples, config, models.assessors.of(config), latency, title)
            stop_if_waiting(models.replies.batch)
            return records

        trials, chosen = await calibrate(replay, args.per_hour, args.confidence)

    asked = {"per_hour": args.per_hour, "confidence": args.confidence, "complete": not trials[-1].error}
    found = {"threshold": chosen.threshold if chosen else None, "trials": [asdict(trial) for trial in trials]}
    folder.write_json("summary.json", asked | found)
    rows = [
        [Cell(f"{t.threshold:.2f}"), Cell(str(t.false_alarms)), figure(t.bound, share=False)] for t in trials
    ]
    show(Table(f"{trials[0].hours:.2f} quiet hours", ["Threshold", "False alarms", "At most, an hour"], rows))
    promise = f"at most {args.per_hour:g} false alarms an hour, with {100 * args.confidence:g}% confidence"
    if chosen is None:
        show(f"No threshold can promise {promise}: {_why_not(trials[-1], args.per_hour, args.confidence)}")
        return UNASSESSED if trials[-1].error else NOT_MET
    folder.write_config(
        "chosen.toml", portable(options.config_with(args, {"alerting.threshold": chosen.threshold})), promise
    )
    show(
        f"alerting.threshold = {chosen.threshold:g} gives {promise}, on data like this.",
        f"The config is {folder.path / 'chosen.toml'}. Replay hazards with it, to see what it misses.",
    )
    return 0


def _why_not(trial: Trial, per_hour: float, confidence: float) -> str:
    if trial.error:
        return f"some of the data was not assessed ({trial.error}). Run the same command again to resume."
    needed = poisson_bound(0, confidence) / per_hour
    if trial.hours < needed:
        return f"even with no alarm it takes {needed:.3g} quiet hours, and these are {trial.hours:.3g}."
    return f"{trial.false_alarms} false alarms came with a confidence of 1."
