"""monitor demo"""

import argparse
import sys
from importlib import resources

from monitor.cli import options
from monitor.cli.dispatch import UNASSESSED
from monitor.cli.lifetime import exit_status, run_until_stopped, viewing
from monitor.core.batch import Batch, Problem
from monitor.core.inputs import Observed
from monitor.core.text import plain
from monitor.engine.assembly import build_ready_assessor, build_sources
from monitor.engine.hub import Hub
from monitor.engine.session import watch_sources


class _Narrator:
    """Prints each event, so that the quiet ones can be seen to pass."""

    def hear(self, batch: Batch) -> None:
        if isinstance(batch.happened, Observed):
            seen = batch.happened.observation
            print(plain(f"{seen.clock}  {seen.text}"), flush=True)

    def problem(self, problem: Problem) -> None:
        """The view shows it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> int:
    config = options.config_from(args)
    with resources.as_file(resources.files("replays") / "demo" / "saturday.log") as path:
        sources = build_sources(config, [str(path)])
        print(f"A Saturday at home, as a log, watched by the model '{config.model.name}'.", file=sys.stderr)
        assessor = build_ready_assessor(config, sources)
        hub = Hub()  # No journal: these alerts are about nobody.
        if not args.json:
            hub.listeners.append(_Narrator())
        with viewing(hub, as_json=args.json):
            finished = run_until_stopped(watch_sources(config, assessor, hub, sources))
    return exit_status(hub.board.summary()) if finished else UNASSESSED
