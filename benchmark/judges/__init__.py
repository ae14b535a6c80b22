"""Judges say whether an alert names the right hazard, and whether it gives the right reason."""

from dataclasses import replace
from typing import Protocol

from pydantic import ValidationError

from benchmark.judges.model import ModelJudge
from benchmark.judges.offline import OfflineJudge
from benchmark.records import Judgement
from benchmark.replies import Replies
from benchmark.samples import Truth
from monitor.core.errors import InputError, explain
from monitor.models.settings import ModelSettings

__all__ = ["Judge", "build_judge"]


class Judge(Protocol):
    async def judge(self, truth: Truth, hazard: str, reason: str, advice: str) -> Judgement:
        """A failure is never raised: it comes back as a verdict that says so."""
        ...

    async def aclose(self) -> None: ...


def build_judge(spec: str, base_url: str | None, replies: Replies) -> Judge | None:
    """`spec` is "offline", "none", or a chat model's. Only an `openai:` one joins a batch."""
    if spec in ("offline", "none"):
        if spec == "offline" and base_url is not None:
            raise InputError("--judge-base-url needs --judge to name a model, such as openai:MODEL")
        return OfflineJudge() if spec == "offline" else None
    try:
        settings = ModelSettings(name=spec, base_url=base_url)
        source = replies if settings.provider == "openai" else replace(replies, batch=None)
        return ModelJudge(source.model(settings))
    except ValidationError as error:
        raise InputError(f"bad judge, which is offline, none or a chat model: {explain(error)}") from None
    except InputError as error:
        raise InputError(f"the judge: {error}".replace("--base-url", "--judge-base-url")) from None
