"""Calls a user's own model, whose methods may be plain or async."""

import inspect
from collections.abc import Callable
from typing import Any

from monitor.models import failures
from monitor.models.base import ModelError, Reply, Request
from monitor.steady import detached


async def call(method: Callable[..., Any], *arguments: object) -> Any:
    """A plain method gets a thread, so that it holds up neither other streams nor the program's exit."""
    if inspect.iscoroutinefunction(method):
        return await method(*arguments)
    result = await detached(method, *arguments)
    return await result if inspect.isawaitable(result) else result


async def close(own: object) -> None:
    if (aclose := getattr(own, "aclose", None)) is not None:
        await call(aclose)


class OwnModel:
    def __init__(self, own: Any, name: str) -> None:
        self.name = name
        self._own = own

    async def complete(self, request: Request) -> Reply:
        try:
            reply = await call(self._own.complete, request)
        except ConnectionError as error:
            raise failures.unreachable(error) from None
        if isinstance(reply, str):
            reply = Reply(reply)
        if not isinstance(reply, Reply):
            raise ModelError(f"complete returned {type(reply).__name__}, not text or a Reply")
        return reply

    async def aclose(self) -> None:
        await close(self._own)
