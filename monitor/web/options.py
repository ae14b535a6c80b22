"""The command-line options of every command that can serve the dashboard."""

import argparse


def add_web_options(parser: argparse.ArgumentParser) -> None:
    """Adds `args.web`: a port, or None. All else is in the config's [web] section."""
    parser.add_argument(
        "--web",
        type=_port,
        metavar="PORT",
        help="serve the dashboard and the HTTP API until stopped; 0 takes any free port",
    )


def _port(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 5 and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
