"""monitor worker"""

import argparse

from monitor.cli import options
from monitor.cli.broker_options import add_broker_option, broker_url
from monitor.cli.lifetime import run_until_stopped
from monitor.cli.lines import print_problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_option(parser)
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from monitor.broker.worker import work

    run_until_stopped(work(broker_url(args), options.config_from(args), print_problem))
    return 0
