"""Says what a provider's failure means, in the same words for every provider."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from monitor.core.types import Usage
from monitor.models.base import ModelError

_RAISE_THE_LIMIT = "raise model.max_output_tokens"
_FINAL = {
    401: "the key was refused",
    402: "the quota is spent",
    403: "access was refused",
    404: "no such model or address; check model.name and model.base_url",
}
_SMALLER = "send less, with a smaller context.events.tokens or fewer frames (see [context] in the config)"
START_DROPPED = (
    "the server dropped the start of the prompt to fit its context. Give it a larger one (for Ollama, start"
    f" it with OLLAMA_CONTEXT_LENGTH=16384), or {_SMALLER}"
)
TOO_LONG = re.compile(r"context (length|size|window)|max_model_len|maximum number of tokens", re.IGNORECASE)
_TOO_MANY_PICTURES = re.compile(
    r"(at most|only|up to|more than|maximum of)( supports?)? (a single|one|\d+) image"
    r"|(too many|multiple) images|single image|limit.mm.per.prompt",
    re.IGNORECASE,
)


def cut_off(usage: Usage) -> ModelError:
    cause = f"the reply was cut off at the token limit, which reasoning counts against; {_RAISE_THE_LIMIT}"
    return ModelError(cause, usage=usage)


def empty(usage: Usage) -> ModelError:
    cause = f"the reply was empty; if reasoning used up the token limit, {_RAISE_THE_LIMIT}"
    return ModelError(cause, usage=usage)


def not_a_reply() -> ModelError:
    return ModelError("the server's answer is not a model's reply; check model.base_url", outage=True)


def unreachable(error: BaseException) -> ModelError:
    # The SDKs say only "Connection error". What happened is at the end of the chain.
    while (deeper := error.__cause__) is not None:
        error = deeper
    return ModelError(f"can't reach the server: {str(error) or type(error).__name__}", transient=True)


def http_failure(status: int, body: object, headers: Mapping[str, str]) -> ModelError:
    """Sort an error answer into transient, final, or a fault of this one request."""
    error = _sorted(status, body, headers)
    error.status = status
    return error


def _sorted(status: int, body: object, headers: Mapping[str, str]) -> ModelError:
    whole = str(body)
    wait = _retry_after(headers, whole)
    detail = f"(HTTP {status}): {_message(body)}".removesuffix(": ")
    # Gemini words a per-minute limit as a spent quota too, but then it says when to come back.
    spent = re.search("insufficient_quota|PerDay", whole) or (wait is None and "current quota" in whole)
    if spent:
        return ModelError(f"{_FINAL[402]} {detail}", final=True)
    if re.search("API_KEY_INVALID|API key not valid", whole):  # Gemini answers 400 to a wrong key.
        return ModelError(f"{_FINAL[401]} {detail}", final=True)
    if status in _FINAL:
        return ModelError(f"{_FINAL[status]} {detail}", final=True)
    if status == 429:
        return ModelError(f"rate limited {detail}", transient=True, retry_after=wait)
    if _TOO_MANY_PICTURES.search(whole):  # Some servers say so with a 500.
        mend = "to send one frame at a time, set context.kind=last_n and context.n=1"
        return ModelError(f"the server takes fewer pictures in a request; {mend} {detail}", unfit=True)
    if status < 500 and TOO_LONG.search(whole):
        return ModelError(f"the prompt passes the model's context; {_SMALLER} {detail}", unfit=True)
    if status in (408, 409) or status >= 500:
        return ModelError(f"the server failed {detail}", transient=True, retry_after=wait)
    return ModelError(f"the server rejected the request {detail}")


def _message(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "")


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    in_body = re.search(r"retryDelay\W+([\d.]+)s", body)
    told = headers.get("retry-after") or (in_body[1] if in_body else "")
    try:
        seconds = float(told)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(told).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(0.0, seconds) if math.isfinite(seconds) else None
