"""Picks among the points of a sweep. Incomplete ones are never ranked."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.studies.study import Choice, Point
from benchmark.summary import Scores
from monitor.config.settings import Config


@dataclass(frozen=True)
class Result:
    number: int
    family: str
    point: Point
    config: Config
    scores: Scores


def pareto_front(results: Sequence[Result], gain: str, prices: Sequence[str]) -> list[Result]:
    """The points than which no other gains as much for as little of every price, and does better on one."""
    ranked = [r for r in results if _rankable(r, gain)]
    known = [price for price in prices if all(r.scores[price] is not None for r in ranked)]
    worth = [(r.scores[gain], *(-r.scores[price] for price in known)) for r in ranked]
    return [
        result
        for result, own in zip(ranked, worth, strict=True)
        if not any(other != own and all(a >= b for a, b in zip(other, own, strict=True)) for other in worth)
    ]


def choose(results: Sequence[Result], choice: Choice) -> Result | None:
    """A limit on what was not measured is not met."""
    allowed = [
        result
        for result in results
        if _rankable(result, choice.best)
        and all(
            result.scores[key] is not None and result.scores[key] <= most
            for key, most in choice.limits.items()
        )
    ]
    return max(
        allowed,
        key=lambda r: (r.scores[choice.best], -(r.scores["false_alarms"]), -r.scores["tokens_sent"]),
        default=None,
    )


def _rankable(result: Result, gain: str) -> bool:
    return result.scores["complete"] and result.scores[gain] is not None
