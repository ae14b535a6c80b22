"""monitor demo"""

import argparse
import sys
from contextlib import closing
from importlib import resources

from monitor.cli import options
from monitor.cli.lifetime import exit_status, viewing, watch_until_stopped
from monitor.cli.screen import Screen
from monitor.cli.serving import serve
from monitor.config.settings import Config
from monitor.core.errors import InputError, Problem
from monitor.core.inputs import Observed
from monitor.core.step import Step
from monitor.core.text import plain
from monitor.engine.assembly import build_sources
from monitor.engine.run import Run
from monitor.web import add_web_options, check_port


class _Narrator:
    """Prints each event, so that the quiet ones can be seen to pass."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    def hear(self, step: Step) -> None:
        if isinstance(step.happened, Observed):
            seen = step.happened.observation
            self._screen.say(plain(f"{seen.clock}  {seen.text}"))

    def problem(self, problem: Problem) -> None:
        """The view shows it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "log (the default) plays a day at home; camera opens a page with things to stage at your desk"
    parser.add_argument("what", nargs="?", choices=("log", "camera"), default="log", help=about)
    add_web_options(parser)
    options.add_model_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> int:
    config = options.config_from(args)
    if args.what == "camera":
        return _camera(config, args.web or 0, as_json=args.json)
    if args.web is not None:
        raise InputError("--web is for monitor demo camera")
    with resources.as_file(resources.files("replays") / "demo" / "saturday.log") as path:
        sources = build_sources(config, [str(path)])
        print(f"A Saturday at home, as a log, watched by the model '{config.model.name}'.", file=sys.stderr)
        # No journal: these alerts are about nobody.
        with closing(Run(config, sources)) as demo, viewing(demo.hub, as_json=args.json) as screen:
            if not args.json:
                demo.hub.listeners.insert(0, _Narrator(screen))
            watch_until_stopped(demo, screen, demo.watch())
    return exit_status(demo, screen)


def _camera(config: Config, port: int, *, as_json: bool) -> int:
    check_port(config.web, port)
    print("Loading the picture models. The page opens when they are ready.", file=sys.stderr)
    with closing(Run(config, [], pushed=True, frames_only=True)) as demo:
        demo.session.zoning.models.detector.get(wait=True)
        with viewing(demo.hub, as_json=as_json) as screen:
            watch_until_stopped(demo, screen, serve(demo, port, screen, guide=True), served=True)
    return 0
