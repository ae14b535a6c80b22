"""The option that the broker's commands share."""

import argparse
import os

from monitor.core.errors import InputError

_VARIABLE = "MONITOR_BROKER"


def add_broker_option(parser: argparse.ArgumentParser) -> None:
    about = f"nats://HOST:PORT or tls://HOST:PORT; default: ${_VARIABLE}, the place for one with a password"
    parser.add_argument("--broker", metavar="URL", help=about)


def broker_url(args: argparse.Namespace) -> str:
    if url := args.broker or os.environ.get(_VARIABLE):
        return str(url)
    raise InputError(f"name the broker with --broker nats://HOST:PORT, or in {_VARIABLE}")
