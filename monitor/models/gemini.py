"""Gemini, over generateContent."""

import json
from collections.abc import Set
from functools import partial

import httpx2
from google import genai
from google.genai import errors, types

from monitor.core.types import Usage
from monitor.models import failures
from monitor.models.base import ModelError, Reply, Request
from monitor.models.endpoint import Endpoint
from monitor.models.options import Option, ServerOptions, effort_for, options_for, small_pictures
from monitor.models.settings import ModelSettings

# The most dangerous scenes are the likeliest to be filtered, and they are the ones that matter.
_FILTERS_OFF = [
    types.SafetySetting(category=category, threshold=types.HarmBlockThreshold.OFF)
    for category in (
        types.HarmCategory.HARM_CATEGORY_DANGEROUS_CONTENT,
        types.HarmCategory.HARM_CATEGORY_HARASSMENT,
        types.HarmCategory.HARM_CATEGORY_HATE_SPEECH,
        types.HarmCategory.HARM_CATEGORY_SEXUALLY_EXPLICIT,
    )
]
_NEAREST_LEVEL = {"none": "minimal", "max": "xhigh"}  # For the efforts that Gemini has no word for.
_LOW = types.PartMediaResolution(level=types.PartMediaResolutionLevel.MEDIA_RESOLUTION_LOW)


class GeminiModel:
    def __init__(self, settings: ModelSettings, endpoint: Endpoint) -> None:
        self.name = settings.name
        self._settings = settings
        # By default this SDK neither retries nor times out, which leaves both to our wrappers.
        self._client = genai.Client(
            vertexai=False, api_key=endpoint.key, http_options=types.HttpOptions(base_url=endpoint.base_url)
        )
        self._models = self._client.aio.models
        self._options = ServerOptions()

    async def complete(self, request: Request) -> Reply:
        return await self._options.send(options_for(self._settings, request), partial(self._ask, request))

    async def _ask(self, request: Request, options: Set[Option]) -> Reply:
        small = small_pictures(request) if "low_detail" in options else set()
        effort = effort_for(self._settings, request) if "effort" in options else None
        try:
            response = await self._models.generate_content(
                model=self.name.partition(":")[2],
                contents=user_turn(request, small),
                config=self._config(request, effort),
            )
        except errors.APIError as error:
            headers = getattr(error.response, "headers", {})
            raise failures.http_failure(error.code, error.details, headers) from None
        except (httpx2.TransportError, OSError) as error:
            raise failures.unreachable(error) from None
        except (json.JSONDecodeError, errors.UnknownApiResponseError):
            raise failures.not_a_reply() from None
        return _read(response)

    async def aclose(self) -> None:
        await self._client.aio.aclose()
        self._client.close()

    def _config(self, request: Request, effort: str | None) -> types.GenerateContentConfig:
        level = types.ThinkingLevel(_NEAREST_LEVEL.get(effort, effort)) if effort else None
        schema = request.schema if self._settings.structured else None
        return types.GenerateContentConfig(
            system_instruction=request.system,
            max_output_tokens=self._settings.max_output_tokens,
            temperature=self._settings.temperature,
            thinking_config=types.ThinkingConfig(thinking_level=level) if level else None,
            response_mime_type="application/json" if schema else None,
            response_json_schema=schema,
            safety_settings=_FILTERS_OFF,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )


def _read(response: types.GenerateContentResponse) -> Reply:
    counts = response.usage_metadata or types.GenerateContentResponseUsageMetadata()
    usage = Usage(
        input_tokens=counts.prompt_token_count or 0,
        output_tokens=(counts.candidates_token_count or 0) + (counts.thoughts_token_count or 0),
    )
    # A block raises nothing in the SDK.
    if response.prompt_feedback and (block := response.prompt_feedback.block_reason):
        raise ModelError(f"the provider blocked the request ({block.value})", unfit=True, usage=usage)
    if not response.candidates:
        raise failures.not_a_reply()
    candidate = response.candidates[0]
    if candidate.finish_reason == types.FinishReason.MAX_TOKENS:
        raise failures.cut_off(usage)
    if candidate.finish_reason != types.FinishReason.STOP:
        why = candidate.finish_reason.value if candidate.finish_reason else "no finish reason"
        raise ModelError(f"the provider blocked or stopped the reply ({why})", usage=usage)
    parts = (candidate.content.parts if candidate.content else None) or []
    text = "".join(part.text or "" for part in parts if not part.thought)
    if not text.strip():
        raise failures.empty(usage)
    return Reply(text, usage)


def user_turn(request: Request, small: Set[int] = frozenset()) -> types.Content:
    parts = [
        types.Part(text=part)
        if isinstance(part, str)
        else types.Part.from_bytes(
            data=part, mime_type="image/jpeg", media_resolution=_LOW if place in small else None
        )
        for place, part in enumerate(request.parts)
    ]
    return types.Content(role="user", parts=parts)
