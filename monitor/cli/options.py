"""Options that several commands share."""

import argparse
import os
import re
import time
from datetime import datetime
from pathlib import Path

from monitor.config.settings import Config, load_config, parse_overrides
from monitor.core.errors import InputError
from monitor.journal.settings import default_path

SOURCE_HELP = (
    "a camera number, an rtsp://, http://, homeassistant:// or mqtt:// URL, a video, an image, a folder,"
    " a log, or -"
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def add_config_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML config")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="override one key of the config"
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """The model's options, and the config's."""
    parser.add_argument(
        "--model",
        metavar="SPEC",
        help="local (the default), local:HUB_NAME_OR_FOLDER, openai:MODEL, gemini:MODEL",
    )
    parser.add_argument("--base-url", metavar="URL", help="another server for the provider, such as Ollama")
    add_config_options(parser)


def add_watch_for_option(parser: argparse.ArgumentParser) -> None:
    about = "what else to warn of on every stream, in plain words; needs a chat model"
    parser.add_argument("--watch-for", metavar="TEXT", help=about)


def add_journal_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--journal", type=Path, default=default_path(), metavar="FILE", help="default: in your data folder"
    )


def add_since_option(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    """Adds `args.since`, in Unix time."""
    about = "a span back from now, such as 90m, 12h or 7d, or a time, such as '2026-03-01 07:00'"
    about += f"; default: {default}" if default else ""
    parser.add_argument("--since", type=_moment, default=default, metavar="WHEN", help=about)


def _moment(text: str) -> float:
    if span := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhdw])", text.strip().lower()):
        return max(0.0, time.time() - float(span[1]) * _SECONDS[span[2]])
    try:
        return max(0.0, datetime.fromisoformat(text.strip()).timestamp())
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(
            "give a span, such as 12h or 7d, or a date, such as 2026-03-01"
        ) from None


def config_from(args: argparse.Namespace) -> Config:
    flags = {"model.name": getattr(args, "model", None), "model.base_url": getattr(args, "base_url", None)}
    given = {key: value for key, value in flags.items() if value is not None}
    return load_config(args.config, parse_overrides(args.set) | given)


_VARIABLE = "MONITOR_BROKER"


def add_broker_option(parser: argparse.ArgumentParser) -> None:
    about = f"nats://HOST:PORT or tls://HOST:PORT; default: ${_VARIABLE}, the place for one with a password"
    parser.add_argument("--broker", metavar="URL", help=about)


def broker_url(args: argparse.Namespace) -> str:
    if url := args.broker or os.environ.get(_VARIABLE):
        return str(url)
    raise InputError(f"name the broker with --broker nats://HOST:PORT, or in {_VARIABLE}")
