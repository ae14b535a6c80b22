"""monitor-bench left-on"""

import argparse
import math
import threading
from dataclasses import asdict, replace
from pathlib import Path

from benchmark.left_on import Score, replay, score
from benchmark.report.tables import Cell, Table, figure, show
from monitor.cli import options
from monitor.cli.lines import print_json
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.inputs import Observed
from monitor.core.signals.watchlist import Watchlist
from monitor.core.types import Observation
from monitor.engine.assembly import build_watcher
from monitor.engine.feeds import StreamNames, feed_of, trouble_in
from monitor.sources.logs import LogFile

_READINGS = "readings.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = f"a harmless log of signals, or a folder with {_READINGS}"
    parser.add_argument("log", type=Path, metavar="LOG", help=about)
    about = "lengthen each use to this (default 45)"
    parser.add_argument("--minutes", type=float, default=45.0, metavar="N", help=about)
    about = "minutes in which it must alert (default 20)"
    parser.add_argument("--within", type=float, default=20.0, metavar="N", help=about)
    about = "lengthen it in bursts, as a thermostat would; for logs of watts"
    parser.add_argument("--cycling", action="store_true", help=about)
    parser.add_argument("--json", action="store_true", help="print one JSON object a row")
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if not 0 < args.within <= args.minutes < math.inf:
        raise InputError("--within must be above 0, and no more than --minutes")
    config = options.config_from(args)
    signals = _signals(args.log / _READINGS if args.log.is_dir() else args.log, config)
    watcher = replace(build_watcher(config), watchlist=Watchlist(config.conditions, config.signals))
    replayed, within = replay(watcher, signals, 60 * args.minutes, cycling=args.cycling), 60 * args.within
    middle = signals[-1].time / 2
    rows = {
        "whole": score(replayed, within, 0, math.inf),
        "first half": score(replayed, within, 0, middle),
        "second half": score(replayed, within, middle, math.inf),
    }
    for entity in sorted({use.entity for use in replayed.uses}):
        rows[entity] = score(replayed, within, 0, math.inf, entity)
    if args.json:
        for part, one in rows.items():
            rates = {"false_alarms_per_14_days": one.per_fortnight, "caught_rate": one.caught_rate}
            print_json({"part": part, **asdict(one), **rates})
        return 0
    title = f"Each use lengthened to {args.minutes:g} minutes, and caught within {args.within:g}"
    headings = ["Part", "Days", "False alarms", "In 14 days", "Uses", "Caught"]
    show(Table(title, headings, [_row(part, one) for part, one in rows.items()]))
    if replayed.others:
        show(f"Not lengthened, as they were never an appliance that is on: {', '.join(replayed.others)}")
    return 0


def _row(part: str, one: Score) -> list[Cell]:
    rate = "–" if one.per_fortnight is None else f"{one.per_fortnight:.2f}"
    return [
        *map(Cell, map(str, (part, one.days, one.false_alarms, rate, one.uses))),
        figure(one.caught_rate, share=True),
    ]


def _signals(path: Path, config: Config) -> list[Observation]:
    source, signals = LogFile(path, config.logs), []
    for arrival in feed_of(source, config.video, StreamNames()).read(source, threading.Event()):
        for happened in arrival.inputs.values():
            if trouble := trouble_in(arrival, happened):
                raise InputError(f"{path}: {trouble}")
            if isinstance(happened, Observed) and happened.observation.bare:
                signals.append(happened.observation)
    if len({seen.stream for seen in signals}) != 1:
        raise InputError(f"{path} must hold signals, and all of one stream")
    return signals
