"""monitor-bench download"""

import argparse
from pathlib import Path

from benchmark.datasets import pasbench
from benchmark.datasets.hub import download


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to put it; give this to replay")
    parser.add_argument(
        "--no-pictures", action="store_true", help="leave out the pictures, of about 5 MB each"
    )


def run(args: argparse.Namespace) -> int:
    for name in (pasbench.LOGS, *(() if args.no_pictures else (pasbench.PICTURES, pasbench.ARCHIVE))):
        print(f"{name}: {'downloaded' if download(name, args.folder) else 'already there'}")
    return 0
