"""Options that several commands share."""

import argparse
import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from benchmark.driver import Latency
from benchmark.replaying import EMBEDDED_LATENCY, HOSTED_LATENCY
from benchmark.running import RunOptions, named_by_answers
from monitor.cli.options import add_model_options
from monitor.config.settings import Config, load_config, parse_overrides
from monitor.core.text import plain

DATASET_HELP = (
    "a table of clips, or a folder of PaSBench, clips, cooking sessions, videos or scenarios;"
    " `scenarios`, `generated` or `drawn` for those that ship"
)


def whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


def _latency(text: str) -> Latency:
    if text == "measured":
        return "measured"
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be seconds, 0 or more, or the word measured")


def _deadline(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError("must be seconds, above 0")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="run again into it to resume")
    add_model_options(parser)
    about = "of PaSBench, only the logs that we labelled, which the shipped answers cover"
    parser.add_argument("--labelled", action="store_true", help=about)
    parser.add_argument("--limit", type=positive, metavar="N", help="only the first N samples, before twins")
    parser.add_argument(
        "--split", choices=("tune", "report", "all"), default="all", help="a fixed half, by id"
    )
    parser.add_argument(
        "--cache", type=Path, metavar="FILE", help="share replies between runs; default: in DIR"
    )
    parser.add_argument("--estimate", action="store_true", help="say how many calls it may take, and stop")
    add_seed_option(parser)
    add_batch_options(parser)
    add_answers_options(parser)


def add_answers_options(parser: argparse.ArgumentParser) -> None:
    about = "call no chat model, but take its replies from this file; `large-model` names the one that ships"
    parser.add_argument("--answers", type=Path, metavar="FILE", help=about)
    about = "add each reply that is used, the judge's too, to this file, which --answers takes"
    parser.add_argument("--keep-answers", type=Path, metavar="FILE", help=about)


def settle(args: argparse.Namespace) -> None:
    """Fills in the model and the judge where none is named: those of --answers, or else the defaults."""
    for name, value in ({"judge": "offline"} | named_by_answers(args.answers)).items():
        if name in args and getattr(args, name) is None:
            setattr(args, name, value)


def add_batch_options(parser: argparse.ArgumentParser) -> None:
    about = "call no openai: model, but write its requests to DIR, and take their results from there"
    parser.add_argument("--batch", type=Path, metavar="DIR", help=about)
    about = "with --batch: split the requests so that no file holds two on one log or its twin"
    parser.add_argument("--blind", action="store_true", help=about)


def add_replay_options(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_judge_options(parser)
    add_latency_option(parser)
    add_deadline_option(parser)
    parser.add_argument("--run", type=whole, default=0, metavar="N", help="another N gets new replies")
    about = "draw the replies N times, and pool the runs"
    parser.add_argument("--runs", type=positive, default=1, metavar="N", help=about)


def add_deadline_option(parser: argparse.ArgumentParser) -> None:
    about = "how long after its onset an alert is in time; default: 60 in a log and 5 in frames"
    parser.add_argument("--deadline", type=_deadline, metavar="SECONDS", help=about)


def add_seed_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=whole, default=0, help="for intervals, baselines and all else by chance"
    )


def add_latency_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--latency",
        type=_latency,
        metavar="SECONDS",
        help="what a reply takes, or `measured` for what it really took;"
        f" default: {HOSTED_LATENCY:g}, or {EMBEDDED_LATENCY} for the embedded model",
    )


def add_judge_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--judge", metavar="SPEC", help="offline (the default), none, or a model")
    parser.add_argument("--judge-base-url", metavar="URL", help="another server for the judge")


def run_options(args: argparse.Namespace) -> RunOptions:
    return RunOptions(**{f.name: getattr(args, f.name) for f in fields(RunOptions) if f.name in args})


def config_with(args: argparse.Namespace, more: Mapping[str, Any]) -> Config:
    """The command line's config, with further dotted keys laid over it."""
    flags = {"model.name": args.model, "model.base_url": args.base_url}
    given = {key: value for key, value in flags.items() if value is not None}
    return load_config(args.config, {**parse_overrides(args.set), **given, **more})


def say(text: str) -> None:
    """Progress goes to standard error, and results to standard output."""
    print(plain(text), file=sys.stderr)
