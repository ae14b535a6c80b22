"""Builds the assessor that the config names, round a chat model."""

from monitor.assess.base import Assessor
from monitor.assess.chat import ChatAssessor
from monitor.assess.direct import DirectAssessor
from monitor.assess.retrieval import Retriever
from monitor.assess.settings import AssessorSettings
from monitor.assess.verify import VerifyAssessor
from monitor.assess.vote import VoteAssessor
from monitor.models.base import Model
from monitor.rules import load_rules

_KINDS: dict[str, type[ChatAssessor]] = {
    "direct": DirectAssessor,
    "rules": DirectAssessor,
    "verify": VerifyAssessor,
    "vote": VoteAssessor,
}


def build_assessor(settings: AssessorSettings, model: Model) -> Assessor:
    """The assessor owns the model from here on, and closes it."""
    retriever = None
    if settings.kind != "direct" and settings.rules:
        retriever = Retriever(load_rules(settings.rules_file), settings.rules, settings.situation)
    return _KINDS[settings.kind](settings, model, retriever)
