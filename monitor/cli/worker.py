"""monitor worker"""

import argparse

from monitor.cli import options
from monitor.cli.lifetime import run_until_stopped
from monitor.cli.lines import print_problem
from monitor.cli.options import add_broker_option, broker_url
from monitor.engine.entities import refuse_joined


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_option(parser)
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from monitor.broker.worker import work

    url, config = broker_url(args), options.config_from(args)
    refuse_joined(config)
    run_until_stopped(work(url, config, print_problem))
    return 0
