"""Picks among the points of a sweep. Incomplete ones are never ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmark.rates import LESS_IS_BETTER
from benchmark.run_folder import Manifest
from benchmark.studies.study import Choice
from benchmark.summary import Scores


@dataclass(frozen=True)
class Result:
    number: int
    manifest: Manifest
    scores: Scores
    parts: Mapping[str, Scores]  # Where the study splits its samples.

    def within(self, choice: Choice) -> bool:
        """A limit holds for each part, so that a quiet day can't hide what a busy one costs."""
        return all(map(choice.allows, self.parts.values() or [self.scores]))


def pareto_front(results: Sequence[Result], gain: str, prices: Sequence[str]) -> list[Result]:
    """The points than which no other gains as much for as little of every price, and does better on one."""
    ranked = [r for r in results if _rankable(r, gain)]
    known = [price for price in prices if all(r.scores[price] is not None for r in ranked)]
    worth = [(_worth(r, gain), *(-r.scores[price] for price in known)) for r in ranked]
    return [
        result
        for result, own in zip(ranked, worth, strict=True)
        if not any(other != own and all(a >= b for a, b in zip(other, own, strict=True)) for other in worth)
    ]


def choose(results: Sequence[Result], choice: Choice) -> Result | None:
    allowed = [r for r in results if _rankable(r, choice.best) and r.within(choice)]
    return max(
        allowed,
        key=lambda r: (_worth(r, choice.best), -(r.scores["false_alarms"]), -r.scores["tokens_sent"]),
        default=None,
    )


def _worth(result: Result, gain: str) -> float:
    return float(-result.scores[gain] if gain in LESS_IS_BETTER else result.scores[gain])


def _rankable(result: Result, gain: str) -> bool:
    return result.scores["complete"] and result.scores[gain] is not None
