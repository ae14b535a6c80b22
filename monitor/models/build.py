"""Builds a model, with all its wrappers, from the config."""

from contextlib import aclosing

from monitor.core.errors import InputError
from monitor.models.base import Model
from monitor.models.budget import Budget
from monitor.models.endpoint import Endpoint, find_endpoint, quieten_transport_logs
from monitor.models.ledger import Ledger, MemoryLedger
from monitor.models.limit import Limit
from monitor.models.own import OwnModel
from monitor.models.retry import Retry
from monitor.models.settings import ModelSettings
from monitor.models.single_call import SingleCall


def build_model(settings: ModelSettings, ledger: Ledger | None = None) -> Model:
    """Build the chat model that the settings name. `local:NAME` is downloaded and loaded here.

    The settings' fallback is no part of it: that is a second assessor.
    """
    if settings.provider is None:
        raise InputError("this needs a chat model: local:HUB_NAME_OR_FOLDER, openai:MODEL or gemini:MODEL")
    # In this order every try is counted, and no time in a queue counts against a deadline.
    budgeted = Budget(_provider(settings), settings, MemoryLedger() if ledger is None else ledger)
    return Retry(Limit(budgeted, 1 if settings.in_process else settings.concurrency), settings.tries)


async def shutdown_date(settings: ModelSettings) -> str | None:
    """The day on which the provider will stop serving the model. Only OpenAI's API announces one."""
    if settings.provider != "openai":
        return None
    from monitor.models.openai_chat import OpenAIModel

    async with aclosing(OpenAIModel(settings, _openai_endpoint(settings))) as model:
        return await model.shutdown_date()


def _openai_endpoint(settings: ModelSettings) -> Endpoint:
    return find_endpoint(settings.base_url, "OPENAI_BASE_URL", ("OPENAI_API_KEY",))


def _provider(settings: ModelSettings) -> SingleCall:
    if settings.own is not None:
        return SingleCall(OwnModel(settings.own, settings.name), settings)

    # Each import takes a second or more, so only the one that is needed is made.
    if settings.in_process:
        try:
            from monitor.models.local import LocalModel
        except ImportError as error:
            extra = "pip install '.[local]' in the project's folder"
            raise InputError(f"{settings.name} needs the local extra: {extra} ({error})") from None
        return SingleCall(LocalModel(settings), settings)

    quieten_transport_logs()
    if settings.provider == "openai":
        endpoint = _openai_endpoint(settings)
        from monitor.models.openai_chat import OpenAIModel

        return SingleCall(OpenAIModel(settings, endpoint), settings, endpoint.secrets)

    endpoint = find_endpoint(
        settings.base_url, "GOOGLE_GEMINI_BASE_URL", ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    )
    from monitor.models.gemini import GeminiModel

    return SingleCall(GeminiModel(settings, endpoint), settings, endpoint.secrets)
