"""Builds a model, with all its wrappers, from the config."""

from pathlib import Path

from monitor.core.errors import InputError
from monitor.models.attempt import Attempt
from monitor.models.base import Model
from monitor.models.batch import BatchFolder, BatchModel
from monitor.models.budget import Budget
from monitor.models.cache import Cache
from monitor.models.endpoint import find_endpoint, quieten_transport_logs
from monitor.models.ledger import Ledger, MemoryLedger
from monitor.models.limit import Limit
from monitor.models.own import OwnModel
from monitor.models.retry import Retry
from monitor.models.settings import ModelSettings


def build_model(
    settings: ModelSettings,
    *,
    ledger: Ledger | None = None,
    cache: Path | None = None,
    run: int = 0,
    batch: BatchFolder | None = None,
) -> Model:
    """Build the chat model that the settings name. `local:NAME` is downloaded and loaded here.

    `run` tells apart, in the cache, repeats of a study that should each get their own replies.
    The settings' fallback is no part of it: that is a second assessor. With `batch`, nothing is called.
    """
    if settings.provider is None:
        raise InputError("this needs a chat model: local:HUB_NAME_OR_FOLDER, openai:MODEL or gemini:MODEL")
    ledger = MemoryLedger() if ledger is None else ledger
    model: Model
    if batch is not None:
        model = BatchModel(settings, batch, ledger, run)
    else:
        # In this order every try is counted, and no time in a queue counts against a deadline.
        model = Budget(_provider(settings, run), settings, ledger)
        model = Limit(model, 1 if settings.in_process else settings.concurrency)
        model = Retry(model, settings.tries)
    return model if cache is None else Cache(model, settings, cache, run)


def _provider(settings: ModelSettings, run: int) -> Attempt:
    if settings.own is not None:
        return Attempt(OwnModel(settings.own, settings.name), settings)

    # Each import takes a second or more, so only the one that is needed is made.
    if settings.in_process:
        try:
            from monitor.models.local import LocalModel
        except ImportError as error:
            extra = "pip install '.[local]' in the project's folder"
            raise InputError(f"{settings.name} needs the local extra: {extra} ({error})") from None
        return Attempt(LocalModel(settings, run), settings)

    quieten_transport_logs()
    if settings.provider == "openai":
        endpoint = find_endpoint(settings.base_url, "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
        from monitor.models.openai_chat import OpenAIModel

        return Attempt(OpenAIModel(settings, endpoint), settings, endpoint.secrets)

    endpoint = find_endpoint(
        settings.base_url, "GOOGLE_GEMINI_BASE_URL", ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    )
    from monitor.models.gemini import GeminiModel

    return Attempt(GeminiModel(settings, endpoint), settings, endpoint.secrets)
