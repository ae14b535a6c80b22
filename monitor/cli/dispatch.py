"""Runs one command of a program, and turns what a user can mend into a message and an exit status."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module, metadata

BAD_INPUT = 2
UNASSESSED = 3
INTERRUPTED = 130
PIPE_CLOSED = 141


def dispatch(
    program: str, about: str, package: str, commands: Mapping[str, str], argv: Sequence[str] | None
) -> int:
    """Each command is a module of `package` with `add_arguments(parser)` and `run(args) -> int`."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog=program, description=about)
    parser.add_argument("--version", action="version", version=metadata.version("proactive-monitor"))
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    parsers = {
        name: choices.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in commands.items()
    }
    if not words or words[0] not in commands:
        parser.parse_args(words or ["--help"])
        return BAD_INPUT

    from monitor.core.errors import InputError
    from monitor.core.text import plain

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # No alert is lost to the terminal's encoding.
    try:
        command = import_module(f"{package}.{words[0].replace('-', '_')}")
        command.add_arguments(parsers[words[0]])
        return int(command.run(_parse(parsers[words[0]], words[1:])))
    except KeyboardInterrupt:
        return INTERRUPTED
    except (InputError, OSError, ExceptionGroup) as raised:
        error: BaseException = raised
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, BrokenPipeError):  # As after `| head`. Keep the last flush from failing too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            error = InputError(f"can't write {error.filename or 'the output'}: {error.strerror}")
        if not isinstance(error, InputError):
            raise
        print(f"{program}: {plain(str(error))}", file=sys.stderr)
        return BAD_INPUT


def _parse(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    from monitor.core.secrets import mask_address

    args, unknown = parser.parse_known_intermixed_args(words)
    if unknown:  # argparse would quote them whole, and one may be a camera's URL.
        parser.error(f"unrecognized arguments: {' '.join(map(mask_address, unknown))}")
    return args
