"""monitor collect"""

import argparse
import asyncio
from contextlib import AsyncExitStack, closing

from monitor.cli import options
from monitor.cli.lifetime import run_until_stopped, viewing
from monitor.cli.options import add_broker_option, broker_url
from monitor.cli.screen import Screen
from monitor.config.settings import Config
from monitor.engine.hub import Hub
from monitor.web import add_web_options, serving


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_option(parser)
    options.add_journal_option(parser)
    add_web_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    url, config = broker_url(args), options.config_from(args)
    with (
        closing(Hub(args.journal, config.journal, config.notify, config.heartbeat, elsewhere=True)) as hub,
        viewing(hub, as_json=args.json) as screen,
    ):
        run_until_stopped(_collect(url, config, hub, args.web, screen))
    return 0


async def _collect(url: str, config: Config, hub: Hub, port: int | None, screen: Screen) -> None:
    from monitor.broker.collector import Collector
    from monitor.broker.controls import BrokerControls
    from monitor.broker.link import connected

    collector, controls = Collector(hub, pictures=port is not None), BrokerControls(hub)
    # The page and the notifications come first: they are how a person learns that the broker is away.
    async with hub.running(), AsyncExitStack() as stack:
        if port is not None:
            screen.note(
                f"The dashboard is at {await stack.enter_async_context(serving(hub, config, port, controls))}"
            )
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(collector.keep_watch(config.broker.patience))
            async with connected(url, config.broker, hub.warn) as controls.link:
                await collector.collect(controls.link)
