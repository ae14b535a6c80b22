"""The one way to load a model from the hub: at a pinned revision, from the disk first, and quietly."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from monitor.core.errors import InputError
from monitor.core.secrets import mask_urls

log = logging.getLogger(__name__)


class PinnedRevision(NamedTuple):
    revision: str
    megabytes: int  # Of the files that we load.


# Our shipped vectors, weights and thresholds were made with these revisions.
PINS = {
    "facebook/detr-resnet-50": PinnedRevision("1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", 167),
    "google/siglip-base-patch16-224": PinnedRevision("7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", 815),
    "intfloat/e5-base-v2": PinnedRevision("f52bf8ec8c7124536f0efb74aca902b2995e5bcd", 439),
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": PinnedRevision(
        "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8", 380
    ),
    "sentence-transformers/all-MiniLM-L6-v2": PinnedRevision("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 92),
}
_ABSENT = (OSError, ValueError, TypeError)  # How the loaders say that a file is not there.


def fetch(loader: Any, name: str, **options: Any) -> Any:
    """`loader.from_pretrained`, for a name on the hub or a folder. Raises InputError."""
    return _load(name, partial(loader.from_pretrained, name, **options))


def _load(name: str, load: Callable[..., Any]) -> Any:
    _quieten()
    pin = PINS.get(name)
    try:
        return _at(name, load, pin.revision if pin else None)
    except _ABSENT as error:
        failure = error
    if pin is not None:  # A mirror may hold only the newest revision, and so may a disk with no network.
        with suppress(*_ABSENT):
            loaded = _at(name, load, None)
            log.warning("can't get %s at its tested revision, so using the one that is at hand", name)
            return loaded
    detail = mask_urls(" ".join(str(failure).split()))[:300]
    raise InputError(f"can't load the model {name}: {detail}")


def _at(name: str, load: Callable[..., Any], revision: str | None) -> Any:
    with suppress(*_ABSENT):
        return load(revision=revision, local_files_only=True)
    if not Path(name).is_dir():
        _announce(name)
    with _download_bars():
        return load(revision=revision)


@cache
def _announce(name: str) -> None:
    size = f" ({PINS[name].megabytes} MB)" if name in PINS else ""
    print(f"Downloading the model {name}{size}. This happens once.", file=sys.stderr, flush=True)


@cache
def _quieten() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants
    from transformers.utils import logging as transformers_logging

    constants.HF_HUB_DISABLE_TELEMETRY = True  # It read the environment when it was first imported.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()


@contextmanager
def _download_bars() -> Iterator[None]:
    """A person at a terminal sees a download's progress. Nobody sees a bar for loading weights."""
    from huggingface_hub.utils.tqdm import disable_progress_bars, enable_progress_bars

    if not sys.stderr.isatty():
        yield
        return
    enable_progress_bars()
    try:
        yield
    finally:
        disable_progress_bars()
