"""The vectors of captions. Those of our own ship, since encoding them would hold up a first start."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from monitor.models.encoders import Vectors, cached_vectors
from monitor.models.image_encoder import MODEL, encode_captions

SHIPPED = Path(__file__).with_name("caption_vectors.npz")  # Written by `python -m training.frames`.


def caption_vectors(captions: Sequence[str]) -> Vectors:
    """A row for each. They are looked up by text, so a new or changed caption is encoded, never stale."""
    with np.load(SHIPPED) as file:
        known = dict(zip(file["captions"].tolist(), file["vectors"].astype(np.float32), strict=True))
    if missing := sorted(set(captions) - set(known)):
        known.update(zip(missing, cached_vectors(MODEL, missing, encode_captions), strict=True))
    return np.stack([known[caption] for caption in captions])
