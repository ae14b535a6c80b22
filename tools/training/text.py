"""Trains the embedded model's ranking of rules: python -m tools.training.text

It reads only the model-written examples beside this file, is seeded, and takes a few minutes on two cores.
Run it after changing the shipped rules, the examples or the measures.
"""

import json
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import softplus

from monitor.assess.embedded.cues import CueMatcher
from monitor.assess.embedded.ranker import (
    EVERYDAY,
    VECTORS,
    WEIGHTS,
    Ranker,
    Weights,
    rule_texts,
    wording,
)
from monitor.models.encoders import Vectors, ship_vectors
from monitor.models.text_encoder import TextEncoder
from monitor.rules import Rule, load_rules
from monitor.rules.english import sentences

HERE = Path(__file__).parent
CANDIDATES = 32  # Rules, of those nearest to an example, that it is scored against.
SAME_RULE = 0.85  # Rules as alike as this count as right for each other's examples.
TWIN_WEIGHT, QUIET_WEIGHT = 1.0, 3.0  # Most entries of a real log are quiet.
# The examples differ from real logs in ways that they can't show themselves, so the fitted weights are scaled
# by these factors, which were chosen by measuring on the tune half of PaSBench. Each example was written to
# fit its rule: it meets the cues better than a real case does, and needs the looser measures less.
CORRECTIONS = {"cue": 0.4, "likeness": 3.4, "shared_words": 1.75, "wording": 1.6}
# These the examples can't teach at all. They were chosen likewise, and on half of the cooking sessions.
SET_WEIGHTS = {
    "common": 0.4,  # Examples were written for rules drawn evenly, though common hazards are commoner.
    "severity": 0.2,  # Missing a grave hazard costs more.
    "brevity": 2.3,  # Every dangerous example is long, and a one-line event has less room for evidence.
}

Example = dict[str, str]
Encode = Callable[[Sequence[str]], Vectors]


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


def fit_measures(
    rules: Sequence[Rule], ranker: Ranker, quiet: Sequence[Example], encode: Encode
) -> dict[str, float]:
    """A softmax over the rules and "none of them", for dangerous entries, their twins and quiet entries."""
    rng = random.Random(0)
    names = [name for name in ranker.measure("A day.") if name not in SET_WEIGHTS]
    scenes = [example["scene"] for example in quiet if example["scene"]]

    def candidates(text: str, example: Example, before: str) -> tuple[np.ndarray, np.ndarray]:
        measures = ranker.measure(text, example["place"], f"{before}\n{example.get('earlier', '')}")
        nearest = np.argsort(-measures["likeness"] - measures["cues_met"], kind="stable")[:CANDIDATES]
        return nearest, np.stack([measures[name][nearest] for name in names], axis=1)

    def some_day() -> str:
        return "\n".join(entry(example, "action") for example in rng.sample(quiet, 3))

    titles = dict(zip((rule.id for rule in rules), encode([rule.hazard for rule in rules]), strict=True))
    title_of = np.stack(list(titles.values()))
    dangerous, right, twins = [], [], []
    for example in read("entries.jsonl"):
        # Clutter, or length alone would tell these from the quiet entries.
        clutter, before = " ".join(sentences(rng.choice(scenes))[: rng.randint(0, 2)]), some_day()
        nearest, measured = candidates(f"{clutter} {entry(example, 'unsafe')}".strip(), example, before)
        if (fits := title_of[nearest] @ titles[example["rule"]] > SAME_RULE).any():
            dangerous.append(measured)
            right.append(fits)
        twins.append(candidates(f"{clutter} {entry(example, 'safe')}".strip(), example, before)[1])
    calm = [candidates(entry(example, "action"), example, some_day())[1] for example in quiet]
    bad, twin, still = (
        torch.tensor(np.stack(part), dtype=torch.float32) for part in (dangerous, twins, calm)
    )
    wrong = ~torch.tensor(np.stack(right))

    def loss(w: torch.Tensor) -> torch.Tensor:
        def alarm(measured: torch.Tensor) -> torch.Tensor:
            return softplus((measured @ w).logsumexp(1)).mean()

        found = (bad @ w).masked_fill(wrong, -99).logsumexp(1).mean()
        penalty = 0.01 * w[:-1].square().sum()  # All but the bias.
        return alarm(bad) - found + TWIN_WEIGHT * alarm(twin) + QUIET_WEIGHT * alarm(still) + penalty

    return _corrected(dict(zip(names, minimise(loss, len(names)), strict=True)))


def _corrected(fitted: dict[str, float]) -> dict[str, float]:
    def factor(name: str) -> float:
        return next((value for start, value in CORRECTIONS.items() if name.startswith(start)), 1.0)

    return {name: round(weight * factor(name), 3) for name, weight in fitted.items()} | SET_WEIGHTS


def texts_of(examples: Iterable[Example], ending: str) -> list[str]:
    return [entry(example, ending) for example in examples]


def main(encode: Encode) -> None:
    rules, pairs, harmless = load_rules(), read("examples/*.jsonl"), read("harmless.jsonl")
    ship_vectors(VECTORS, rule_texts(rules), encode(rule_texts(rules)))

    def learnt(everyday: Sequence[Example], twins: Sequence[Example]) -> Weights:
        background = texts_of(everyday, "action") + texts_of(pairs, "safe")
        shares = phrase_shares(rules, background)
        return Weights(
            measures={}, wording=fit_wording(twins), phrase_shares=shares, least_share=1 / len(background)
        )

    # The measures are weighed on examples that they were not made from, and then made again from all.
    held_out, rest = harmless[0::2], harmless[1::2]
    ranker = Ranker(rules, learnt(rest, pairs), encode(texts_of(rest, "action")), encode)
    measures = fit_measures(rules, ranker, held_out, encode)
    weights = learnt(harmless, pairs + read("entries.jsonl")).model_copy(update={"measures": measures})
    WEIGHTS.write_text(weights.model_dump_json(indent=0) + "\n", encoding="utf-8")
    np.save(EVERYDAY, encode(texts_of(harmless, "action")).astype(np.float16))
    print(json.dumps(measures, indent=2))


if __name__ == "__main__":
    main(TextEncoder().encode)
