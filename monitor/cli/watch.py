"""monitor watch"""

import argparse
from contextlib import closing
from pathlib import Path

from monitor.cli import options
from monitor.cli.cost import describe_cost
from monitor.cli.lifetime import exit_status, viewing, watch_until_stopped
from monitor.cli.serving import serve
from monitor.core.errors import InputError
from monitor.engine.assembly import build_sources, is_log
from monitor.engine.run import MonitorRun
from monitor.web import add_web_options, check_port


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=options.SOURCE_HELP)
    options.add_model_options(parser)
    options.add_watch_for_option(parser)
    options.add_journal_option(parser)
    parser.add_argument("--follow", action="store_true", help="keep reading logs as they grow or rotate")
    add_web_options(parser)
    parser.add_argument("--record", type=Path, metavar="DIR", help="save the run here, to be replayed")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> int:
    if not args.sources and args.web is None:
        raise InputError("name a source to watch, such as 0 for the first camera, or give --web PORT")
    config = options.config_from(args)
    sources = build_sources(config, args.sources, follow=args.follow)
    if args.web is not None:
        check_port(config.web, args.web)
    served = args.web is not None
    watch = MonitorRun(
        config, sources, journal=args.journal, record=args.record, pushed=served, watch_for=args.watch_for
    )
    with closing(watch), viewing(watch.hub, as_json=args.json) as screen:
        cameras = sum(not is_log(source) for source in sources)
        for line in describe_cost(config, cameras) if cameras or not sources else ():
            screen.note(line)
        work = serve(watch, args.web, screen) if served else watch.watch()
        watch_until_stopped(watch, screen, work, served=served)
    return exit_status(watch, screen)
