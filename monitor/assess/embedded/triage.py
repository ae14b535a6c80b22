"""Asks two things of a short note: is something dangerous going on now, and which emergency is it?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu

from monitor.assess.embedded.ranker import Encode
from monitor.models.claim_encoder import ClaimEncoder
from monitor.models.encoders import Vectors, dots
from monitor.models.text_encoder import TextEncoder

WEIGHTS = Path(__file__).with_name("triage.npz")  # Written by `python -m tools.training.triage`.
OTHER = "other"  # The kind of a danger that is none of the emergencies. The other kinds are rules' ids.

_CLAIM = "Someone is in danger right now."
_LAYERS = (2, 8, 10)  # The second still holds the words themselves. The last two have forgotten too much.
_MEANING = "intfloat/e5-base-v2"
_TOKEN_UNITS, _WHOLE_UNITS, _GIST_UNITS = 2 * 768, 384 + 3 * 768, 384
_VOTERS, _HIDDEN = 3, 64


@dataclass(frozen=True)
class Features:
    tokens: Tensor
    whole: Tensor


class NoteEncoder:
    """Three frozen models' view of a note. Case is dropped, so that capitals are not taken for danger."""

    def __init__(self, gist: Encode) -> None:
        self._gist = gist
        self._meaning = TextEncoder(_MEANING)
        self._claim = ClaimEncoder(_CLAIM, _LAYERS)

    def encode(self, notes: Sequence[str]) -> list[Features]:
        lowered = [note.lower() for note in notes]
        vectors = np.hstack([self._gist(notes), self._meaning.encode([f"query: {note}" for note in lowered])])
        features = []
        for vector, states in zip(vectors, self._claim.encode(lowered), strict=True):
            of_note = states[1 : max(2, len(states) - self._claim.claim_tokens), :2].mean(0).flatten()
            features.append(Features(states[:, 1:].flatten(1), torch.cat([torch.tensor(vector), of_note])))
        return features


class Heads(nn.Module):
    """All that was learnt. Danger is the mean of a few small networks, each of which reads every token."""

    token_scale: Tensor
    whole_scale: Tensor
    centres: Tensor

    def __init__(self, kinds: Sequence[str]) -> None:
        super().__init__()
        self.kinds = tuple(kinds)
        self.register_buffer("token_scale", torch.ones(2, _TOKEN_UNITS))  # The mean, and the spread.
        self.register_buffer("whole_scale", torch.ones(2, _WHOLE_UNITS))
        self.register_buffer("centres", torch.zeros(len(kinds), _GIST_UNITS))  # Of each kind's embeddings.
        self.token = nn.Linear(_TOKEN_UNITS, _VOTERS * _HIDDEN)
        self.vote = nn.Parameter(torch.randn(_VOTERS, 2 * _HIDDEN) / 16)
        self.whole = nn.Linear(_WHOLE_UNITS, _VOTERS)
        self.kind = nn.Linear(_WHOLE_UNITS, len(kinds))

    def forward(self, notes: Sequence[Features]) -> tuple[Tensor, Tensor]:
        """The log-odds of danger by each voter, and the score of each kind."""
        tokens = nn.utils.rnn.pad_sequence([note.tokens for note in notes], batch_first=True).float()
        lengths = torch.tensor([len(note.tokens) for note in notes])[:, None]
        padding = (torch.arange(tokens.shape[1]) >= lengths)[..., None]
        kept = dropout(torch.ones(len(notes), 1, _TOKEN_UNITS), 0.25, self.training)
        hidden = gelu(self.token((tokens - self.token_scale[0]) * (kept / self.token_scale[1])))
        pooled = [hidden.masked_fill(padding, 0).sum(1) / lengths, hidden.masked_fill(padding, -1).amax(1)]
        seen = torch.cat([each.unflatten(1, (_VOTERS, _HIDDEN)) for each in pooled], dim=2)
        whole = (torch.stack([note.whole for note in notes]) - self.whole_scale[0]) / self.whole_scale[1]
        whole = dropout(whole, 0.4, self.training) / 8  # Thousands of units, so each must move slowly.
        votes = (dropout(seen, 0.2, self.training) * self.vote).sum(2) + self.whole(whole)
        return votes, self.kind(whole)

    def save(self, path: Path) -> None:
        arrays = {name: value.half().numpy() for name, value in self.state_dict().items()}
        np.savez_compressed(path, kinds=self.kinds, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Heads":
        with np.load(path) as file:
            heads = cls(file["kinds"].tolist())
            heads.load_state_dict({name: torch.tensor(file[name]) for name in heads.state_dict()})
        return heads.eval()


@dataclass(frozen=True)
class Finding:
    note: str
    danger: float  # Log-odds.
    kinds: dict[str, float]  # The probability of each, if there is danger. The likeliest is first.


class Triage:
    def __init__(self, heads: Heads, encode: Callable[[Sequence[str]], list[Features]]) -> None:
        self.kinds = heads.kinds
        self._heads = heads
        self._encode = encode
        self.read = lru_cache(2048)(self._read)  # A log says the same again and again.

    @torch.no_grad()
    def _read(self, note: str) -> Finding:
        votes, scores = self._heads(self._encode([note]))
        shares = zip(self.kinds, scores[0].softmax(0).tolist(), strict=True)
        return Finding(note, float(votes.mean()), dict(sorted(shares, key=lambda share: -share[1])))

    def nearness(self, gists: Vectors) -> list[float]:
        """How near each embedding is to the subject of some emergency. It costs no pass of a model."""
        emergencies = self._heads.centres[[kind != OTHER for kind in self.kinds]]
        return list(dots(gists, emergencies.numpy()).max(axis=1))
