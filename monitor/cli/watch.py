"""monitor watch"""

import argparse
from contextlib import closing

from monitor.cli import options
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.running import exit_status, run_until_stopped, viewing
from monitor.core.errors import InputError
from monitor.journal.store import Journal
from monitor.runtime.build import build_ready_assessor, build_sources
from monitor.runtime.hub import Hub
from monitor.runtime.session import watch_sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=options.SOURCE_HELP)
    options.add_model_options(parser)
    options.add_journal_option(parser)
    parser.add_argument("--follow", action="store_true", help="keep reading logs as they grow or rotate")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> int:
    if not args.sources:
        raise InputError("name a source to watch, such as 0 for the first camera")
    config = options.config_from(args)
    sources = build_sources(config, args.sources, follow=args.follow)
    with closing(Journal(args.journal, config.journal)) as journal:
        assessor = build_ready_assessor(config, sources)
        hub = Hub(journal)
        with viewing(hub, as_json=args.json):
            finished = run_until_stopped(watch_sources(config, assessor, hub, sources))
    # Stopping is how a live source ends. A file that is stopped has a rest that nobody looked at.
    cut_short = not finished and any(not source.live for source in sources)
    return UNASSESSED if cut_short else exit_status(hub.board.summary())
