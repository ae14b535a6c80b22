"""One call to a provider: held to its deadline, counted and priced, and failing only as ModelError."""

import asyncio
import math
from collections.abc import Sequence

from monitor.core.secrets import redact
from monitor.core.types import Usage
from monitor.models.base import DeadlineError, Model, ModelError, Reply, Request, Wrapper, picture_size
from monitor.models.settings import ModelSettings

# A cap must err on the safe side. This is Gemini 3's charge for 768 by 432, and for 384 by 216 at low detail.
_PIXELS_A_TOKEN = 296
_MAX_CAUSE = 500
_MAX_SCANNED = 4000  # Of an error page, for secrets. Far more than is shown, so that none is shown by half.


def estimate_tokens(*parts: str | bytes) -> int:
    texts = sum(len(part) // 4 + 1 for part in parts if isinstance(part, str))
    pixels = sum(math.prod(picture_size(part)) for part in parts if isinstance(part, bytes))
    return texts + pixels // _PIXELS_A_TOKEN


class SingleCall(Wrapper):
    def __init__(self, model: Model, settings: ModelSettings, secrets: Sequence[str] = ()) -> None:
        super().__init__(model)
        self._settings = settings
        self._secrets = secrets

    async def complete(self, request: Request) -> Reply:
        timeout = self._settings.timeout
        try:
            async with asyncio.timeout(timeout):
                reply = await self._model.complete(request)
        except TimeoutError:
            cause = f"the call timed out after {timeout:g} s (model.timeout)"
            raise DeadlineError(self._shown(cause), transient=True, usage=Usage(calls=1)) from None
        except ModelError as error:
            raise ModelError(
                self._shown(str(error)),
                transient=error.transient,
                final=error.final,
                unfit=error.unfit,
                outage=error.outage,
                retry_after=error.retry_after,
                usage=self._priced(error.usage),
            ) from None
        except Exception as error:  # The SDKs let all sorts through when an answer has an odd shape.
            cause = f"the call failed: {type(error).__name__}: {error}"
            raise ModelError(self._shown(cause), usage=Usage(calls=1)) from None

        # A server that reports no counts must not slip under a cap on spend.
        usage = Usage(
            input_tokens=reply.usage.input_tokens or estimate_tokens(request.system, *request.parts),
            output_tokens=reply.usage.output_tokens or estimate_tokens(reply.text),
        )
        return Reply(self._without_secrets(reply.text), self._priced(usage))

    def _priced(self, usage: Usage) -> Usage:
        cost = self._settings.cost(usage.input_tokens, usage.output_tokens)
        return usage.model_copy(update={"calls": 1, "cost": cost})

    def _without_secrets(self, text: str) -> str:
        # Not `redact`: masking a URL can break the JSON round it, and a short dummy key may be a real word.
        for secret in self._secrets:
            if len(secret) >= 8:
                text = text.replace(secret, "***")
        return text

    def _shown(self, cause: str) -> str:
        """Servers quote keys in their errors, and send whole pages of anything."""
        cause = redact(cause[:_MAX_SCANNED], self._secrets)[:_MAX_CAUSE]
        return f"{self.name}: " + " ".join("".join(c if c.isprintable() else " " for c in cause).split())
