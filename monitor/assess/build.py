"""Builds the assessor that the config names. Only this module knows which name means which assessor."""

from collections.abc import Callable

from monitor.assess.base import Assessor, Traits
from monitor.assess.chat import ChatAssessor, DirectAssessor
from monitor.assess.embedded import EmbeddedAssessor
from monitor.assess.fallback import FallbackAssessor
from monitor.assess.own import OwnAssessor
from monitor.assess.second_opinion import SecondOpinionAssessor
from monitor.assess.settings import AssessorSettings
from monitor.assess.several_draws import VerifyAssessor, VoteAssessor
from monitor.core.errors import InputError
from monitor.models.base import Model
from monitor.models.build import build_model
from monitor.models.ledger import Ledger, MemoryLedger
from monitor.models.settings import DEFAULT_MODEL, ModelSettings

_KINDS: dict[str, type[ChatAssessor]] = {
    "direct": DirectAssessor,
    "rules": DirectAssessor,
    "verify": VerifyAssessor,
    "vote": VoteAssessor,
}


def assessor_class(settings: AssessorSettings, model: ModelSettings) -> type:
    if settings.own is not None:
        return type(settings.own)
    if model.name != DEFAULT_MODEL:
        return _KINDS[settings.kind]
    return EmbeddedAssessor if settings.verifier is None else SecondOpinionAssessor


def traits_of(settings: AssessorSettings, model: ModelSettings) -> Traits:
    traits = getattr(assessor_class(settings, model), "traits", None)
    return traits if isinstance(traits, Traits) else Traits()


def in_turn(settings: AssessorSettings, model: ModelSettings) -> list[tuple[AssessorSettings, ModelSettings]]:
    """The settings of the first assessor to ask, and of its fallback if it has one."""
    second = model.of_fallback()
    return [(settings, model), *([] if second is None else [(settings.built_in(), second)])]


def build_with_fallback(
    settings: AssessorSettings,
    model: ModelSettings,
    *,
    ledger: Ledger | None = None,
    model_of: Callable[[ModelSettings, Ledger | None], Model] = build_model,
) -> Assessor:
    """`model_of` lets the benchmark wrap each chat model, or stand in for it."""
    ledger = MemoryLedger() if ledger is None else ledger

    def build(settings: AssessorSettings, model: ModelSettings, ledger: Ledger | None) -> Assessor:
        if settings.own is not None:
            return OwnAssessor(settings.own, settings.kind, model.timeout)
        if assessor_class(settings, model) is EmbeddedAssessor:
            return EmbeddedAssessor(settings, timeout=model.timeout)
        if assessor_class(settings, model) is SecondOpinionAssessor:
            # An alert is waiting, so there is no time for a long run of retries.
            checks = model.model_copy(update={"name": settings.verifier, "tries": min(model.tries, 2)})
            verifier = model_of(checks, ledger)
            return SecondOpinionAssessor(
                EmbeddedAssessor(settings, timeout=model.timeout), verifier, settings
            )
        return build_assessor(settings, model_of(model, ledger))

    first, *fallbacks = in_turn(settings, model)
    if settings.verifier and SecondOpinionAssessor not in (
        assessor_class(*each) for each in (first, *fallbacks)
    ):
        raise InputError(
            'assessor.verifier checks the embedded model, which is not in use: set model.name = "local",'
            ' or let a chat model check itself with assessor.kind = "verify"'
        )
    assessor = build(*first, ledger)
    for settings, model in fallbacks:
        assessor = FallbackAssessor(assessor, build(settings, model, None if model.in_process else ledger))
    return assessor


def build_assessor(settings: AssessorSettings, model: Model) -> Assessor:
    """An assessor that asks this chat model. It owns the model from here on, and closes it."""
    return _KINDS[settings.kind](settings, model)
