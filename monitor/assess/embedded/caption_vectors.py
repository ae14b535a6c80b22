"""The vectors of captions. Those of our own ship, since encoding them would hold up a first start."""

from collections.abc import Sequence
from pathlib import Path

from monitor.models.encoders import Vectors, known_vectors
from monitor.models.image_encoder import MODEL, encode_captions

SHIPPED = Path(__file__).with_name("caption_vectors.npz")  # Written by `python -m tools.training.frames`.


def caption_vectors(captions: Sequence[str]) -> Vectors:
    return known_vectors(SHIPPED, MODEL, captions, encode_captions)
