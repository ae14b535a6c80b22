"""Makes the vectors and word weights by which rules are ranked: python -m tools.training.text

It reads only the model-written examples beside this file, is seeded, and takes a few minutes on two cores.
Run it after changing the shipped rules or the examples.
"""

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import softplus

from monitor.assess.embedded.cues import CueMatcher
from monitor.assess.embedded.ranker import (
    VECTORS,
    WEIGHTS,
    Encode,
    Weights,
    encode_rules,
    rule_text,
    wording,
)
from monitor.models.encoders import ship_vectors
from monitor.models.text_encoder import TextEncoder
from monitor.rules import Rule, load_rules

HERE = Path(__file__).parent

Example = dict[str, str]


def read(pattern: str) -> list[Example]:
    return [
        json.loads(line) for path in sorted(HERE.glob(pattern)) for line in path.read_bytes().splitlines()
    ]


def entry(example: Example, ending: str) -> str:
    return f"{example['scene']}\n{example[ending]}".strip()


def minimise(loss: Callable[[torch.Tensor], torch.Tensor], size: int) -> list[float]:
    weights = torch.zeros(size, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        value = loss(weights)
        value.backward()
        return value

    optimiser.step(step)
    return [round(weight, 3) for weight in weights.tolist()]


def fit_wording(pairs: Sequence[Example]) -> dict[str, float]:
    """A logistic regression that tells each dangerous entry from its twin. Their topics cancel out."""
    texts = [wording(entry(pair, ending)) for pair in pairs for ending in ("unsafe", "safe")]
    counts = Counter(term for terms in texts for term in terms)
    column = {term: i for i, term in enumerate(sorted(t for t, count in counts.items() if count >= 4))}
    rows = torch.zeros(len(texts), len(column))
    for row, terms in zip(rows, texts, strict=True):
        known = [column[term] for term in terms if term in column]
        row[known] = 1 / math.sqrt(len(known))
    leads = rows[0::2] - rows[1::2]
    fitted = minimise(lambda w: softplus(-leads @ w).sum() + 0.3 * w.square().sum(), len(column))
    return dict(zip(column, fitted, strict=True))


def phrase_shares(rules: Sequence[Rule], harmless: Sequence[str]) -> dict[str, float]:
    matcher = CueMatcher(rules, {}, 1.0)
    shares = np.mean([matcher.found(text) for text in harmless], axis=0)
    return {
        phrase: round(share, 5)
        for phrase, share in zip(matcher.phrases, shares.tolist(), strict=True)
        if share
    }


def main(encode: Encode) -> None:
    rules, pairs = load_rules(), read("examples/*.jsonl")
    texts = [rule_text(rule) for rule in rules]
    ship_vectors(VECTORS, texts, encode_rules(encode, texts))
    harmless = [entry(each, "action") for each in read("harmless.jsonl")] + [entry(p, "safe") for p in pairs]
    weights = Weights(
        wording=fit_wording(pairs + read("entries.jsonl")),
        phrase_shares=phrase_shares(rules, harmless),
        least_share=1 / len(harmless),
    )
    WEIGHTS.write_text(weights.model_dump_json() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(TextEncoder().encode)
