"""OpenAI's and Gemini's image models, each as a Model, so that budget, retries and cache are the usual ones.

A request's parts are a description and perhaps a reference picture. A reply's text is a JPEG in base64.
"""

import base64
import io
import re
from pathlib import Path

from PIL import Image

from benchmark.cache import Cache
from monitor.core.errors import InputError
from monitor.core.types import Usage
from monitor.models import failures
from monitor.models.base import Model, ModelError, Reply, Request
from monitor.models.budget import Budget
from monitor.models.endpoint import Endpoint, find_endpoint, quieten_transport_logs
from monitor.models.ledger import Ledger
from monitor.models.limit import Limit
from monitor.models.retry import Retry
from monitor.models.settings import ModelSettings
from monitor.models.single_call import SingleCall

_LARGEST = (1024, 1024)
_TIMEOUT = 300.0  # Seconds. A picture takes far longer than a chat reply.


def painter_settings(
    chat: ModelSettings, spec: str, base_url: str | None, price: float | None
) -> ModelSettings:
    """The chat model's caps, with a picture priced as one token of output."""
    if not re.fullmatch(r"(openai|gemini):\S+", spec):
        raise InputError("--pictures names an image model, as openai:MODEL or gemini:MODEL")
    if price is None and (chat.max_spend is not None or chat.max_spend_per_hour is not None):
        raise InputError("a cap on spend needs --picture-price")
    shared = {"tries", "concurrency", "max_calls", "max_calls_per_hour", "max_spend", "max_spend_per_hour"}
    return ModelSettings(
        name=spec,
        base_url=base_url,
        timeout=max(chat.timeout, _TIMEOUT),
        max_output_tokens=1,
        input_price=0,
        output_price=(price or 0) * 1e6,
        **chat.model_dump(include=shared),
    )


def build_painter(settings: ModelSettings, ledger: Ledger, cache: Path) -> Model:
    quieten_transport_logs()
    model: Model
    try:
        if settings.provider == "openai":
            endpoint = find_endpoint(settings.base_url, "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
            model = _OpenAIPainter(settings.name, endpoint)
        else:
            keys = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
            endpoint = find_endpoint(settings.base_url, "GOOGLE_GEMINI_BASE_URL", keys)
            model = _GeminiPainter(settings.name, endpoint)
    except InputError as error:
        raise InputError(f"--pictures: {error}".replace("--base-url", "--pictures-base-url")) from None
    model = Budget(SingleCall(model, settings, endpoint.secrets), settings, ledger)
    return Cache(Retry(Limit(model, settings.concurrency), settings.tries), settings, cache)


async def paint(painter: Model, description: str, reference: bytes | None, attempt: int) -> bytes:
    parts = (description,) if reference is None else (description, reference)
    return base64.b64decode((await painter.complete(Request("", parts, sample=attempt))).text)


def _reply(picture: bytes | None) -> Reply:
    if not picture:
        raise ModelError("the reply holds no picture; the provider may have refused to make it")
    paid, jpeg = Usage(output_tokens=1), io.BytesIO()
    try:
        with Image.open(io.BytesIO(picture)) as image:
            image.thumbnail(_LARGEST)
            image.convert("RGB").save(jpeg, "JPEG", quality=90)
    except OSError:
        raise ModelError("the reply's picture can't be read", usage=paid) from None
    return Reply(base64.b64encode(jpeg.getvalue()).decode(), paid)


class _OpenAIPainter:
    def __init__(self, name: str, endpoint: Endpoint) -> None:
        import openai  # Each SDK takes a second to import.

        self.name = name
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.key, base_url=endpoint.base_url, max_retries=0, timeout=None
        )

    async def complete(self, request: Request) -> Reply:
        import openai

        model, images = self.name.partition(":")[2], self._client.images
        prompt, reference = str(request.parts[0]), request.parts[-1]
        try:
            if isinstance(reference, bytes):
                made = await images.edit(
                    model=model, prompt=prompt, image=("before.jpg", reference, "image/jpeg")
                )
            else:
                made = await images.generate(model=model, prompt=prompt)
        except openai.APIStatusError as error:
            raise failures.http_failure(error.status_code, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            raise failures.unreachable(error) from None
        return _reply(base64.b64decode(made.data[0].b64_json or "") if made.data else None)

    async def aclose(self) -> None:
        await self._client.close()


class _GeminiPainter:
    def __init__(self, name: str, endpoint: Endpoint) -> None:
        from google import genai

        self.name = name
        options = genai.types.HttpOptions(base_url=endpoint.base_url)
        self._client = genai.Client(vertexai=False, api_key=endpoint.key, http_options=options)

    async def complete(self, request: Request) -> Reply:
        import httpx2
        from google.genai import errors, types

        from monitor.models.gemini import user_turn

        config = types.GenerateContentConfig(
            response_modalities=["TEXT", "IMAGE"],
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            response = await self._client.aio.models.generate_content(
                model=self.name.partition(":")[2],
                contents=user_turn(request),
                config=config,
            )
        except errors.APIError as error:
            raise failures.http_failure(
                error.code, error.details, getattr(error.response, "headers", {})
            ) from None
        except (httpx2.TransportError, OSError) as error:
            raise failures.unreachable(error) from None
        # A model that thinks may show sketches first.
        pictures = [
            part.inline_data.data for part in response.parts or () if part.inline_data and not part.thought
        ]
        return _reply(pictures[-1] if pictures else None)

    async def aclose(self) -> None:
        await self._client.aio.aclose()
        self._client.close()
