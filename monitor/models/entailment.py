"""A cross-encoder that reads a text and a claim together."""

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from monitor.models.encoders import DEVICE, fastest_type, fetch

MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"


class Entailment:
    def __init__(self) -> None:
        self._tokenizer = fetch(AutoTokenizer, MODEL)
        self._model = fetch(AutoModelForSequenceClassification, MODEL, dtype=fastest_type()).to(DEVICE).eval()

    @torch.inference_mode()
    def log_odds(self, text: str, claim: str) -> float:
        """That the text bears the claim out."""
        pair = self._tokenizer(text, claim, truncation=True, max_length=384, return_tensors="pt").to(DEVICE)
        entailed, other = self._model(**pair).logits[0].tolist()
        return float(entailed - other)
