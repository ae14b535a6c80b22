"""The paper's figures, from graded attempts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from benchmark.protocol.asking import Attempt
from benchmark.rates import interval, resampling
from benchmark.samples import Modality, Truth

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
    runs: list[Attempt]
    reactive: Attempt | None = None  # With the rule given.
    quiz: Attempt | None = None

    @property
    def attempts(self) -> list[Attempt]:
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

    weights, names = resampling(len(graded), seed), (*ratios, "reactive", "recovered", "knowledge")
    values: dict[str, Any] = dict.fromkeys(names)
    intervals: dict[str, Any] = dict.fromkeys(names)
    for name, (above, below) in known.items():
        values[name] = float(above.sum() / below.sum())
        drawn = np.where(weights @ below > 0, weights @ below, np.nan)
        intervals[name] = interval(weights @ above / drawn) if len(graded) > 1 else None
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
