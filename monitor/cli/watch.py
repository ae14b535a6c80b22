"""monitor watch"""

import argparse
import asyncio
from collections.abc import Sequence
from contextlib import aclosing, closing
from pathlib import Path

from monitor.assess.base import Assessor
from monitor.cli import options
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.lifetime import exit_status, run_until_stopped, viewing
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.engine.assembly import build_ready_assessor, build_sources, prepare
from monitor.engine.delivery import delivering
from monitor.engine.hub import Hub
from monitor.engine.recording import recording
from monitor.engine.session import Session
from monitor.journal.store import Journal
from monitor.sources.base import Source
from monitor.web import SessionControls, add_web_options, check_port, serving


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=options.SOURCE_HELP)
    options.add_model_options(parser)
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
    with closing(Journal(args.journal, config.journal)) as journal:
        assessor = build_ready_assessor(config, sources)
        if not sources:
            prepare(assessor, text=True, frames=True)  # Either may come from the page.
        hub = Hub(journal)
        # Stopping is how a live source ends. A file that is stopped has a rest that nobody looked at.
        unfinished = {source.name for source in sources if not source.live}
        with recording(hub, config, args.record), viewing(hub, as_json=args.json):
            finished = run_until_stopped(_watch(config, assessor, hub, sources, args.web, unfinished))
    return UNASSESSED if unfinished and not finished else exit_status(hub.board.summary())


async def _watch(
    config: Config,
    assessor: Assessor,
    hub: Hub,
    sources: Sequence[Source],
    port: int | None,
    unfinished: set[str],
) -> None:
    """With a port this never ends by itself, and takes the sources that did end out of `unfinished`."""
    async with aclosing(assessor), delivering(hub, config), Session(config, assessor, hub) as session:
        readings = session.watch(sources)
        if port is None:
            return
        async with serving(hub, config, port, SessionControls(session), model=config.model):
            try:
                await asyncio.Event().wait()
            finally:
                running = {name for name, state in session.states().items() if not state.ended}
                read = {source.name for source, task in zip(sources, readings, strict=True) if task.done()}
                unfinished -= read - running
