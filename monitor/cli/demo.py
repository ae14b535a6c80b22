"""monitor demo"""

import argparse
import sys
from contextlib import closing
from importlib import resources

from monitor.cli import options
from monitor.cli.cost import describe_cost
from monitor.cli.lifetime import exit_status, viewing, watch_until_stopped
from monitor.cli.screen import Screen
from monitor.cli.serving import serve
from monitor.config.settings import Config
from monitor.core.errors import InputError, Problem
from monitor.core.inputs import Observed
from monitor.core.policies.triggers import IntervalTrigger
from monitor.core.step import Step
from monitor.core.text import plain
from monitor.engine.assembly import build_sources
from monitor.engine.run import MonitorRun
from monitor.web import add_web_options, check_port

_CONTINUOUS = IntervalTrigger(seconds=1.0)  # A hosted model takes longer, so each reply starts the next call.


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
    options.add_watch_for_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> int:
    config = options.config_from(args)
    if args.what == "camera":
        return _camera(config, args)
    if args.web is not None:
        raise InputError("--web is for monitor demo camera")
    with resources.as_file(resources.files("replays") / "demo" / "saturday.log") as path:
        sources = build_sources(config, [str(path)])
        print(f"A Saturday at home, as a log, watched by the model '{config.model.name}'.", file=sys.stderr)
        # No journal: these alerts are about nobody.
        demo = MonitorRun(config, sources, watch_for=args.watch_for)
        with closing(demo), viewing(demo.hub, as_json=args.json) as screen:
            if not args.json:
                demo.hub.listeners.insert(0, _Narrator(screen))
            watch_until_stopped(demo, screen, demo.watch())
    return exit_status(demo, screen)


def _camera(config: Config, args: argparse.Namespace) -> int:
    check_port(config.web, port := args.web or 0)
    if config.traits.free:
        print("Loading the picture models. The page opens when they are ready.", file=sys.stderr)
    elif config.trigger is None:
        config = config.model_copy(update={"trigger": _CONTINUOUS})
    with closing(MonitorRun(config, [], pushed=True, frames_only=True, watch_for=args.watch_for)) as demo:
        loading = demo.session.zoning.models.detector.start()
        if config.traits.free:  # With a chat model there is a demo even where zones can't run.
            loading.result()
        with viewing(demo.hub, as_json=args.json) as screen:
            for line in describe_cost(config, cameras=1):
                screen.note(line)
            watch_until_stopped(demo, screen, serve(demo, port, screen, guide=True), served=True)
    return 0
