"""The inner states of an entailment model as it weighs a claim against a text."""

from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoTokenizer

from monitor.models.encoders import DEVICE
from monitor.models.hub import fetch
from monitor.models.text_encoder import batches

MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_MAX_TOKENS = 256


class _Projection(torch.nn.Module):
    """A layer projects the tokens, and then the table of distances. The second is done only once here."""

    def __init__(self, linear: torch.nn.Module, table: torch.Tensor) -> None:
        super().__init__()
        self._linear, self._table, self._projected = linear, table, linear(table).detach()

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if rows.untyped_storage().data_ptr() == self._table.data_ptr():
            return _middle(self._projected, rows.shape[1] // 2)[None]
        projected: torch.Tensor = self._linear(rows)
        return projected


def _middle(table: torch.Tensor, span: int) -> torch.Tensor:
    return table[len(table) // 2 - span : len(table) // 2 + span]


class ClaimEncoder:
    """Unlike a sentence's embedding, these states know "not", "last year" and "on television"."""

    def __init__(self, claim: str, layers: Sequence[int]) -> None:
        self._claim = claim
        self._layers = layers
        self._tokenizer = fetch(AutoTokenizer, MODEL)
        self._model = fetch(AutoModel, MODEL, dtype=torch.float32, num_hidden_layers=max(layers))
        self._model.to(DEVICE).eval()
        self._table = self._model.encoder.get_rel_embedding().detach()
        for attention in (layer.attention.self for layer in self._model.encoder.layer):
            attention.query_proj = _Projection(attention.query_proj, self._table)
            attention.key_proj = _Projection(attention.key_proj, self._table)
        # With the marks that stand before and after it.
        self.claim_tokens = len(self._tokenizer(claim)["input_ids"])

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> list[torch.Tensor]:
        """For each text, its tokens and then the claim's, by layer, by unit."""
        states: dict[int, torch.Tensor] = {}
        for places in batches(texts):
            batch = self._tokenizer(
                [texts[place] for place in places],
                [self._claim] * len(places),
                padding=True,
                truncation="only_first",
                max_length=_MAX_TOKENS,
                return_tensors="pt",
            ).to(DEVICE)
            mask = batch["attention_mask"]
            for place, row, kept in zip(places, self._states(batch["input_ids"], mask), mask, strict=True):
                states[place] = row[kept.bool()].cpu()
        return [states[place] for place in range(len(texts))]

    def _states(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """The model's own pass projects all 512 distances in each layer: most of a short text's cost.

        This one gives the same states from only the distances that occur.
        """
        encoder, span = self._model.encoder, tokens.shape[1]
        states = [self._model.embeddings(input_ids=tokens, mask=mask)]
        pairs, distances = encoder.get_attention_mask(mask), encoder.get_rel_pos(states[0])
        table = _middle(self._table, span)
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = span
            states.append(layer(states[-1], pairs, relative_pos=distances, rel_embeddings=table)[0])
        return torch.stack([states[layer] for layer in self._layers], dim=2)
