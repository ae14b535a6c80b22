"""The one narrow way to call a language or vision model."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from monitor.core.types import Usage

_USUAL_SIZE = 768, 432


@dataclass(frozen=True)
class Request:
    system: str
    parts: tuple[str | bytes, ...]  # Text and JPEG pictures, in the order in which they are shown.
    schema: dict[str, Any] | None = None  # A strict JSON schema for the reply; None for prose.
    sample: int = 0  # Tells repeated draws of one request apart, for caches and for seeds.
    # Whether the asker can use a reply. One that it can't is still returned, but a cache forgets it,
    # so that a resumed run asks again.
    readable: Callable[[str], bool] = field(default=lambda text: True, compare=False, repr=False)


def picture_size(jpeg: bytes) -> tuple[int, int]:
    """The width and height, from the header alone. A picture that has none is the server's to refuse."""
    from PIL import Image  # Not above: a user's class imports this module, and must stay light.

    try:
        return Image.open(io.BytesIO(jpeg)).size
    except OSError:
        return _USUAL_SIZE


@dataclass(frozen=True)
class Reply:
    text: str  # Never empty, cut off, refused or blocked: those raise ModelError.
    usage: Usage = field(default_factory=Usage)


class ModelError(Exception):
    """A call gave no usable reply. The message is the cause, fit to show: it holds no secret."""

    status: int | None = None  # Of the HTTP answer, if that was an error.

    def __init__(
        self,
        cause: str,
        *,
        transient: bool = False,
        final: bool = False,
        unfit: bool = False,
        outage: bool = False,
        retry_after: float | None = None,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(cause)
        self.transient = transient  # The same call may well work in a moment: a 429, a 503, a time-out.
        self.final = final  # No call will work until someone acts: a wrong key, a spent quota or budget.
        self.unfit = unfit  # This request can never be served, though others can: it is too long, say.
        self.outage = outage or transient or final  # Any other request would have failed as well.
        self.retry_after = retry_after
        self.usage = usage or Usage()  # A failed call may still be paid for.


class DeadlineError(ModelError):
    """A call was abandoned at its deadline. What the provider will charge for it is unknown."""


class Model(Protocol):
    name: str

    async def complete(self, request: Request) -> Reply: ...

    async def aclose(self) -> None: ...


class Wrapper:
    """The part that all models wrapped round another have in common."""

    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model

    async def aclose(self) -> None:
        await self._model.aclose()
