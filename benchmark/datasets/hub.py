"""Fetches PaSBench's files. The hub's own client comes only with the local extra, and one GET is enough."""

import os
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from rich.console import Console
from rich.progress import wrap_file

from monitor.core.errors import InputError
from monitor.core.secrets import mask_urls

_REPOSITORY = "datasets/Youliang/PaSBench"
_TIMEOUT = 30.0  # Seconds for each read.


def download(name: str, folder: Path) -> bool:
    """Returns whether anything had to be fetched. A file gets its name only once it is whole."""
    if (folder / name).exists():
        return False
    hub = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
    url, partial = f"{hub.rstrip('/')}/{_REPOSITORY}/resolve/main/{name}", folder / f".{name}.partial"
    console = Console(stderr=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with urlopen(url, timeout=_TIMEOUT) as answer, partial.open("wb") as file:
            size = int(answer.headers.get("Content-Length", 0))
            hidden = not (size and console.is_terminal)
            with wrap_file(answer, size or 1, description=name, console=console, disable=hidden) as body:
                shutil.copyfileobj(body, file)
        if partial.stat().st_size < size:
            raise OSError("the connection closed early")
        partial.replace(folder / name)
    except (OSError, HTTPException, ValueError) as error:
        if folder.is_dir():
            partial.unlink(missing_ok=True)
        raise InputError(mask_urls(f"can't download {url} into {folder}: {error}")) from None
    return True
