"""monitor worker"""

import argparse

from monitor.assess.base import Assessor
from monitor.cli import options
from monitor.cli.broker_options import add_broker_option, broker_url
from monitor.cli.lifetime import run_until_stopped
from monitor.cli.lines import print_problem
from monitor.engine.assembly import build_assessor, prepare
from monitor.models.ledger import Ledger


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_option(parser)
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    from monitor.broker.worker import work

    url, config = broker_url(args), options.config_from(args)

    def build(ledger: Ledger | None) -> Assessor:
        assessor = build_assessor(config, ledger=ledger)
        prepare(assessor, text=True, frames=True)  # Now, rather than while a stream waits.
        return assessor

    run_until_stopped(work(url, config, build, print_problem))
    return 0
