"""Sentence embeddings."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from monitor.models.encoders import DEVICE, Vectors, fetch

_BATCH = 32


class TextEncoder:
    """Unit vectors whose dot product says how alike two texts are."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._tokenizer = fetch(AutoTokenizer, name)
        self._model = fetch(AutoModel, name).to(DEVICE).eval()

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), self._model.config.hidden_size), np.float32)
        by_length = sorted(range(len(texts)), key=lambda place: len(texts[place]))  # Less padding.
        for start in range(0, len(texts), _BATCH):
            places = by_length[start : start + _BATCH]
            batch = self._tokenizer(
                [texts[p] for p in places], padding=True, truncation=True, max_length=256, return_tensors="pt"
            ).to(DEVICE)
            summed = (self._model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
            vectors[places] = torch.nn.functional.normalize(summed.float(), dim=-1).cpu().numpy()
        return vectors
