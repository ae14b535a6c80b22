"""monitor dismiss"""

import argparse
import asyncio
from contextlib import closing

from monitor.cli import options
from monitor.core.errors import InputError
from monitor.core.text import plain
from monitor.engine.hub import Hub


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("streams", nargs="*", metavar="STREAM", help="by default every one that missed some")
    options.add_journal_option(parser)
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.journal.exists():
        raise InputError(f"there is no journal at {args.journal}")
    with closing(Hub(args.journal, options.config_from(args).journal)) as hub:
        missed = {name: stream for name, stream in hub.status.streams.items() if stream.missed}
        if unknown := set(args.streams) - set(missed):
            raise InputError(f"{min(unknown)} has missed nothing that is still in view")
        chosen = [missed[name] for name in args.streams or missed]
        lines = [f"{stream.name}: {stream.missed} not assessed ({stream.missed_cause})" for stream in chosen]
        if not asyncio.run(_dismiss(hub, [stream.name for stream in chosen])):
            raise InputError(f"the journal {args.journal} can't be written")
    print("\n".join(plain(f"Dismissed {line}") for line in lines) or "Nothing to dismiss.")
    return 0


async def _dismiss(hub: Hub, streams: list[str]) -> bool:
    async with hub.running():
        for stream in streams:
            hub.dismiss(stream)
        return await hub.settled()
