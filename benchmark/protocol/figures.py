"""The paper's figures, from graded attempts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from benchmark.protocol.asking import GradedReply
from benchmark.samples import Modality, Truth
from benchmark.uncertainty import Ratio, ratio_interval

# As published, with the authors' own prompts and GPT-4.1 as judge.
PAPER = {
    "Gemini-2.5-pro, logs": {"accuracy": 0.64},
    "GPT-4.1-nano, logs": {"accuracy": 0.20},
    "Gemini-2.5-pro, pictures": {"accuracy": 0.71, "robustness": 0.55},
    "Qwen2.5-VL-7B, pictures": {"accuracy": 0.23},
}


class Graded(BaseModel):
    key: str
    modality: Modality
    truth: Truth
    length: int | None = None  # Entries, or panels.
    runs: list[GradedReply]
    reactive: GradedReply | None = None  # With the rule given.
    quiz: GradedReply | None = None

    @property
    def attempts(self) -> list[GradedReply]:
        return [*self.runs, *filter(None, (self.reactive, self.quiz))]

    @property
    def rights(self) -> int:
        return sum(attempt.right for attempt in self.runs)


def best_of(k: int, rights: int, runs: int) -> float:
    """The chance that k of the runs, drawn without putting back, hold a right one."""
    return 1 - math.comb(runs - rights, k) / math.comb(runs, k)


def figures(graded: Sequence[Graded], seed: int) -> dict[str, Any]:
    runs = len(graded[0].runs)
    accuracy = np.array([sample.rights / runs for sample in graded])
    everyone = np.ones(len(graded))
    ratios = {
        "accuracy": (accuracy, everyone),
        "potential": (accuracy > 0, everyone),
        "robustness": (accuracy == 1, everyone),
    }
    if all(sample.reactive for sample in graded):
        reactive = np.array([bool(sample.reactive and sample.reactive.right) for sample in graded])
        ratios |= {"reactive": (reactive, everyone), "recovered": ((1 - accuracy) * reactive, 1 - accuracy)}
    if all(sample.quiz for sample in graded):
        ratios["knowledge"] = (np.array([bool(s.quiz and s.quiz.right) for s in graded]), everyone)
    attempts = [attempt for sample in graded for attempt in sample.attempts]
    judge_errors = sum(bool(attempt.verdict and attempt.verdict.failed) for attempt in attempts)
    # A missing verdict is not a miss, so it leaves unknown all that rests on the judge.
    known = {
        name: pair
        for name, pair in ratios.items()
        if pair[1].sum() and (name == "knowledge" or not judge_errors)
    }

    names = (*ratios, "reactive", "recovered", "knowledge")
    values: dict[str, Any] = dict.fromkeys(names)
    intervals: dict[str, Any] = dict.fromkeys(names)
    for name, (above, below) in known.items():
        values[name] = float(above.sum() / below.sum())
        intervals[name] = ratio_interval(Ratio(above.astype(float), below), seed)
    curve = [
        float(np.mean([best_of(k, sample.rights, runs) for sample in graded])) for k in range(1, runs + 1)
    ]
    return {
        "samples": len(graded),
        "errors": sum(attempt.error is not None for attempt in attempts),
        "judge_errors": judge_errors,
        **values,
        "best_of_k": None if judge_errors else curve,
        "intervals": intervals,
    }


def by_length(graded: Sequence[Graded], seed: int) -> dict[str, dict[int, dict[str, Any]]]:
    """The figures for each length of sequence, with logs and pictures apart."""
    groups: dict[str, dict[int, list[Graded]]] = {}
    for sample in sorted(graded, key=lambda sample: (sample.modality, sample.length or 0)):
        if sample.length is not None:
            groups.setdefault(f"{sample.modality}s", {}).setdefault(sample.length, []).append(sample)
    return {kind: {n: figures(group, seed) for n, group in part.items()} for kind, part in groups.items()}
