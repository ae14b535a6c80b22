"""Asks three things of a short note: is there danger, is an emergency going on, and which one?"""

from collections.abc import Sequence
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
_TOKEN_UNITS, _WHOLE_UNITS, _GIST_UNITS, _MEANING_UNITS = 2 * 768, 384 + 2 * 768, 384, 768
_VOTERS, _HIDDEN = 3, 64
_NO_EMERGENCY = -2.0  # Log-odds. Most notes lie under it, and are spared the pass that says which one.


@dataclass(frozen=True)
class Features:
    tokens: Tensor
    whole: Tensor


class NoteEncoder:
    """Frozen models' views of a note. Case is dropped, so that capitals are not taken for danger."""

    def __init__(self) -> None:
        self._meaning = TextEncoder(_MEANING)
        self._claim = ClaimEncoder(_CLAIM, _LAYERS)

    def features(self, notes: Sequence[str], gists: Vectors) -> list[Features]:
        """`gists` are the notes' embeddings by the ranker's model."""
        features = []
        for gist, states in zip(gists, self._claim.encode([note.lower() for note in notes]), strict=True):
            of_note = states[1 : max(2, len(states) - self._claim.claim_tokens), :2].mean(0).flatten()
            features.append(Features(states[:, 1:].flatten(1), torch.cat([torch.tensor(gist), of_note])))
        return features

    def meanings(self, notes: Sequence[str]) -> Vectors:
        return self._meaning.encode([f"query: {note.lower()}" for note in notes])


class Heads(nn.Module):
    """All that was learnt. A few small networks read every token, and vote on the first two questions."""

    token_scale: Tensor
    whole_scale: Tensor
    meaning_scale: Tensor
    centres: Tensor

    def __init__(self, kinds: Sequence[str]) -> None:
        super().__init__()
        self.kinds = tuple(kinds)
        self.register_buffer("token_scale", torch.ones(2, _TOKEN_UNITS))  # The mean, and the spread.
        self.register_buffer("whole_scale", torch.ones(2, _WHOLE_UNITS))
        self.register_buffer("meaning_scale", torch.ones(2, _MEANING_UNITS))
        self.register_buffer("centres", torch.zeros(len(kinds), _GIST_UNITS))  # Of each kind's embeddings.
        self.token = nn.Linear(_TOKEN_UNITS, _VOTERS * _HIDDEN)
        self.vote = nn.Parameter(torch.randn(2, _VOTERS, 2 * _HIDDEN) / 16)
        self.whole = nn.Linear(_WHOLE_UNITS, 2 * _VOTERS)
        self.kind = nn.Linear(_WHOLE_UNITS + _MEANING_UNITS, len(kinds))

    def forward(self, notes: Sequence[Features]) -> Tensor:
        """Log-odds by note, by question (danger, and then an emergency), and by voter."""
        tokens = nn.utils.rnn.pad_sequence([note.tokens for note in notes], batch_first=True).float()
        lengths = torch.tensor([len(note.tokens) for note in notes])[:, None]
        padding = (torch.arange(tokens.shape[1]) >= lengths)[..., None]
        kept = dropout(torch.ones(len(notes), 1, _TOKEN_UNITS), 0.25, self.training)
        hidden = gelu(self.token((tokens - self.token_scale[0]) * (kept / self.token_scale[1])))
        pooled = [hidden.masked_fill(padding, 0).sum(1) / lengths, hidden.masked_fill(padding, -1).amax(1)]
        seen = torch.cat([each.unflatten(1, (_VOTERS, _HIDDEN)) for each in pooled], dim=2)
        whole = self._scaled(torch.stack([note.whole for note in notes]), self.whole_scale)
        votes = (dropout(seen, 0.2, self.training)[:, None] * self.vote).sum(3)
        return torch.add(votes, self.whole(whole).unflatten(1, (2, _VOTERS)))

    def kind_scores(self, notes: Sequence[Features], meanings: Tensor) -> Tensor:
        both = torch.cat([torch.stack([note.whole for note in notes]), meanings], dim=1)
        scores: Tensor = self.kind(
            self._scaled(both, torch.cat([self.whole_scale, self.meaning_scale], dim=1))
        )
        return scores

    def _scaled(self, units: Tensor, scale: Tensor) -> Tensor:
        # There are thousands of them, so each must move slowly.
        return dropout((units - scale[0]) / scale[1], 0.4, self.training) / 8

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
    danger: float  # Log-odds, of an emergency or of a risky act.
    emergency: float  # Log-odds that one is going on.
    kinds: dict[str, float]  # The probability of each, the likeliest first. Empty if there is no emergency.


class Triage:
    def __init__(self, heads: Heads, encoder: NoteEncoder, gist: Encode) -> None:
        self.kinds = heads.kinds
        self._heads, self._encoder, self._gist = heads, encoder, gist
        self.read = lru_cache(2048)(self._read)  # A log says the same again and again.

    @torch.no_grad()
    def _read(self, note: str) -> Finding:
        features = self._encoder.features([note], self._gist([note]))
        danger, emergency = self._heads(features)[0].mean(1).tolist()
        if emergency < _NO_EMERGENCY:
            return Finding(note, danger, emergency, {})
        scores = self._heads.kind_scores(features, torch.tensor(self._encoder.meanings([note])))
        shares = zip(self.kinds, scores[0].softmax(0).tolist(), strict=True)
        return Finding(note, danger, emergency, dict(sorted(shares, key=lambda share: -share[1])))

    def nearness(self, gists: Vectors) -> list[float]:
        """How near each embedding is to the subject of some emergency. It costs no pass of a model."""
        emergencies = self._heads.centres[[kind != OTHER for kind in self.kinds]]
        return list(dots(gists, emergencies.numpy()).max(axis=1))
