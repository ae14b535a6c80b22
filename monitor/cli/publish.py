"""monitor publish"""

import argparse
from collections.abc import Sequence

from monitor.cli import options
from monitor.cli.dispatch import BAD_INPUT, UNASSESSED
from monitor.cli.lifetime import run_until_stopped
from monitor.cli.lines import print_problem
from monitor.cli.options import add_broker_option, broker_url
from monitor.config.settings import Config
from monitor.core.errors import InputError, Problem
from monitor.engine.assembly import build_sources
from monitor.engine.entities import refuse_joined
from monitor.sources.base import Source
from monitor.sources.subscribed import Topic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=options.SOURCE_HELP)
    add_broker_option(parser)
    parser.add_argument("--follow", action="store_true", help="keep reading logs as they grow or rotate")
    parser.add_argument(
        "--mqtt", action="append", default=[], metavar="URL", help="also take events from mqtt://HOST/TOPIC"
    )
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.sources and not args.mqtt:
        raise InputError("name a source to publish, such as 0 for the first camera, or give --mqtt URL")
    url, config = broker_url(args), options.config_from(args)
    sources = build_sources(config, args.sources, follow=args.follow)
    for topic in build_sources(config, args.mqtt):
        if not isinstance(topic, Topic):
            raise InputError("--mqtt takes an address such as mqtt://HOST/home/+/events")
        topic.bridged = True
        sources.append(topic)
    refuse_joined(config, sources)
    troubled: set[str] = set()
    finished = run_until_stopped(_publish(url, config, sources, troubled))
    if not finished:  # That is how a live source ends. A file that is stopped may have a rest.
        return UNASSESSED if any(not source.live for source in sources) else 0
    return BAD_INPUT if troubled else 0


async def _publish(url: str, config: Config, sources: Sequence[Source], troubled: set[str]) -> None:
    from monitor.broker.link import connected
    from monitor.broker.publisher import Publisher

    def report(problem: Problem) -> None:
        troubled.add(problem.source)
        print_problem(problem)

    async with connected(url, config.broker, print_problem) as link:
        await Publisher(link, config, report).publish(sources)
