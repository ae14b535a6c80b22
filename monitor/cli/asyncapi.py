"""monitor asyncapi"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(args: argparse.Namespace) -> int:
    from monitor.broker.asyncapi import document

    print(document())
    return 0
