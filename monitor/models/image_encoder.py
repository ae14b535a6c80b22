"""SigLIP: puts pictures and captions in one space, where a dot product says how well they match."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from transformers import PreTrainedTokenizerFast, SiglipTextModel, SiglipVisionModel

from monitor.models.encoders import DEVICE, Vectors, dots, fastest_type, fetch

MODEL = "google/siglip-base-patch16-224"
_SIDE = 224
_TOKENS = 64  # It was trained on captions padded to this length, and reads its result from the last place.
_BATCH = 16
_SCALE, _BIAS = np.float32(117.33), np.float32(-12.93)  # From the checkpoint; neither tower holds them.


def logits(captions: Vectors, picture: Vectors) -> Vectors:
    """The model's own log-odds that each caption belongs to the picture."""
    return dots(picture[None], captions).ravel() * _SCALE + _BIAS


class ImageEncoder:
    """The picture tower, which stays in memory."""

    def __init__(self) -> None:
        self.model = fetch(SiglipVisionModel, MODEL, dtype=fastest_type()).to(DEVICE).eval()

    @torch.inference_mode()
    def encode(self, picture: Image.Image) -> Vectors:
        """One picture at a time, so that its vector never depends on what it was batched with."""
        square = np.array(picture.convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))
        pixels = torch.from_numpy(square).permute(2, 0, 1)[None] / 127.5 - 1
        return _unit(self.model(pixel_values=pixels.to(DEVICE, self.model.dtype)).pooler_output[0])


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
