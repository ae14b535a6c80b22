"""Sentence embeddings."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from monitor.models.encoders import DEVICE, Vectors
from monitor.models.hub import fetch

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 32


class TextEncoder:
    """Unit vectors whose dot product says how alike two texts are."""

    def __init__(self, model: str = MODEL) -> None:
        self._tokenizer = fetch(AutoTokenizer, model)
        self._model = fetch(AutoModel, model).to(DEVICE).eval()

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), self._model.config.hidden_size), np.float32)
        for places in batches(texts):
            batch = self._tokenizer(
                [texts[p] for p in places], padding=True, truncation=True, max_length=256, return_tensors="pt"
            ).to(DEVICE)
            summed = (self._model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
            vectors[places] = torch.nn.functional.normalize(summed.float(), dim=-1).cpu().numpy()
        return vectors


def batches(texts: Sequence[str]) -> Iterator[list[int]]:
    """Places of texts of like length, so that little time goes on padding."""
    batch: list[int] = []
    for place in sorted(range(len(texts)), key=lambda place: len(texts[place])):
        if batch and (len(batch) == _BATCH or len(texts[place]) > 2 * len(texts[batch[0]]) + 40):
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch
