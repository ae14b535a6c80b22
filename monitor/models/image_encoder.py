"""SigLIP: puts pictures and captions in one space, where a dot product says how well they match."""

import threading
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from PIL import Image
from transformers import PreTrainedTokenizerFast, SiglipTextModel, SiglipVisionModel

from monitor.models import siglip_int8
from monitor.models.batching import Batcher
from monitor.models.encoders import DEVICE, Vectors, dots
from monitor.models.hub import fetch
from monitor.models.runtime import Recipe, Runtime, load_network

MODEL = "google/siglip-base-patch16-224"
_SIDE = 224
_TOKENS = 64  # It was trained on captions padded to this length, and reads its result from the last place.
_BATCH = 16
_SCALE, _BIAS = np.float32(117.33), np.float32(-12.93)  # From the checkpoint; neither tower holds them.
_loading = threading.Lock()


def logits(captions: Vectors, picture: Vectors) -> Vectors:
    """The model's own log-odds that each caption belongs to the picture."""
    return dots(picture[None], captions).ravel() * _SCALE + _BIAS


class PictureTower(torch.nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = fetch(SiglipVisionModel, name)

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor]:
        pixels = pictures.float().permute(0, 3, 1, 2).flip(1) / 127.5 - 1
        return (self.model(pixel_values=pixels).pooler_output,)


RECIPE = Recipe(MODEL, PictureTower, (_SIDE, _SIDE), quantize=siglip_int8.quantize)


class ImageEncoder:
    """Any number of threads may share one."""

    def __init__(self, runtime: Runtime | None = None) -> None:
        self._network = Batcher(load_network(RECIPE, runtime))

    def encode(self, picture: Image.Image) -> Vectors:
        square = np.array(picture.convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))
        (vector,) = self._network(np.ascontiguousarray(square[..., ::-1]))
        return np.asarray(vector / np.linalg.norm(vector))


_shared = cache(ImageEncoder)


def shared_encoder() -> ImageEncoder:
    """The one of this process, which stays in memory."""
    with _loading:
        return _shared()


@torch.inference_mode()
def encode_captions(captions: Sequence[str]) -> Vectors:
    """Loads the text tower for this call alone."""
    # The checkpoint's own tokenizer class would need sentencepiece; this one reads the same vocabulary.
    tokenizer = fetch(PreTrainedTokenizerFast, MODEL)
    tokens = tokenizer(
        list(captions), padding="max_length", truncation=True, max_length=_TOKENS, return_tensors="pt"
    )
    model = fetch(SiglipTextModel, MODEL).to(DEVICE).eval()
    batches = tokens["input_ids"].to(DEVICE).split(_BATCH)
    return _unit(torch.cat([model(input_ids=batch).pooler_output for batch in batches]))


def _unit(vectors: torch.Tensor) -> Vectors:
    return np.asarray(torch.nn.functional.normalize(vectors.float(), dim=-1).cpu().numpy())
