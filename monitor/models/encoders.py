"""Loads the small encoders behind the embedded default, each in the fastest form that this machine has."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
import torch
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def dots(left: Vectors, right: Vectors) -> Vectors:
    """Each row of `left` with each row of `right`.

    In torch, since NumPy's own threads would spin on after the product, and slow the next forward pass.
    """
    return np.asarray((torch.from_numpy(left) @ torch.from_numpy(right).T).numpy())


def known_vectors(
    shipped: Path, model: str, texts: Sequence[str], encode: Callable[[Sequence[str]], Vectors]
) -> Vectors:
    """A row for each text. Ours ship in a file, since encoding them would hold up a first start.

    They are looked up by text, so a new or changed one is encoded, and never stale.
    """
    with np.load(shipped) as file:
        known = dict(zip(file["texts"].tolist(), file["vectors"].astype(np.float32), strict=True))
    if missing := sorted(set(texts) - set(known)):
        known.update(zip(missing, _cached_vectors(model, missing, encode), strict=True))
    return np.stack([known[text] for text in texts])


def ship_vectors(shipped: Path, texts: Sequence[str], vectors: Vectors) -> None:
    """Write the file that `known_vectors` reads."""
    np.savez_compressed(shipped, texts=texts, vectors=vectors.astype(np.float16))


def cache_folder() -> Path:
    """Where things are kept that can be made again."""
    return Path(os.environ.get("MONITOR_CACHE") or platformdirs.user_cache_path("proactive-monitor"))


def _cached_vectors(model: str, texts: Sequence[str], encode: Callable[[Sequence[str]], Vectors]) -> Vectors:
    """`encode(texts)`, kept in the user's cache folder so that only the first start pays for it."""
    digest = hashlib.sha256(ascii((model, list(texts))).encode()).hexdigest()[:24]
    path = cache_folder() / f"{digest}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path), dtype=np.float32)
    vectors = encode(texts)
    with suppress(OSError):  # A cache that can't be written only costs time.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            np.save(file, vectors)
        Path(file.name).replace(path)
    return vectors
