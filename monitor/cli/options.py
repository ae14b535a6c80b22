"""Options that several commands share."""

import argparse
from pathlib import Path

from monitor.config.settings import Config, load_config, parse_overrides
from monitor.journal.settings import default_path

SOURCE_HELP = "a camera number, an rtsp:// or http:// URL, a video, an image, a folder of images, a log, or -"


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


def add_journal_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--journal", type=Path, default=default_path(), metavar="FILE", help="default: in your data folder"
    )


def config_from(args: argparse.Namespace) -> Config:
    flags = {"model.name": getattr(args, "model", None), "model.base_url": getattr(args, "base_url", None)}
    given = {key: value for key, value in flags.items() if value is not None}
    return load_config(args.config, parse_overrides(args.set) | given)
