"""OpenAI, and servers that speak its chat completions: Ollama, vLLM, llama.cpp, LM Studio."""

import base64
import json
from collections.abc import Set
from contextlib import suppress
from functools import partial
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from monitor.core.types import Usage
from monitor.models import failures
from monitor.models.base import ModelError, Reply, Request
from monitor.models.endpoint import Endpoint
from monitor.models.options import Option, ServerOptions, effort_for, options_for, small_pictures
from monitor.models.settings import ModelSettings
from monitor.models.single_call import estimate_tokens

_CONTEXTS = {2**power for power in range(11, 19)}  # The sizes that people give a server.


class OpenAIModel:
    def __init__(self, settings: ModelSettings, endpoint: Endpoint) -> None:
        self.name = settings.name
        self._settings = settings
        self._hosted = endpoint.base_url is None
        self._options = ServerOptions()
        # Retries and the deadline are ours: the SDK's time-out is for each read, so a trickle outlasts it.
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.key, base_url=endpoint.base_url, max_retries=0, timeout=None
        )
        # The SDK imports this on first use, which must not eat into a call's deadline.
        self._completions = self._client.chat.completions

    async def complete(self, request: Request) -> Reply:
        wanted = options_for(self._settings, request)
        if not self._hosted:
            wanted.add("token_limit")
        reply = await self._options.send(wanted, partial(self._ask, request))
        # Ollama cuts a long prompt to its context from the start, instructions and all, and says nothing.
        read = reply.usage.input_tokens
        if (
            not self._hosted
            and read in _CONTEXTS
            and estimate_tokens(request.system, *request.parts) > 0.8 * read
        ):
            raise ModelError(failures.START_DROPPED, unfit=True, usage=reply.usage)
        return reply

    async def _ask(self, request: Request, options: Set[Option]) -> Reply:
        body = chat_body(self._settings, request, hosted=self._hosted, options=options)
        try:
            completion = await self._completions.create(**body)
        except openai.APIStatusError as error:
            raise failures.http_failure(error.status_code, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            raise failures.unreachable(error) from None
        except json.JSONDecodeError:
            raise failures.not_a_reply() from None
        return read_completion(completion)

    async def shutdown_date(self) -> str | None:
        """None if there is none, or if the server does not say."""
        try:
            described = await self._client.models.retrieve(self.name.partition(":")[2], timeout=10)
        except (openai.OpenAIError, ValueError):
            return None
        return getattr(described, "shutdown_date", None)

    async def aclose(self) -> None:
        await self._client.close()


def chat_body(
    settings: ModelSettings, request: Request, *, hosted: bool, options: Set[Option] | None = None
) -> dict[str, Any]:
    """With all the options that apply, unless `options` names fewer."""
    if options is None:
        options = options_for(settings, request) | {"token_limit"}
    small = small_pictures(request) if "low_detail" in options else set()
    arguments: dict[str, Any] = {
        "model": settings.name.partition(":")[2],
        "messages": [
            {"role": "system", "content": request.system},
            {"role": "user", "content": _content(request.parts, small)},
        ],
    }
    if hosted or "token_limit" in options:
        limit = settings.token_parameter or ("max_completion_tokens" if hosted else "max_tokens")
        arguments[limit] = settings.max_output_tokens
    if "effort" in options:
        arguments["reasoning_effort"] = effort_for(settings, request)
    if request.schema is not None and settings.structured:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
    if settings.temperature is not None:
        arguments["temperature"] = settings.temperature
    if hosted:
        arguments["store"] = False  # A project's settings may otherwise keep the frames.
    return arguments


def _content(parts: tuple[str | bytes, ...], small: Set[int]) -> str | list[dict[str, Any]]:
    texts = [part for part in parts if isinstance(part, str)]
    if len(texts) == len(parts):
        return "\n".join(texts)  # Some text-only servers take nothing but a string.
    return [
        {"type": "text", "text": part} if isinstance(part, str) else _picture(part, low=place in small)
        for place, part in enumerate(parts)
    ]


def _picture(jpeg: bytes, *, low: bool) -> dict[str, Any]:
    url = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return {"type": "image_url", "image_url": {"url": url} | ({"detail": "low"} if low else {})}


def read_completion(completion: object) -> Reply:
    # The SDK validates nothing: a page of HTML arrives as a str, an error object as a completion.
    if not isinstance(completion, ChatCompletion):
        raise failures.not_a_reply()
    if error := getattr(completion, "error", None):
        code = error.get("code") if isinstance(error, dict) else None
        raise failures.http_failure(code if isinstance(code, int) else 200, error, {})
    if not completion.choices:
        raise failures.not_a_reply()

    usage = Usage(
        input_tokens=getattr(completion.usage, "prompt_tokens", None) or 0,
        output_tokens=getattr(completion.usage, "completion_tokens", None) or 0,
    )
    choice = completion.choices[0]
    if choice.finish_reason == "length":
        raise failures.cut_off(usage)
    if choice.finish_reason == "content_filter":
        raise ModelError("the provider's content filter blocked the reply", usage=usage)
    if choice.message.refusal:
        raise ModelError(f"the model refused: {choice.message.refusal}", usage=usage)
    content: Any = choice.message.content or ""
    if isinstance(content, list):  # Some servers give thinking and text as separate parts.
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if not content.strip():
        content = _reply_in_reasoning(choice.message)
    if not content:
        raise failures.empty(usage)
    return Reply(content, usage)


def _reply_in_reasoning(message: object) -> str:
    """LM Studio can put a reply there. It must be the whole text: JSON amid thoughts is only a draft."""
    text = str(getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None))
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(text.strip().strip("`").removeprefix("json")), dict):
            return text
    return ""
