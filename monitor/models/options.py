"""The options that a request can do without, and doing without those that a server refuses."""

import re
from collections.abc import Awaitable, Callable, Set
from typing import Literal

from monitor.models.base import ModelError, Reply, Request, picture_size
from monitor.models.failures import TOO_LONG
from monitor.models.settings import ModelSettings

Option = Literal["effort", "low_detail", "token_limit"]

_SMALL = 512  # Pixels on the long side. Low detail holds about this many.
_NAMED_BY: dict[Option, re.Pattern[str]] = {
    "effort": re.compile("reasoning|thinking|effort", re.IGNORECASE),
    "low_detail": re.compile("detail|resolution", re.IGNORECASE),
    "token_limit": TOO_LONG,  # vLLM wants the reply's whole limit to fit. With none, it allows what is left.
}
# A refusal of something in the request that does not say what, as gateways and Gemini give.
_VAGUE = re.compile(
    r"\(HTTP 4..\)($|.*(bad request|invalid.(request|arg)|param|field|unsupported|not supported))",
    re.IGNORECASE,
)


def effort_for(settings: ModelSettings, request: Request) -> str | None:
    """The reasoning effort to ask for, if any. On a camera a warning is worth less with each second."""
    if settings.reasoning_effort is not None:
        return None if settings.reasoning_effort == "default" else settings.reasoning_effort
    # Turning reasoning on would make some models refuse the user's temperature.
    frames = any(isinstance(part, bytes) for part in request.parts)
    return "low" if frames and settings.temperature is None else None


def small_pictures(request: Request) -> set[int]:
    """The places, among the parts, of those to send at low detail. The newest picture is never one."""
    pictures = [(place, part) for place, part in enumerate(request.parts) if isinstance(part, bytes)]
    return {place for place, jpeg in pictures[:-1] if max(picture_size(jpeg)) <= _SMALL}


def options_for(settings: ModelSettings, request: Request) -> set[Option]:
    wanted: dict[Option, object] = {
        "effort": effort_for(settings, request),
        "low_detail": small_pictures(request),
    }
    return {option for option, value in wanted.items() if value}


class ServerOptions:
    """Learns which options one server takes."""

    def __init__(self) -> None:
        self._taken: set[Option] = set()
        self._refused: set[Option] = set()

    async def send(self, wanted: Set[Option], ask: Callable[[Set[Option]], Awaitable[Reply]]) -> Reply:
        """`ask` with the wanted options, and again with fewer for as long as one may be why it is refused."""
        options = wanted - self._refused
        while True:
            try:
                reply = await ask(options)
            except ModelError as error:
                if not (suspects := self._suspects(error, options)):
                    raise
                options -= suspects
            else:
                self._taken |= options
                self._refused |= wanted - options
                return reply

    def _suspects(self, error: ModelError, options: Set[Option]) -> set[Option]:
        if error.status not in (400, 422, 500, 501):
            return set()
        if named := {option for option in options if _NAMED_BY[option].search(str(error))}:
            return named
        return set(options) - self._taken - {"token_limit"} if _VAGUE.search(str(error)) else set()
