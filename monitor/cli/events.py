"""monitor events"""

import argparse
import threading

from monitor.cli import options
from monitor.cli.dispatch import BAD_INPUT
from monitor.cli.lines import print_json, print_problem
from monitor.core.errors import Problem
from monitor.core.inputs import Observed
from monitor.core.signals.tracked import Signal
from monitor.core.signals.watchlist import Watchlist
from monitor.core.types import Observation
from monitor.engine.assembly import build_sources, build_watchlist, build_zoning
from monitor.engine.feeds import StreamNames, feed_of, trouble_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help=options.SOURCE_HELP)
    parser.add_argument("--follow", action="store_true", help="keep reading a log as it grows or rotates")
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    config = options.config_from(args)
    status, names, stop = 0, StreamNames(), threading.Event()
    watchlist = build_watchlist(config)
    signals: dict[tuple[str, str], Signal] = {}
    try:
        sources = build_sources(config, args.sources, follow=args.follow)
        zoning = build_zoning(config, sources)
        for source in sources:
            for arrival in feed_of(source, config.video, names, zoning=zoning).read(source, stop):
                for intake, happened in arrival.inputs.items():
                    if isinstance(happened, Observed):
                        print_json(_shown(happened.observation, watchlist, signals))
                    if trouble := trouble_in(arrival, happened):
                        print_problem(Problem(intake.stream, trouble))
                        status = BAD_INPUT
    finally:
        stop.set()
    return status


def _shown(
    seen: Observation, watchlist: Watchlist, signals: dict[tuple[str, str], Signal]
) -> dict[str, object]:
    shown = seen.model_dump(exclude_none=True, exclude={"digest", "date", "utc"})
    if seen.entity is None or seen.state is None:
        return shown
    key = (seen.stream, seen.entity)
    signals[key] = watchlist.signal(seen.entity, seen.state, seen, signals.get(key))
    return shown | watchlist.about(*key, signals[key])
