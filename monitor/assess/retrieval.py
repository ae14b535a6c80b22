"""Chooses the rules to show: the user's own always, and on request the shipped ones that fit a window."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from monitor.assess.settings import AssessorSettings
from monitor.core.types import Observation, Query, rank
from monitor.rules import Rule, RuleIndex, load_rules

_RECENT = 3  # Observations before the fresh ones that are searched with them.


def own_rules(settings: AssessorSettings) -> list[Rule]:
    """Those that the user's file adds or changes."""
    if settings.rules_file is None:
        return []
    shipped = set(load_rules())
    return [rule for rule in load_rules(settings.rules_file) if rule not in shipped]


class Retriever:
    def __init__(self, settings: AssessorSettings) -> None:
        self.own = own_rules(settings)
        self._limit = settings.shipped_rules
        if self._limit:
            own = set(self.own)
            shipped = [rule for rule in load_rules(settings.rules_file) if rule not in own]
            self._index = RuleIndex(shipped)
            self._for_frames = _rules_for_frames(shipped, self._limit, settings.situation)

    def rules_for(self, query: Query) -> list[Rule]:
        """The shipped ones."""
        if not self._limit:
            return []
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
    """A frame has no words to search with: take the rules of the user's situation, and the gravest."""
    captioned = [rule for rule in rules if rule.caption]
    by_topic: dict[str, list[Rule]] = {}
    for rule in captioned:
        by_topic.setdefault(rule.topic, []).append(rule)
    # Most cameras are in homes. Beyond that, topics take turns, so that no one of them fills the list.
    topics = sorted(by_topic, key=lambda topic: not topic.startswith("home"))
    gravest_first = [sorted(by_topic[topic], key=lambda rule: -rank(rule.severity)) for topic in topics]
    gravest = sorted(_in_turn(gravest_first), key=lambda rule: -rank(rule.severity))
    return _in_turn([RuleIndex(captioned).search(situation, limit) if situation else [], gravest])[:limit]


def _in_turn(rankings: Sequence[Sequence[Rule]]) -> list[Rule]:
    """The first of each ranking, then the second of each, and so on, without repeats."""
    return list({rule.id: rule for row in zip_longest(*rankings) for rule in row if rule}.values())
