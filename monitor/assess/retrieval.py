"""Chooses the rules to show with a window."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from monitor.core.types import Observation, Query, rank
from monitor.rules import Rule, RuleIndex
from monitor.rules.load import USER_TOPIC

_RECENT = 3  # Observations before the fresh ones that are searched with them.


class Retriever:
    def __init__(self, rules: Sequence[Rule], limit: int, situation: str = "") -> None:
        self._limit = limit
        self._index = RuleIndex(rules)
        self._for_frames = _rules_for_frames(rules, limit, situation)

    def rules_for(self, query: Query) -> list[Rule]:
        fresh = query.fresh_observations
        rankings = [self._for_frames] if any(o.frame for o in fresh) else []
        if written := [o for o in fresh if o.text]:
            # The newest event names the act; what came before it, near or far, names the situation.
            recent = query.window[-len(fresh) - _RECENT :]
            spans = (written[-1:], written, recent, query.window)
            texts = dict.fromkeys(_words(span) for span in spans)
            rankings += [self._index.search(text, self._limit) for text in texts]
        return _in_turn(rankings)[: self._limit]


def _words(observations: Iterable[Observation]) -> str:
    return " ".join(f"{o.location or ''} {o.text or ''}" for o in observations)


def _rules_for_frames(rules: Sequence[Rule], limit: int, situation: str) -> list[Rule]:
    """A frame has no words to search with: take the user's rules, their situation's, and the gravest."""
    captioned = [rule for rule in rules if rule.caption]
    by_topic: dict[str, list[Rule]] = {}
    for rule in captioned:
        by_topic.setdefault(rule.topic, []).append(rule)
    # Most cameras are in homes. Beyond that, topics take turns, so that no one of them fills the list.
    topics = sorted(by_topic, key=lambda topic: not topic.startswith("home"))
    gravest_first = [sorted(by_topic[topic], key=lambda rule: -rank(rule.severity)) for topic in topics]
    gravest = sorted(_in_turn(gravest_first), key=lambda rule: -rank(rule.severity))
    own = [rule for rule in rules if rule.topic == USER_TOPIC]
    return _in_turn([own, RuleIndex(captioned).search(situation, limit) if situation else [], gravest])[
        :limit
    ]


def _in_turn(rankings: Sequence[Sequence[Rule]]) -> list[Rule]:
    """The first of each ranking, then the second of each, and so on, without repeats."""
    return list({rule.id: rule for row in zip_longest(*rankings) for rule in row if rule}.values())
