"""monitor-bench table"""

import argparse
from pathlib import Path

from benchmark.overview import overview
from benchmark.report.tables import show
from monitor.cli.dispatch import UNASSESSED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "the folders of replays and sweeps, or of runs of the paper's protocol"
    parser.add_argument("runs", type=Path, nargs="+", metavar="DIR", help=about)
    about = "write the tables as CSV, Markdown and LaTeX, and the plots as SVG and PDF"
    parser.add_argument("--out", type=Path, metavar="DIR", help=about)


def run(args: argparse.Namespace) -> int:
    found = overview(args.runs)
    show(*found.tables.values())
    if args.out:
        found.save(args.out)
        show(f"The tables and plots are in {args.out}")
    return 0 if found.complete else UNASSESSED
